/* A weather station, with one of each thing that a generated test has to deal with. */
#ifndef STATION_H
#define STATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { CALM = 1, BREEZE, GALE = 8 } wind_class;

struct reading {
    int16_t tenths;
    unsigned frost : 1, gusts : 4;
    wind_class wind;
};

struct __attribute__((packed)) frame {
    uint8_t kind;
    uint32_t serial;
};

typedef struct { float x, y; } vector;
struct span { int32_t first, last, step; };

typedef struct journal journal;

extern unsigned alarms_raised;
extern int alarm_limit;

void convert(int raw, bool windy, struct reading *out);
int wind_chill(wind_class wind, int tenths);
int correction(int month);
void raise_alarm(int tenths);
bool is_command(const char *line);
uint8_t checksum(const uint8_t *data, size_t length);
uint32_t next_serial(struct frame *frame);
double dew_margin(float humidity, int64_t pascals);
int count_matching(int from, int to, bool (*matches)(int));
vector gust(vector wind, float factor);
struct span widen(struct span span, int by);

int widest(const char *format, ...);

/* Says whether it has rained for three samples in a row. */
bool sample_rain(bool wet);

journal *journal_open(int capacity);
bool journal_add(journal *log, int value);
int journal_sum(const journal *log);
void journal_close(journal *log);

int battery_percent(void);
/* The board gives this, and in a test the test does. */
int adc_read(int channel);

#ifdef __cplusplus
}
#endif
#endif
