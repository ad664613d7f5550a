/* A battery charger's controller: one step takes four readings, and gives the duty of the converter. */
#include <stdint.h>

enum phase { IDLE, TRICKLE, BULK, TOP_UP, FAULT };

struct charger {
    enum phase phase;
    int32_t integral;
    uint16_t steps_in_phase, faults;
};

uint16_t charger_step(struct charger *charger, int cell_mv, int current_ma, int celsius, int supply_mv);
