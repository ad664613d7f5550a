package aarch64

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/wire"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm64"
)

// The code page is full of zeros, which are illegal. A case's code stands in its middle, after the prologue
// that the harness enters by.
const (
	start    = emutest.CodePage + emutest.PageSize/2
	prologue = "\x00\x84\x40\xa9" // ldp x0, x1, [x0, #8]
	instSize = 4
)

// reserved is the mnemonic of bits that the CPU has no instruction for.
const reserved = "reserved"

// decode reads whole instructions.
func decode(code []byte) (list []arm64.Inst) {
	for ; len(code) >= instSize; code = code[instSize:] {
		list = append(list, arm64.Decode(le.Uint32(code), arm64.CPUFeatures))
	}
	return list
}

func codeOf(list []arm64.Inst) (code []byte) {
	for i := range list {
		code = le.AppendUint32(code, list[i].Raw)
	}
	return code
}

// Disassemble returns the case's code as text.
func (*Arch) Disassemble(c *emutest.Case) string {
	var texts []string
	for i, in := range decode(c.Code) {
		in = arm64.Decode(in.Raw, arm64.AllFeatures)
		texts = append(texts, in.Text(ir.Address(start+instSize*i)))
	}
	return strings.Join(texts, "; ")
}

// screen keeps requests to the world outside from running: svc, hvc, smc, hlt and their kin, all but brk.
func screen(code []byte, pc uint32) error {
	if pc != start || len(code) == 0 || len(code) > wire.MaxCode {
		return errors.New("the code does not fit its place")
	}
	if len(code)%instSize != 0 {
		return errors.New("the last instruction is cut short")
	}
	const exceptions, breakpoint = 0xd4, 1
	for offset := 0; offset < len(code); offset += instSize {
		if word := le.Uint32(code[offset:]); word>>24 == exceptions && word>>21&7 != breakpoint {
			return fmt.Errorf("its bytes from %d on are a call to the system, a hypervisor or a debugger", offset)
		}
	}
	return nil
}

var exclusiveOp = regexp.MustCompile(`^(lda?|stl?)x[rp]`)

func isExclusive(in *arm64.Inst) bool { return exclusiveOp.MatchString(in.Op) }

func isStoreExclusive(in *arm64.Inst) bool { return isExclusive(in) && in.Op[0] == 's' }

// onlyStores reports whether what memory holds cannot matter to an instruction.
func onlyStores(in *arm64.Inst) bool {
	return strings.HasPrefix(in.Op, "st") && !in.Row.Needs.Has(arm64.LSE)
}

func isFloating(in *arm64.Inst) bool { return in.Vector && in.Op[0] == 'f' }

func jumpsToRegister(in *arm64.Inst) bool { return in.Is("br", "blr", "ret") }

// systemRegister returns the one that an instruction reads or writes, if any.
func systemRegister(in *arm64.Inst) (arm64.SysReg, bool) {
	if o := in.Find(arm64.SystemRegister); o != nil {
		return arm64.SysReg(o.Imm), true
	}
	return 0, false
}

// ownRegisters are the system registers that a case's state holds.
var ownRegisters = []arm64.SysReg{arm64.NZCV, arm64.FPCR, arm64.FPSR, arm64.TPIDR}
