package irtest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/interp"
	"goldrun/internal/engine/memory"
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// The data of a Rig is writable pages, then one of constants.
const (
	writableSize = 6 * memory.PageSize
	dataSize     = writableSize + memory.PageSize
)

// dataAddress puts a 64-bit rig's data across a multiple of 4 GiB.
func dataAddress(word ir.Type) ir.Address {
	if word == ir.I64 {
		return 3<<32 - writableSize/2
	}
	return 0x10000
}

// Rig is a State and a Memory with a back end on them.
type Rig struct {
	Arena   *native.Arena
	Memory  *memory.Memory
	Backend backend.Backend
	start   *memory.Snapshot
}

// NewRig returns a rig with the interpreter for its back end. All rigs of one width have the same memory.
func NewRig(t testing.TB, word ir.Type) *Rig {
	arena, err := native.NewArena(word)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { arena.Close() })
	mem, start := memory.New(arena), dataAddress(word)
	mem.Map(start, writableSize, memory.Read|memory.Write)
	mem.Map(start+writableSize, memory.PageSize, memory.Read|memory.Execute)
	mem.Map(0, memory.PageSize, memory.Read|memory.Write)
	mem.Map(mem.Space()-memory.PageSize, memory.PageSize, memory.Read)
	data := make([]byte, dataSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	mem.Poke(start, data)
	return &Rig{arena, mem, interp.New(arena.State, mem), mem.Snapshot()}
}

// NewGenerator returns a generator of blocks that suit a Rig.
func NewGenerator(word ir.Type, seed uint64, targets ...ir.Address) *Generator {
	return &Generator{Rand: rand.New(rand.NewPCG(seed, 1)), Word: word, Data: dataAddress(word), DataSize: dataSize - 3000, Targets: targets}
}

// Randomize gives the rigs their first memory and one random State, at an address.
func (g *Generator) Randomize(address ir.Address, rigs ...*Rig) {
	state := rigs[0].Arena.State[:UsedSlots]
	for _, slot := range Slots {
		state.Set64(slot, g.Number())
	}
	state.SetFlags(ir.AllFlags, ir.Flags(g.Uint32()))
	state.SetLocation(ir.Location{Address: address})
	for _, rig := range rigs {
		copy(rig.Arena.State, state)
		rig.Memory.Restore(rig.start)
	}
}

// Difference describes how the State or the memory of a rig differs from the wanted one's, if it does.
func (r *Rig) Difference(want *Rig) string {
	for slot, value := range r.Arena.State[:UsedSlots] {
		if wanted := want.Arena.State[slot]; value != wanted {
			return fmt.Sprintf("slot %#x is %#x, want %#x", slot, value, wanted)
		}
	}
	const compared = dataSize + 2*memory.PageSize
	for _, start := range []ir.Address{0, dataAddress(r.Arena.Word) - memory.PageSize} {
		if !bytes.Equal(r.Arena.Window[start:][:compared], want.Arena.Window[start:][:compared]) {
			return "memory differs"
		}
	}
	return ""
}
