#include "kernel.h"

#include <stddef.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define ASSERT(condition) do { if (!(condition)) { lock(); for (;;) { } } } while (0)

enum { PRIORITIES = 5, CYCLES_PER_TICK = 25000 };

struct task *current;
static struct task *ready[PRIORITIES], *sleepers, *finished;
static volatile uint32_t ticks;
static unsigned lock_depth;

static void lock(void)
{
    __asm volatile("cpsid i" ::: "memory");
    lock_depth++;
}

static void unlock(void)
{
    ASSERT(lock_depth > 0);
    if (--lock_depth == 0)
        __asm volatile("cpsie i; isb" ::: "memory");
}

static void ask_for_switch(void) { REGISTER(0xe000ed04) = 1u << 28; }

static void insert(struct task **list, struct task *task)
{
    task->waits_in = list;
    while (*list != NULL && (*list)->priority >= task->priority)
        list = &(*list)->next;
    task->next = *list;
    *list = task;
}

static void take_out(struct task *task)
{
    struct task **list = task->waits_in;
    if (list == NULL)
        return;
    while (*list != task)
        list = &(*list)->next;
    *list = task->next;
    task->waits_in = NULL;
}

static void wake(struct task *task)
{
    take_out(task);
    for (struct task **list = &sleepers; task->sleeps; list = &(*list)->next_sleeper) {
        if (*list == task) {
            *list = task->next_sleeper;
            task->sleeps = false;
        }
    }
    insert(&ready[task->priority], task);
    if (current != NULL && task->priority > current->priority)
        ask_for_switch();
}

/* Called with the lock held once. It reports whether something other than the time has ended the wait. */
static bool wait_in(struct task **list, uint32_t timeout)
{
    if (timeout == 0)
        return false;
    take_out(current);
    if (list != NULL)
        insert(list, current);
    current->timed_out = false;
    if (timeout != FOREVER) {
        struct task **later = &sleepers;
        current->wakes_at = ticks + timeout;
        while (*later != NULL && (int32_t)((*later)->wakes_at - current->wakes_at) <= 0)
            later = &(*later)->next_sleeper;
        current->next_sleeper = *later;
        current->sleeps = true;
        *later = current;
    }
    ask_for_switch();
    unlock();
    lock();
    return !current->timed_out;
}

static void set_priority(struct task *task, unsigned priority)
{
    bool is_ready = task->waits_in == &ready[task->priority];
    task->priority = priority;
    if (is_ready) {
        take_out(task);
        insert(&ready[priority], task);
    }
}

void choose_task(void)
{
    int priority = PRIORITIES - 1;
    while (ready[priority] == NULL) {
        ASSERT(priority > 0);
        priority--;
    }
    current = ready[priority];
    current->switches++;
}

__attribute__((naked)) void arm_pendsv_isr(void)
{
    __asm volatile("cpsid i; mrs r0, psp; cbz r0, 1f\n"
                   "stmdb r0!, {r4-r11}; ldr r1, =current; ldr r1, [r1]; str r0, [r1]\n"
                   "1: bl choose_task\n"
                   "ldr r1, =current; ldr r1, [r1]; ldr r0, [r1]; ldmia r0!, {r4-r11}; msr psp, r0\n"
                   "mvn lr, #2; cpsie i; bx lr; .ltorg");
}

void arm_systick_isr(void)
{
    lock();
    ticks++;
    while (sleepers != NULL && (int32_t)(ticks - sleepers->wakes_at) >= 0) {
        sleepers->timed_out = true;
        wake(sleepers);
    }
    unlock();
}

static void task_ends(void)
{
    lock();
    wait_in(&finished, FOREVER);
}

void task_create(struct task *task, void (*run)(void), uint32_t *stack, unsigned words, unsigned priority)
{
    ASSERT(priority < PRIORITIES && words >= 64);
    uint32_t *frame = stack + words - 16;
    frame[13] = (uint32_t)task_ends;
    frame[14] = (uint32_t)run & ~1u;
    frame[15] = 1u << 24;
    lock();
    *task = (struct task){.stack = frame, .priority = priority, .own_priority = priority};
    wake(task);
    unlock();
}

void task_delay(uint32_t delay)
{
    lock();
    wait_in(NULL, delay);
    unlock();
}

void task_yield(void)
{
    lock();
    wake(current);
    ask_for_switch();
    unlock();
}

uint32_t kernel_ticks(void) { return ticks; }

static void idle(void)
{
    for (;;) {
        if (finished != NULL) {
            lock();
            take_out(finished);
            unlock();
        }
        if (ready[0]->next != NULL)
            task_yield();
        __asm volatile("" ::: "memory");
    }
}

void kernel_start(void)
{
    static struct task idle_task;
    static uint32_t idle_stack[128] __attribute__((aligned(8)));
    task_create(&idle_task, idle, idle_stack, 128, 0);
    REGISTER(0xe000ed20) = 0xffff0000;
    REGISTER(0xe000e014) = CYCLES_PER_TICK - 1;
    REGISTER(0xe000e010) = 7;
    __asm volatile("msr psp, %0" ::"r"(0));
    ask_for_switch();
    for (;;) {
    }
}

bool queue_send(struct queue *queue, uint32_t item, uint32_t timeout)
{
    lock();
    while (queue->count == queue->size && wait_in(&queue->senders, timeout)) {
    }
    bool has_room = queue->count < queue->size;
    if (has_room) {
        queue->items[(queue->head + queue->count++) % queue->size] = item;
        if (queue->receivers != NULL)
            wake(queue->receivers);
    }
    unlock();
    return has_room;
}

bool queue_receive(struct queue *queue, uint32_t *item, uint32_t timeout)
{
    lock();
    while (queue->count == 0 && wait_in(&queue->receivers, timeout)) {
    }
    bool has_item = queue->count > 0;
    if (has_item) {
        *item = queue->items[queue->head];
        queue->head = (queue->head + 1) % queue->size;
        queue->count--;
        if (queue->senders != NULL)
            wake(queue->senders);
    }
    unlock();
    return has_item;
}

bool mutex_lock(struct mutex *mutex, uint32_t timeout)
{
    lock();
    while (mutex->owner != NULL && mutex->owner != current) {
        if (mutex->owner->priority < current->priority)
            set_priority(mutex->owner, current->priority);
        if (!wait_in(&mutex->waiters, timeout)) {
            unlock();
            return false;
        }
    }
    mutex->owner = current;
    mutex->depth++;
    unlock();
    return true;
}

void mutex_unlock(struct mutex *mutex)
{
    lock();
    ASSERT(mutex->owner == current);
    if (--mutex->depth == 0) {
        mutex->owner = NULL;
        set_priority(current, current->own_priority);
        if (mutex->waiters != NULL)
            wake(mutex->waiters);
    }
    unlock();
}
