/* Each function has one decision, so that a forced branch has a known effect on each test of test_meter.c. */
static int scale = 1;

void meter_start(int fine) {
	if (fine)
		scale = 10;
}

int meter_scaled(int value) { return value * scale; }

int meter_first(const int *values) {
	if (!values)
		return -1;
	return values[0];
}

int meter_digits(unsigned value) {
	int digits = 0;
	while (value) {
		value /= 10;
		digits++;
	}
	return digits;
}

int meter_limit(int value) {
	if (value > 99)
		return 99;
	return value;
}

/* Its table is made on first use. */
int meter_square(int value) {
	static int squares[4], ready;
	if (!ready) {
		squares[1] = 1, squares[2] = 4, squares[3] = 9;
		ready = 1;
	}
	return squares[value];
}
