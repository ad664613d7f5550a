struct counts {
    int large, fives;
};

void fill_unread(int *words, int seed);
void fill_read_late(int *words, int seed);
void fill_text(char *text, int length);
void keep(int *word, int value);
int with_scratch(int seed);
void count(struct counts *counts, int value);
