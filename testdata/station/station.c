#include "station.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

unsigned alarms_raised;
int alarm_limit = 400;

static int clamp(int value, int low, int high)
{
    if (value < low)
        return low;
    if (value > high)
        return high;
    return value;
}

void convert(int raw, bool windy, struct reading *out)
{
    out->tenths = clamp(raw / 2 - 300, -400, 850);
    out->frost = out->tenths <= 0;
    out->gusts = windy ? 3 : 0;
    out->wind = windy ? GALE : CALM;
}

int wind_chill(wind_class wind, int tenths)
{
    if (wind == GALE && tenths < 100)
        return tenths - 75;
    return tenths;
}

int correction(int month)
{
    static const int8_t by_month[12] = {3, 3, 2, 1, 1, -1, -2, -2, -1, 1, 2, 3};
    if (month > 11)
        return 0;
    return by_month[month];
}

void raise_alarm(int tenths)
{
    if (tenths >= alarm_limit)
        alarms_raised++;
}

bool is_command(const char *line)
{
    if (line == NULL || line[0] != '$')
        return false;
    return strncmp(line + 1, "RESET", 5) == 0;
}

uint8_t checksum(const uint8_t *data, size_t length)
{
    uint8_t sum = 0;
    for (size_t i = 0; i < length; i++)
        sum = data[i] == 0x7e ? 0 : sum + data[i];
    return sum;
}

uint32_t next_serial(struct frame *frame)
{
    if (frame->kind == 9)
        frame->serial += 2;
    return frame->serial;
}

double dew_margin(float humidity, int64_t pascals)
{
    if (pascals > 5000000000)
        return -1;
    return humidity > 95.5f ? 0 : (100 - humidity) / 5;
}

int count_matching(int from, int to, bool (*matches)(int))
{
    int count = 0;
    for (int i = from; i < to && count < 9; i++)
        count += matches(i);
    return count;
}

vector gust(vector wind, float factor)
{
    if (factor > 1)
        wind.y *= factor;
    return wind;
}

struct span widen(struct span span, int by)
{
    if (span.step == 4)
        span.last += by;
    return span;
}

int widest(const char *format, ...)
{
    int width = 0;
    va_list values;
    va_start(values, format);
    if (strcmp(format, "%f") == 0)
        width = va_arg(values, double) < 0 ? 7 : 6;
    va_end(values);
    return width;
}

bool sample_rain(bool wet)
{
    static int streak;
    streak = wet ? streak + 1 : 0;
    return streak >= 3;
}

struct journal {
    int count, capacity;
    int *values;
};

journal *journal_open(int capacity)
{
    if (capacity < 1 || capacity > 100)
        return NULL;
    journal *log = malloc(sizeof *log);
    *log = (journal){0, capacity, malloc(capacity * sizeof(int))};
    return log;
}

bool journal_add(journal *log, int value)
{
    if (value < 0 || log->count == log->capacity)
        return false;
    log->values[log->count++] = value;
    return true;
}

int journal_sum(const journal *log)
{
    unsigned sum = 0;
    for (int i = 0; i < log->count; i++)
        sum += log->values[i];
    return sum;
}

void journal_close(journal *log)
{
    free(log->values);
    free(log);
}

int battery_percent(void)
{
    int millivolts = adc_read(3);
    return millivolts > 4200 ? 100 : millivolts / 42;
}
