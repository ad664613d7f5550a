package engine

import (
	"encoding/binary"
	"testing"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

const (
	codeAddress = 0x10000
	dataAddress = 0x20000
	dataSize    = 4 * memory.PageSize
)

// ARM instructions.
const (
	addR0One    = 0xe2800001 // add  r0, r0, #1
	addR0Two    = 0xe2800002 // add  r0, r0, #2
	addR2One    = 0xe2822001 // add  r2, r2, #1
	subsR1One   = 0xe2511001 // subs r1, r1, #1
	compareR0R0 = 0xe1500000 // cmp  r0, r0
	loadR0      = 0xe5930000 // ldr  r0, [r3]
	loadR2Next  = 0xe5932004 // ldr  r2, [r3, #4]
	storeR2     = 0xe5832000 // str  r2, [r3]
	loadLiteral = 0xe59f0000 // ldr  r0, [pc]; that is, the word after the next
	returnByLR  = 0xe12fff1e // bx   lr
	supervisor  = 0xef000000 // svc  0
)

// branch encodes B, or with link BL, to a distance in instructions.
func branch(cond arm.Cond, link bool, distance int) uint32 {
	word := uint32(cond)<<28 | 0x0a000000 | uint32(distance-2)&0xffffff
	if link {
		word |= 1 << 24
	}
	return word
}

func littleEndian(words ...uint32) (code []byte) {
	for _, word := range words {
		code = binary.LittleEndian.AppendUint32(code, word)
	}
	return code
}

// newGuest returns an engine that is about to run the given code, with r3 pointing at its data.
func newGuest(t testing.TB, kind Backend, code ...uint32) *Engine {
	_, benchmark := t.(*testing.B)
	options := Options{Model: arm32.NewModel(lift.Model{Features: arm.CortexA15}), Backend: kind}
	if !benchmark {
		options.Verify, options.samplePeriod = true, 4
	}
	e, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	e.Memory.Map(codeAddress, 2*memory.PageSize, memory.Read|memory.Execute)
	e.Memory.Map(dataAddress, dataSize, memory.Read|memory.Write)
	e.Memory.Poke(codeAddress, littleEndian(code...))
	e.CPU.Jump(codeAddress)
	armCPU(e).SetReg(3, dataAddress)
	return e
}

func onEachBackend(t *testing.T, test func(t *testing.T, kind Backend)) {
	t.Run("jit", func(t *testing.T) { test(t, JIT) })
	t.Run("interp", func(t *testing.T) { test(t, Interpreter) })
}

func mustRun(t *testing.T, e *Engine, want ExitKind) Exit {
	t.Helper()
	exit := e.Run(e.Count() + 1_000_000)
	if exit.Kind != want {
		t.Fatalf("the run ended with %+v at %#x, want kind %d", exit, e.CPU.PC(), want)
	}
	return exit
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

// at returns a hook that acts on one instruction of the code, by its number.
func at(order uint32, index uint32, act func(*Translation, *Instruction)) *Hook {
	return &Hook{Order: order, BeforeInstruction: func(t *Translation, in *Instruction) {
		if in.Address == ir.Address(codeAddress+4*index) {
			act(t, in)
		}
	}}
}

func replaceWith(words ...uint32) func(*Translation, *Instruction) {
	return func(_ *Translation, in *Instruction) {
		in.Replacement = nil
		for _, word := range words {
			in.Replacement = append(in.Replacement, arm32.Edited(arm.DecodeWord(word, false, 0, arm.CortexA15)))
		}
	}
}

func armCPU(e *Engine) lift.CPU { return lift.CPU{State: e.CPU.State} }
