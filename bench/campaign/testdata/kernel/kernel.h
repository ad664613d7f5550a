/* A small pre-emptive kernel for a Cortex-M3: priorities, delays, queues and mutexes. */
#include <stdbool.h>
#include <stdint.h>

#define FOREVER UINT32_MAX

struct task {
    uint32_t *stack;
    struct task *next, **waits_in, *next_sleeper;
    uint32_t wakes_at, switches;
    uint8_t priority, own_priority;
    bool sleeps, timed_out;
};

struct queue {
    uint32_t *items;
    unsigned size, count, head;
    struct task *senders, *receivers;
};

struct mutex {
    struct task *owner, *waiters;
    unsigned depth;
};

void task_create(struct task *task, void (*run)(void), uint32_t *stack, unsigned words, unsigned priority);
void task_delay(uint32_t ticks);
void task_yield(void);
uint32_t kernel_ticks(void);
void kernel_start(void);
bool queue_send(struct queue *queue, uint32_t item, uint32_t timeout);
bool queue_receive(struct queue *queue, uint32_t *item, uint32_t timeout);
bool mutex_lock(struct mutex *mutex, uint32_t timeout);
void mutex_unlock(struct mutex *mutex);
