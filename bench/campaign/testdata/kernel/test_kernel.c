/* The tests run in a task, and wait without a limit as most do. So a fault in the kernel often hangs them. */
#include <stdlib.h>

#include "check.h"
#include "kernel.h"

static struct task tasks[4];
static uint32_t stacks[4][512] __attribute__((aligned(8)));
static uint32_t items[4], answers[2];
static struct queue requests = {items, 4}, replies = {answers, 2};
static struct mutex mutex;
static volatile int shared;

static void spawn(int which, void (*run)(void), unsigned priority) { task_create(&tasks[which], run, stacks[which], 512, priority); }

static uint32_t reply(void)
{
    uint32_t item = 0;
    queue_receive(&replies, &item, FOREVER);
    return item;
}

static void test_delay(void)
{
    uint32_t start = kernel_ticks();
    task_delay(50);
    TEST_ASSERT_INT_WITHIN(5, 53, kernel_ticks() - start);
}

static void test_empty_queue_times_out(void)
{
    uint32_t item;
    TEST_ASSERT_EQUAL(false, queue_receive(&requests, &item, 0));
    TEST_ASSERT_EQUAL(false, queue_receive(&requests, &item, 20));
}

static void adder(void)
{
    uint32_t sum = 0, item;
    while (queue_receive(&requests, &item, FOREVER) && item != 0) {
        sum = sum * 3 + item;
        if (item % 4 == 0)
            task_delay(2);
    }
    queue_send(&replies, sum, FOREVER);
}

static void test_queue_keeps_order(void)
{
    uint32_t sum = 0;
    spawn(1, adder, 1);
    for (uint32_t item = 1; item <= 200; item++) {
        queue_send(&requests, item, FOREVER);
        sum = sum * 3 + item;
    }
    queue_send(&requests, 0, FOREVER);
    TEST_ASSERT_EQUAL(sum, reply());
    task_delay(5);
}

static void counter(void)
{
    for (int i = 0; i < 40; i++) {
        mutex_lock(&mutex, FOREVER);
        int seen = shared;
        task_delay(1);
        shared = seen + 1;
        mutex_unlock(&mutex);
        task_yield();
    }
    queue_send(&replies, 1, FOREVER);
}

static void test_mutex_excludes(void)
{
    spawn(1, counter, 1);
    spawn(2, counter, 1);
    spawn(3, counter, 2);
    TEST_ASSERT_EQUAL(3, reply() + reply() + reply());
    TEST_ASSERT_EQUAL(120, shared);
    task_delay(5);
}

static void holder(void)
{
    mutex_lock(&mutex, FOREVER);
    task_delay(60);
    shared = tasks[1].priority;
    mutex_unlock(&mutex);
}

static void test_priority_is_inherited(void)
{
    spawn(1, holder, 1);
    task_delay(10);
    TEST_ASSERT_EQUAL(false, mutex_lock(&mutex, 10));
    TEST_ASSERT_EQUAL(true, mutex_lock(&mutex, FOREVER));
    mutex_unlock(&mutex);
    TEST_ASSERT_EQUAL(3, shared);
}

static void run_tests(void)
{
    RUN_TEST(test_delay);
    RUN_TEST(test_empty_queue_times_out);
    RUN_TEST(test_queue_keeps_order);
    RUN_TEST(test_mutex_excludes);
    RUN_TEST(test_priority_is_inherited);
    exit(check_end());
}

int main(void)
{
    spawn(0, run_tests, 3);
    kernel_start();
}
