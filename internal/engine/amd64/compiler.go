// Package amd64 chooses x86-64 instructions for package jit. docs/engine.md has the reasons.
package amd64

import (
	"encoding/binary"

	"goldrun/internal/engine/jit"
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// compiler is a jit.Host.
type compiler struct {
	*jit.Compiler
	assembler
	cold     assembler
	features native.Features
	// wordSize is that of the guest's pointers.
	wordSize opcode
	flagCells
	// readFlags is a routine that makes EFLAGS what a comparison with the guest's flags would leave.
	// It uses scratch.
	readFlags int32
	// testRounded is the routine of emitTestRounded.
	testRounded int32
}

// With returns the host that may use some extensions.
func With(features native.Features) jit.NewHost {
	return func(shared *jit.Compiler, words ir.State) jit.Host {
		word := shared.Frame.Word
		c := &compiler{
			Compiler: shared, assembler: assembler{&shared.Hot}, cold: assembler{&shared.Cold},
			features: features, wordSize: sizeOfType(word), flagCells: flagCellsFor(word),
		}
		c.Frame.Lay(layout)
		c.Frame.HasBitwiseVectors = features.AVX2
		c.emitRoutines()
		prepareChoices(words)
		return c
	}
}

func (c *compiler) AddToBudget(instructions int32) {
	c.alu(aluAdd, 0, direct(budgetLeft), immediate(instructions))
}

func (c *compiler) Jump(when ir.Cond, target int32) int32 {
	return c.jump(hostConditions[when], target)
}

func (c *compiler) Land(end int32) { c.land(end) }

func (c *compiler) JumpIndirect(address ir.Value) {
	const entryShift = 3 // from twice the index to sixteen times
	r := c.InRegister(address)
	c.load(0, scratch, direct(r))
	c.alu(aluAnd, 0, direct(scratch), immediate(2*native.JumpTableSize-2))
	c.alu(aluCompare, c.wordSize, direct(r), indexed(arenaBase, scratch, entryShift, native.JumpTableOffset))
	c.jump(ifNotEqual, c.IndirectExit(address))
	c.op(opJumpIndirect, jumpNear, indexed(arenaBase, scratch, entryShift, native.JumpTableOffset+8))
}

func (c *compiler) EmitStub(number int32, _ bool) {
	c.cold.loadNumber(scratch, uint64(number))
	c.cold.jump(always, c.Frame.Leave)
}

func (c *compiler) Link(code *native.Code, s *jit.Site, target int32) {
	var distance [4]byte
	binary.LittleEndian.PutUint32(distance[:], uint32(target-s.Resume))
	code.Write(s.Resume-4, distance[:])
}
