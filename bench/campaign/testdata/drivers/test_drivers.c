#include "check.h"
#include "drivers.h"

static struct uart uart = {(struct uart_registers *)0x40004000, 115200};
static struct spi spi = {(struct spi_registers *)0x40020000, 1000000, 8};

static void test_delay(void)
{
    uint32_t start = tick_now();
    delay(20);
    TEST_ASSERT_INT_WITHIN(5, 25, tick_now() - start);
}

static void test_uart_transmits(void)
{
    TEST_ASSERT_EQUAL(BUSY, uart_transmit(&uart, "early", 5, 100));
    TEST_ASSERT_EQUAL(OK, uart_init(&uart));
    TEST_ASSERT_EQUAL(ERROR, uart_transmit(&uart, "", 0, 100));
    TEST_ASSERT_EQUAL(OK, uart_transmit(&uart, "ready\r\n", 7, 100));
    TEST_ASSERT_EQUAL(7, uart.sent);
}

static void test_silent_uart_times_out(void)
{
    char byte;
    TEST_ASSERT_EQUAL(TIMEOUT, uart_receive(&uart, &byte, 1, 25));
}

static void test_spi_starts(void)
{
    struct spi too_wide = {spi.registers, 1000000, 20};
    TEST_ASSERT_EQUAL(ERROR, spi_init(&too_wide));
    TEST_ASSERT_EQUAL(OK, spi_init(&spi));
    TEST_ASSERT_EQUAL(26, spi.registers->prescaler);
}

static void test_display(void)
{
    TEST_ASSERT_EQUAL(OK, display_start(&spi));
    TEST_ASSERT_EQUAL(ERROR, display_fill(&spi, 30, 3, 0));
    TEST_ASSERT_EQUAL(OK, display_fill(&spi, 0, 32, 200));
    TEST_ASSERT_EQUAL(0, spi.errors);
}

int main(void)
{
    tick_start(1000);
    RUN_TEST(test_delay);
    RUN_TEST(test_uart_transmits);
    RUN_TEST(test_silent_uart_times_out);
    RUN_TEST(test_spi_starts);
    RUN_TEST(test_display);
    return check_end();
}
