package native

// cacheType is arm64's register CTR_EL0.
type cacheType uint64

// lines are the cache lines from first up to end.
type lines struct{ first, end, step uintptr }

// linesOf returns what must be cleaned from the data cache, and dropped from the instruction cache,
// before code that was written to a range may run.
func (t cacheType) linesOf(address uintptr, size int) (data, instructions lines) {
	const needsNoCleaning, needsNoDropping = 1 << 28, 1 << 29 // IDC and DIC
	covering := func(logWords cacheType) lines {
		step := uintptr(4) << (logWords & 15)
		return lines{address &^ (step - 1), address + uintptr(size), step}
	}
	if t&needsNoCleaning == 0 {
		data = covering(t >> 16)
	}
	if t&needsNoDropping == 0 {
		instructions = covering(t)
	}
	return data, instructions
}
