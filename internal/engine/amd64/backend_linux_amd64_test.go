package amd64

import (
	"os"
	"strings"
	"testing"

	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
	"goldrun/internal/ir/irtest"
)

// hop is a block of one instruction that counts in a slot and jumps.
func hop(from, to ir.Address, indirect bool) *ir.Block {
	var b ir.Builder
	entry := ir.Entry{Location: ir.Location{Address: from}}
	b.Reset(entry)
	b.Block.Length = 1
	b.Begin(ir.Point{Entry: entry})
	b.Set(ir.FirstGuestSlot, b.Add(b.Get(ir.FirstGuestSlot), b.Const(uint32(from))))
	if indirect {
		b.JumpIndirect(b.Const(uint32(to)), ir.HintNone)
	} else {
		b.Jump(ir.Location{Address: to})
	}
	return &b.Block
}

func TestLinksFollowAddAndRemove(t *testing.T) {
	// Some of these share an entry of the jump table, the one that is empty while it names address 0.
	addresses := []ir.Address{0, 1, 2, 4, 2 * native.JumpTableSize, 2*native.JumpTableSize + 2, 0xfffffffe}
	reference := irtest.NewRig(t, ir.I32)
	rig, jit := newRig(t, ir.I32, Config{CacheSize: 8192, SamplePeriod: 1000})
	g, present := irtest.NewGenerator(ir.I32, 1), map[ir.Address]bool{}
	anywhere := func() ir.Address { return addresses[g.IntN(len(addresses))] }
	for round := range 5000 {
		block := hop(anywhere(), anywhere(), g.IntN(2) == 0)
		address := block.Entry.Address
		switch {
		case present[address] && g.IntN(3) > 0:
		case present[address]:
			jit.Remove(block.Entry)
			reference.Backend.Remove(block.Entry)
			delete(present, address)
		case jit.Add(block):
			present[address] = reference.Backend.Add(block)
		default:
			jit.Clear()
			reference.Backend.Clear()
			clear(present)
		}
		g.Randomize(anywhere(), rig, reference)
		budget := g.IntN(20)
		got, want := *jit.Run(0, budget), *reference.Backend.Run(0, budget)
		if got.Sampled = false; got != want || rig.Difference(reference) != "" {
			t.Fatalf("round %d: exit %+v, want %+v; %s", round, got, want, rig.Difference(reference))
		}
	}
}

func TestTheLatestBlocksGiveTheirRoomBack(t *testing.T) {
	_, jit := newRig(t, ir.I32, Config{})
	jit.Add(hop(4, 8, false))
	before := jit.top
	blocks := []*ir.Block{hop(8, 12, false), hop(12, 4, true)}
	for _, block := range blocks {
		jit.Add(block)
	}
	for _, block := range blocks {
		jit.Remove(block.Entry)
	}
	if jit.top != before {
		t.Errorf("the cache is filled to %+v, want %+v", jit.top, before)
	}
}

func TestASampleRecordsThePath(t *testing.T) {
	rig, jit := newRig(t, ir.I32, Config{SamplePeriod: 100})
	jit.Add(hop(0, 8, false))
	jit.Add(hop(8, 0, true))
	exit := jit.Run(0, 10_000)
	if !exit.Sampled || len(jit.Path()) != backend.PathLength+1 || rig.Arena.State[ir.FirstGuestSlot] != uint32(exit.Finished/2*8) {
		t.Fatalf("exit %+v, with %d steps", exit, len(jit.Path()))
	}
	for i, step := range jit.Path()[1:] {
		if step.Finished != i+1 || step.Address != jit.Path()[i].Address^8 || !step.Head {
			t.Fatalf("step %d is %+v", i+1, step)
		}
	}
}

func TestNoMemoryIsBothWritableAndExecutable(t *testing.T) {
	newRig(t, ir.I32, Config{})
	if maps, err := os.ReadFile("/proc/self/maps"); err != nil || strings.Contains(string(maps), " rwx") {
		t.Errorf("%v\n%s", err, maps)
	}
}

func TestTheLayoutThatGeneratedCodeAssumes(t *testing.T) {
	if cellMinuend%2 != 0 || cellMarks != cellMinuend+1 {
		t.Error("one aligned store must write the minuend and clear the marks")
	}
	if !fitsByte(cell(cellMinuend).number) || cell(cellResult).number != -4 {
		t.Error("the flags' cells must lie just below the window")
	}
	if native.Words < int(ir.Slots)+1<<20 {
		t.Error("the arena has too little room for spills")
	}
}
