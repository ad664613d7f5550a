package arm64

// vector lifts an instruction of floating point or Advanced SIMD.
func (l *lifter) vector() { l.trap(TrapUnimplemented) }
