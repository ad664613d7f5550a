package jit

import (
	"errors"

	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/memory"
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// SelfTest runs a few blocks as a campaign would, and says why if this host cannot: a loop that
// is linked to a second block, which is then replaced.
func SelfTest(host NewHost) (err error) {
	const (
		loop, tail ir.Address = 0x10, 0x20
		count, sum            = ir.FirstGuestSlot, ir.FirstGuestSlot + 1
		laps                  = 5
	)
	arena, err := native.NewArena(ir.I32)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, arena.Close()) }()
	b, err := New(arena, memory.New(arena), Config{Host: host, HotSlots: []ir.Slot{count}, CacheSize: 4096})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.Close()) }()

	var builder ir.Builder
	add := func(address ir.Address, emit func(*ir.Builder)) {
		entry := ir.Entry{Location: ir.Location{Address: address}}
		builder.Reset(entry)
		builder.Block.Length = 1
		builder.Begin(ir.Point{Entry: entry})
		emit(&builder)
		b.Remove(entry)
		b.Add(&builder.Block)
	}
	add(loop, func(code *ir.Builder) {
		left := code.Sub(code.Get(count), code.Const(1))
		code.Set(sum, code.Add(code.Get(sum), code.Get(count)))
		code.Set(count, left)
		code.FlagsResult(left)
		code.If(code.Condition(ir.NotEqual), func() { code.Jump(ir.Location{Address: loop}) })
		code.Jump(ir.Location{Address: tail})
	})
	for _, factor := range []uint32{3, 7} {
		add(tail, func(code *ir.Builder) { code.Trap(nil, code.Mul(code.Get(sum), code.Const(factor))) })
		arena.State[count], arena.State[sum] = laps, 0
		arena.State.SetLocation(ir.Location{Address: loop})
		want := backend.Exit{Kind: backend.Trapped, Finished: laps, Value: uint64(factor) * laps * (laps + 1) / 2}
		if *b.Run(0, 2*laps) != want || arena.State.Flags() != ir.FlagZ {
			return errors.New("generated code gives wrong results on this host")
		}
	}
	return nil
}
