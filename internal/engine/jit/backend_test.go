package jit_test

import (
	"testing"

	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/jit"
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
	rig, generated := newRig(t, ir.I32, jit.Config{CacheSize: 8192, SamplePeriod: 1000})
	g, present := irtest.NewGenerator(ir.I32, 1), map[ir.Address]bool{}
	anywhere := func() ir.Address { return addresses[g.IntN(len(addresses))] }
	for round := range 5000 {
		block := hop(anywhere(), anywhere(), g.IntN(2) == 0)
		address := block.Entry.Address
		switch {
		case present[address] && g.IntN(3) > 0:
		case present[address]:
			generated.Remove(block.Entry)
			reference.Backend.Remove(block.Entry)
			delete(present, address)
		case generated.Add(block):
			present[address] = reference.Backend.Add(block)
		default:
			generated.Clear()
			reference.Backend.Clear()
			clear(present)
		}
		g.Randomize(anywhere(), rig, reference)
		budget := g.IntN(20)
		got, want := *generated.Run(0, budget), *reference.Backend.Run(0, budget)
		if got.Sampled = false; got != want || rig.Difference(reference) != "" {
			t.Fatalf("round %d: exit %+v, want %+v; %s", round, got, want, rig.Difference(reference))
		}
	}
}

func TestTheLatestBlocksGiveTheirRoomBack(t *testing.T) {
	_, generated := newRig(t, ir.I32, jit.Config{})
	generated.Add(hop(4, 8, false))
	before := generated.Fill()
	blocks := []*ir.Block{hop(8, 12, false), hop(12, 4, true)}
	for _, block := range blocks {
		generated.Add(block)
	}
	for _, block := range blocks {
		generated.Remove(block.Entry)
	}
	if generated.Fill() != before {
		t.Errorf("the cache is filled to %+v, want %+v", generated.Fill(), before)
	}
}

func TestASampleRecordsThePath(t *testing.T) {
	rig, generated := newRig(t, ir.I32, jit.Config{SamplePeriod: 100})
	generated.Add(hop(0, 8, false))
	generated.Add(hop(8, 0, true))
	exit := generated.Run(0, 10_000)
	if !exit.Sampled || len(generated.Path()) != backend.PathLength+1 || rig.Arena.State[ir.FirstGuestSlot] != uint32(exit.Finished/2*8) {
		t.Fatalf("exit %+v, with %d steps", exit, len(generated.Path()))
	}
	for i, step := range generated.Path()[1:] {
		if step.Finished != i+1 || step.Address != generated.Path()[i].Address^8 || !step.Head {
			t.Fatalf("step %d is %+v", i+1, step)
		}
	}
}

func TestConditionalJumpsAreLinkedAtAnyDistance(t *testing.T) {
	rig, generated := newRig(t, ir.I32, jit.Config{})
	var b ir.Builder
	b.Reset(ir.Entry{})
	b.Block.Length = 1
	b.Begin(ir.Point{})
	b.If(b.Get(ir.FirstGuestSlot), func() { b.Jump(ir.Location{Address: 8}) })
	b.Jump(ir.Location{Address: 4})
	generated.Add(&b.Block)
	for _, distance := range []int32{0, 2, 0} {
		generated.SkipSegments(distance)
		next := hop(8, 12+4*ir.Address(distance), false)
		for _, want := range []ir.Address{8, next.Ops[len(next.Ops)-1].Target().Address} {
			rig.Arena.State[ir.FirstGuestSlot] = 1
			rig.Arena.State.SetLocation(ir.Location{})
			if generated.Run(0, 10); rig.Arena.State.Location().Address != want {
				t.Fatalf("over %d segments it came to %+v, want %#x", distance, rig.Arena.State.Location(), want)
			}
			if want == 8 {
				generated.Add(next)
			}
		}
		generated.Remove(next.Entry)
	}
}

func TestBlocksRunWhereverTheyLieInAFullCache(t *testing.T) {
	rig, generated := newRig(t, ir.I32, jit.Config{CacheSize: 3 << 20})
	count := 0
	for generated.Add(hop(4*ir.Address(count), 4*ir.Address(count+1), false)) {
		count++
	}
	if exit := generated.Run(0, 2*count); exit.Finished != count || count < 20_000 || rig.Arena.State[ir.FirstGuestSlot] != uint32(2*count*(count-1)) {
		t.Errorf("%d blocks end with %+v", count, exit)
	}
}

// mistaken is a host whose code sets no flags.
type mistaken struct{ jit.Host }

func (mistaken) StoreFlags(*ir.Op) {}

func TestTheSelfTestTellsRightCodeFromWrong(t *testing.T) {
	right := host(native.HostFeatures())
	if err := jit.SelfTest(right); err != nil {
		t.Error(err)
	}
	if jit.SelfTest(func(c *jit.Compiler, words ir.State) jit.Host { return mistaken{right(c, words)} }) == nil {
		t.Error("wrong code passes")
	}
}

func BenchmarkSelfTest(b *testing.B) {
	for b.Loop() {
		_ = jit.SelfTest(host(native.HostFeatures()))
	}
}
