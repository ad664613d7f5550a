/* Drivers in the manner of a vendor's library, for the serial port and the SPI port of an MPS2 board: they poll, with time-outs in ticks. */
#include <stdint.h>

enum status { OK, ERROR, BUSY, TIMEOUT };

struct uart {
    struct uart_registers { volatile uint32_t data, state, control, interrupts, divider; } *registers;
    uint32_t baud, sent;
    uint8_t ready, locked;
};

struct spi {
    struct spi_registers { volatile uint32_t format, control, data, state, prescaler; } *registers;
    uint32_t hertz, bits, errors;
    uint8_t ready, locked;
};

void tick_start(uint32_t per_second);
uint32_t tick_now(void);
void delay(uint32_t ticks);
enum status uart_init(struct uart *uart);
enum status uart_transmit(struct uart *uart, const char *data, unsigned size, uint32_t timeout);
enum status uart_receive(struct uart *uart, char *data, unsigned size, uint32_t timeout);
enum status spi_init(struct spi *spi);
enum status spi_transmit(struct spi *spi, const uint8_t *data, unsigned size, uint32_t timeout);
enum status display_start(struct spi *spi);
enum status display_fill(struct spi *spi, unsigned first_row, unsigned rows, uint8_t shade);
