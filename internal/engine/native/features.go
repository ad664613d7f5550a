package native

// Features are the extensions beyond SSE2, or beyond ARMv8.0, that generated code may use.
type Features struct {
	LZCNT, BMI2, FMA, AVX2 bool
	AES                    bool // with carry-less multiplication; the only one on arm64
}
