package arm64

// The readers of the operands of floating point and Advanced SIMD.
var (
	vectorReaders         = map[string]reader{}
	vectorRegisterReaders = map[string]registerReader{}
)
