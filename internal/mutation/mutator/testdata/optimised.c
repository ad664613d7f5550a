/* Statements on which an optimiser builds. */
#define APART __attribute__((noinline))

struct tank { int level, limit, alarms, scale; };
extern void note(int);

APART int is_full(const struct tank *tank)
{
    if (tank == 0)
        return 0;
    return tank->level * 3 + tank->limit;
}

APART void refill(struct tank *tank, int amount)
{
    tank->level = amount * amount;
    tank->limit = 100;
    if (tank->level > 50)
        note(1);
}

APART void drain(struct tank *tank, int turns)
{
    if (turns > 0) {
        note(2);
        while (turns != 0) {
            note(turns);
            turns -= tank->limit;
        }
    }
}

void set_scale(struct tank *tank, int is_fine)
{
    if (is_fine)
        tank->scale = 1;
    else
        note(tank->limit);
}

APART void reset(struct tank *tank)
{
    set_scale(tank, 0);
    tank->alarms = 7;
}

APART void label(int number)
{
    char text[8], *end = text;
    extern void show(const char *);
    *end++ = '#';
    if (number > 9)
        note(3);
    *end = (char)number;
    show(text);
}

APART int kinds(const char *text)
{
    switch (text[0]) {
    case 'h': note(4); break;
    case 'l': note(5); note(6); break;
    }
    switch (text[1]) {
    case 'a': note(7); return 1;
    case 'x': note(8); note(9); return 2;
    }
    return 0;
}
