volatile int noted;

void note(int number) { noted = number; }
void show(const char *text) { noted = *text; }
int main(void) { return 0; }
