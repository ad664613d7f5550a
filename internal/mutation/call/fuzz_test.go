package call

import (
	"testing"

	"goldrun/internal/ir"
)

func FuzzPrototype(f *testing.F) {
	f.Add("u16 fuel_rate(u16,u16)", "u8 mode=2", "i16 history[4]", "4096")
	f.Add("float mix(const float gain, unsigned char data[4], int n=0..9)", "u8 mode", "faults", "0.5")
	f.Add("void f(void)", "double x=-1e9..1e9", "u64 y", "1,2")
	f.Fuzz(func(_ *testing.T, prototype, set, watch, step string) {
		if signature, err := Parse(prototype, []string{set}, []string{watch}, 4, func(string) (ir.Address, error) { return 4, nil }); err == nil {
			_, _ = signature.Delta(step)
		}
	})
}
