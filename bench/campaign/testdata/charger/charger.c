#include "charger.h"

enum { EMPTY_MV = 3000, FULL_MV = 4200, MOST_MA = 2000, MOST_DUTY = 1000 };

static int clamp(int value, int low, int high)
{
    if (value < low)
        return low;
    return value > high ? high : value;
}

static enum phase next_phase(const struct charger *charger, int cell_mv, int celsius, int supply_mv)
{
    if (celsius < 0 || celsius > 55)
        return FAULT;
    if (supply_mv < cell_mv + 300)
        return IDLE;
    if (cell_mv < EMPTY_MV)
        return TRICKLE;
    if (cell_mv >= FULL_MV - 100 || (charger->phase == TOP_UP && charger->steps_in_phase < 3))
        return TOP_UP;
    return BULK;
}

static int wanted_ma(enum phase phase, int cell_mv, int celsius)
{
    int wanted = phase == TRICKLE ? MOST_MA / 10 : MOST_MA;
    if (phase == TOP_UP)
        wanted = clamp((FULL_MV - cell_mv) * 20, 0, MOST_MA);
    if (celsius > 40)
        wanted -= wanted * (celsius - 40) / 16;
    return wanted;
}

uint16_t charger_step(struct charger *charger, int cell_mv, int current_ma, int celsius, int supply_mv)
{
    enum phase phase = next_phase(charger, cell_mv, celsius, supply_mv);
    if (phase != charger->phase) {
        charger->steps_in_phase = 0;
        charger->faults += phase == FAULT;
    }
    charger->phase = phase;
    charger->steps_in_phase++;
    if (phase == IDLE || phase == FAULT) {
        charger->integral = 0;
        return 0;
    }
    int error = wanted_ma(phase, cell_mv, celsius) - current_ma;
    charger->integral = clamp(charger->integral + error, -8000, 8000);
    return clamp(cell_mv * MOST_DUTY / supply_mv + error / 8 + charger->integral / 64, 0, MOST_DUTY);
}
