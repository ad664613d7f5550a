/* Weak tests, which call most things and check few. */
#include <stdio.h>

#include "station.h"

static int failures;

int adc_read(int channel) { return 700 * channel; }

static void test_convert(void)
{
    struct reading reading = {0};
    convert(700, true, &reading);
    failures += reading.tenths != 50;
}

static void test_alarm(void)
{
    raise_alarm(450);
}

static void test_journal(void)
{
    journal *log = journal_open(4);
    failures += !journal_add(log, 7);
    journal_close(log);
}

static void test_the_rest(void)
{
    failures += correction(3) != 1;
    failures += is_command("hello");
    failures += sample_rain(false);
    failures += battery_percent() != 50;
    failures += widen((struct span){1, 2, 4}, 3).first != 1;
}

int main(void)
{
    test_convert();
    test_alarm();
    test_journal();
    test_the_rest();
    puts(failures ? "FAILED" : "all passed");
    return failures;
}
