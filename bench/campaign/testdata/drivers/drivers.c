#include "drivers.h"

#include <stddef.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

enum { CLOCK_HERTZ = 25000000, ROWS = 32, COLUMNS = 48 };
enum { UART_TX_FULL = 1, UART_RX_FULL = 2, SPI_TX_HAS_ROOM = 2, SPI_RX_HAS_DATA = 4, SPI_BUSY = 16 };

static volatile uint32_t ticks;

void arm_systick_isr(void) { ticks++; }

void tick_start(uint32_t per_second)
{
    REGISTER(0xe000e014) = CLOCK_HERTZ / per_second - 1;
    REGISTER(0xe000e018) = 0;
    REGISTER(0xe000e010) = 7;
}

uint32_t tick_now(void) { return ticks; }

void delay(uint32_t wait)
{
    uint32_t start = tick_now();
    if (wait < UINT32_MAX)
        wait++;
    while (tick_now() - start < wait) {
    }
}

static enum status await(volatile uint32_t *state, uint32_t flag, int level, uint32_t start, uint32_t timeout)
{
    while (((*state & flag) != 0) != level) {
        if (timeout != UINT32_MAX && (timeout == 0 || tick_now() - start > timeout))
            return TIMEOUT;
    }
    return OK;
}

enum status uart_init(struct uart *uart)
{
    if (uart == NULL || uart->baud == 0 || CLOCK_HERTZ / uart->baud < 16)
        return ERROR;
    uart->registers->control &= ~3u;
    uart->registers->divider = (CLOCK_HERTZ + uart->baud / 2) / uart->baud;
    uart->registers->control |= 3;
    uart->ready = 1;
    return OK;
}

enum status uart_transmit(struct uart *uart, const char *data, unsigned size, uint32_t timeout)
{
    if (!uart->ready || uart->locked)
        return BUSY;
    if (data == NULL || size == 0)
        return ERROR;
    uart->locked = 1;
    enum status status = OK;
    for (uint32_t start = tick_now(); size > 0 && status == OK; size--) {
        status = await(&uart->registers->state, UART_TX_FULL, 0, start, timeout);
        if (status == OK) {
            uart->registers->data = *data++;
            uart->sent++;
        }
    }
    uart->locked = 0;
    return status;
}

enum status uart_receive(struct uart *uart, char *data, unsigned size, uint32_t timeout)
{
    if (!uart->ready)
        return BUSY;
    for (uint32_t start = tick_now(); size > 0; size--) {
        if (await(&uart->registers->state, UART_RX_FULL, 1, start, timeout) != OK)
            return TIMEOUT;
        *data++ = uart->registers->data & 0xff;
    }
    return OK;
}

enum status spi_init(struct spi *spi)
{
    if (spi == NULL || spi->bits < 4 || spi->bits > 16 || spi->hertz == 0)
        return ERROR;
    uint32_t prescaler = 2;
    while (prescaler < 254 && CLOCK_HERTZ / prescaler > spi->hertz)
        prescaler += 2;
    spi->registers->control = 0;
    spi->registers->format = spi->bits - 1;
    spi->registers->prescaler = prescaler;
    spi->registers->control |= 2;
    delay(2);
    spi->ready = 1;
    return OK;
}

enum status spi_transmit(struct spi *spi, const uint8_t *data, unsigned size, uint32_t timeout)
{
    if (!spi->ready || spi->locked)
        return BUSY;
    spi->locked = 1;
    uint32_t start = tick_now();
    enum status status = OK;
    for (unsigned i = 0; i < size && status == OK; i++) {
        if ((status = await(&spi->registers->state, SPI_TX_HAS_ROOM, 1, start, timeout)) != OK)
            break;
        spi->registers->data = data[i];
        status = await(&spi->registers->state, SPI_RX_HAS_DATA, 1, start, timeout);
        (void)spi->registers->data;
    }
    if (status != OK || await(&spi->registers->state, SPI_BUSY, 0, start, timeout) != OK) {
        spi->errors++;
        status = TIMEOUT;
    }
    spi->locked = 0;
    return status;
}

enum status display_start(struct spi *spi)
{
    static const uint8_t steps[][2] = {{0x01, 20}, {0x11, 30}, {0x3a, 1}, {0x29, 10}};
    for (unsigned i = 0; i < sizeof steps / sizeof *steps; i++) {
        if (spi_transmit(spi, steps[i], 1, 100) != OK)
            return ERROR;
        delay(steps[i][1]);
    }
    return OK;
}

enum status display_fill(struct spi *spi, unsigned first_row, unsigned rows, uint8_t shade)
{
    uint8_t line[2 + COLUMNS] = {0x2c};
    if (first_row >= ROWS || rows > ROWS - first_row)
        return ERROR;
    for (unsigned row = first_row; row < first_row + rows; row++) {
        line[1] = row;
        for (unsigned column = 0; column < COLUMNS; column++)
            line[2 + column] = (row + column) % 2 ? shade : shade / 2;
        if (spi_transmit(spi, line, sizeof line, 100) != OK)
            return TIMEOUT;
        delay(1);
    }
    return OK;
}
