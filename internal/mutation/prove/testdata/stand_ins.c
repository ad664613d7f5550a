// What a test might put in the place of the product's other files.
#include <stdint.h>

const int32_t configured = 5;

int32_t read_sensor(void) { return 5; }

int main(void) { return 0; }
