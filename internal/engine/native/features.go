package native

// Features are the extensions of x86-64 beyond SSE2 that generated code may use.
type Features struct {
	LZCNT, BMI2, FMA, AVX2 bool
	AES                    bool // with PCLMULQDQ
}
