package linux

import (
	"math/rand/v2"
	"testing"

	"goldrun/internal/fixture/fuzz"
	"goldrun/internal/machine"
)

// fuzzGuest gives each input a guest at its first instruction.
func fuzzGuest(f *testing.F, seedSize int, use func(*testing.T, *Machine, *fuzz.Choices)) {
	machines := []*Machine{randomGuest(f, armGuest), randomGuest(f, aarch64Guest)}
	beginnings := []machine.Snapshot{machines[0].Snapshot(), machines[1].Snapshot()}
	for seed := range uint64(8) {
		f.Add(fuzz.Noise(seed, seedSize+int(seed)))
	}
	f.Fuzz(func(t *testing.T, choices []byte) {
		defer fuzz.LimitAllocation(t, 1<<30)()
		which := len(choices) % len(machines)
		machines[which].Restore(beginnings[which])
		use(t, machines[which], fuzz.NewChoices(choices))
	})
}

func FuzzSystemCalls(f *testing.F) {
	fuzzGuest(f, 16<<10, func(t *testing.T, m *Machine, choices *fuzz.Choices) {
		for random := rand.New(choices); choices.Left(); {
			makeRandomCall(t, m, random)
		}
	})
}

func FuzzCode(f *testing.F) {
	fuzzGuest(f, 2<<10, func(t *testing.T, m *Machine, choices *fuzz.Choices) { runRandomCode(t, m, rand.New(choices)) })
}
