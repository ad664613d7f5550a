package rv32

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/wire"
	"goldrun/internal/ir"
	"goldrun/internal/isa/riscv"
)

// The code page is full of zeros, which are illegal. A case's code stands in its middle, or with C
// a halfword later, after the prologue that the harness enters by.
const (
	start    = emutest.CodePage + emutest.PageSize/2
	prologue = "\x83\x25\xc5\x02\x03\x25\x85\x02" // lw a1, 44(a0); lw a0, 40(a0)
)

// reserved is the mnemonic of bits that the CPU has no instruction for.
const reserved = "reserved"

// placed is an instruction of a case.
type placed struct {
	riscv.Inst
	address uint32
}

func wordAt(code []byte, offset int) uint32 {
	var word [4]byte
	copy(word[:], code[offset:])
	return le.Uint32(word[:])
}

// decode reads code straight through.
func (a *Arch) decode(code []byte, pc uint32) (list []placed) {
	for offset := 0; offset < len(code); offset += int(list[len(list)-1].Size) {
		list = append(list, placed{riscv.Decode(wordAt(code, offset), a.features), pc + uint32(offset)})
	}
	return list
}

func (a *Arch) instructions(c *emutest.Case) []placed { return a.decode(c.Code, state(c.State).pc()) }

// Disassemble returns the case's code as text.
func (a *Arch) Disassemble(c *emutest.Case) string {
	var texts []string
	for _, in := range a.instructions(c) {
		texts = append(texts, in.Text(ir.Address(in.address)))
	}
	return strings.Join(texts, "; ")
}

func isAtomic(in *riscv.Inst) bool    { return in.Op.Between(riscv.LRW, riscv.AMOMAXUW) }
func onlyStores(in *riscv.Inst) bool  { return in.Op.Between(riscv.SB, riscv.FSW) || in.Op == riscv.SCW }
func accessesCSR(in *riscv.Inst) bool { return in.Op.Between(riscv.CSRRW, riscv.CSRRC) }

// screen keeps requests to the world outside from running. A jump can land within an instruction, and the
// filling completes the last one.
func (a *Arch) screen(code []byte, pc uint32) error {
	if pc&^2 != start || len(code) == 0 || len(code) > wire.MaxCode {
		return errors.New("the code does not fit its place")
	}
	list := a.decode(code, pc)
	if last := list[len(list)-1]; last.address+uint32(last.Size) != pc+uint32(len(code)) {
		return errors.New("the last instruction is cut short")
	}
	const ecall, ebreak, semihostingMark = 0x00000073, 0x00100073, 0x01f01013
	for offset := 0; offset < len(code); offset += 2 {
		word := wordAt(code, offset)
		semihosts := word == semihostingMark && wordAt(code, min(offset+4, len(code))) == ebreak
		if word == ecall || semihosts {
			return fmt.Errorf("its bytes from %d on are a call to the system or a debugger", offset)
		}
	}
	return nil
}

func hasOp(list []placed, first, last riscv.Op) bool {
	return slices.ContainsFunc(list, func(in placed) bool { return in.Op.Between(first, last) })
}
