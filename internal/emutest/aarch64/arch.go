// Package aarch64 is the emulator tester's knowledge of 64-bit ARM code, at exception level 0.
//
// Cases are made from package arm64's table, but no result is ever predicted here: what an
// instruction does is the reference's word alone. The table only says where to point an
// instruction's registers, and which differences the manual allows.
package aarch64

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/emutest/probe"
	"goldrun/internal/isa/arm64"
)

// Name is the architecture as --arch spells it.
const Name = "aarch64"

// CPUs are the models that have just the extensions of goldrun's engine. The first is the default.
var CPUs = []string{"neoverse-n1", "cortex-a76"}

// Arch is the instruction set.
type Arch struct{ options guest.Options }

// New returns the Arch.
func New(options guest.Options) (*Arch, error) {
	if options.CPU = strings.ToLower(cmp.Or(options.CPU, CPUs[0])); !slices.Contains(CPUs, options.CPU) {
		return nil, fmt.Errorf("unknown CPU %q; for %s choose %s", options.CPU, Name, strings.Join(CPUs, " or "))
	}
	return &Arch{options}, options.Check()
}

// Platform says what a target must know.
func (a *Arch) Platform() emutest.Platform {
	return emutest.Platform{
		Name: Name, CPU: a.options.CPU, StateSize: stateSize, Probe: probe.Executable(Name), Engine: a.newEngine(),
		NewScreen: func() func(*emutest.Case) error { return guest.ScreenByCode(offsetPC, screen) },
	}
}

// featureTests show a feature by whether one instruction runs.
var featureTests = []struct {
	feature arm64.Features
	raw     uint32
}{
	{arm64.CRC, 0x1ac04000},     // crc32b w0, w0, w0
	{arm64.LSE, 0xb82003e0},     // ldadd w0, w0, [sp]
	{arm64.LOR, 0x88df7fe0},     // ldlar w0, [sp]
	{arm64.RCpc, 0xb8bfc3e0},    // ldapr w0, [sp]
	{arm64.RDM, 0x2e408400},     // sqrdmlah v0.4h, v0.4h, v0.4h
	{arm64.FP16, 0x1ee02800},    // fadd h0, h0, h0
	{arm64.DotProd, 0x0e809400}, // sdot v0.2s, v0.8b, v0.8b
	{arm64.AES, 0x4e284800},     // aese v0.16b, v0.16b
	{arm64.SHA1, 0x5e280800},    // sha1h s0, s0
	{arm64.SHA2, 0x5e282800},    // sha256su0 v0.4s, v0.4s
}

// After those, the calibration has these.
const (
	signsPointers = 0xd503233f // paciasp
	readsBlock    = 0xd53b00e0 // mrs x0, dczid_el0
)

// soundnessTests show whether a target changes a register that the manual says an instruction leaves alone, or
// clears. One that does cannot be the judge of the instructions with the same bits under the mask.
var soundnessTests = []struct {
	raw, mask uint32
	breaks    func(after state) bool
}{
	{0x483e7fe0, 0xbfbf7c00, func(after state) bool { return after.reg(arm64.SP) != guest.MiddleOfData }}, // casp x30, xzr, x0, x1, [sp]
	{0x5f1ffc00, 0xfff0fc00, func(after state) bool { return after.double(offsetVectors)>>16 != 0 }},      // fcvtzs h0, h0, #1
}

// Calibration returns a case for each thing in which targets may differ.
func (*Arch) Calibration() (cases []emutest.Case) {
	add := func(raw uint32) { cases = append(cases, emutest.Case{Code: le.AppendUint32(nil, raw), State: blank()}) }
	for _, test := range featureTests {
		add(test.raw)
	}
	add(signsPointers)
	add(readsBlock)
	for _, test := range soundnessTests {
		const minusOne = 0xbc00 // in half precision
		add(test.raw)
		state(cases[len(cases)-1].State).setDouble(offsetVectors, minusOne)
	}
	return cases
}

// traits are what a target's calibration shows.
type traits struct {
	features      arm64.Features
	signsPointers bool
	zeroedBlock   uint64
	unsound       []int // among soundnessTests
}

func traitsOf(calibration []emutest.Result) (shown traits) {
	ran := func(index int) bool {
		return index < len(calibration) && calibration[index].Outcome == emutest.Finished && calibration[index].Signal == 0
	}
	for i, test := range featureTests {
		if ran(i) {
			shown.features |= test.feature
		}
	}
	if signing := len(featureTests); ran(signing) && ran(signing+1) {
		shown.signsPointers = state(calibration[signing].State).reg(arm64.LR) != 0
		shown.zeroedBlock = state(calibration[signing+1].State).reg(0)
	}
	for i, test := range soundnessTests {
		if index := len(featureTests) + 2 + i; ran(index) && test.breaks(calibration[index].State) {
			shown.unsound = append(shown.unsound, i)
		}
	}
	return shown
}

// Identify lists the extensions that a target showed.
func (a *Arch) Identify(calibration []emutest.Result) emutest.Identity {
	return emutest.Identity{CPU: "taken as " + a.options.CPU, Features: extensionsOf(traitsOf(calibration).features)}
}

func extensionsOf(features arm64.Features) []string {
	return strings.FieldsFunc(features.String(), func(r rune) bool { return r == '+' })
}

func nameOf(row *arm64.Row) emutest.Instruction {
	switch {
	case row == nil:
		return emutest.Instruction{Mnemonic: reserved}
	case row.Vector && row.Needs == arm64.Base:
		return emutest.Instruction{Mnemonic: row.Op, Extensions: []string{"simd"}}
	}
	return emutest.Instruction{Mnemonic: row.Op, Extensions: extensionsOf(row.Needs)}
}

// rows returns those that cases are drawn from.
func rows() []*arm64.Row {
	return slices.DeleteFunc(slices.Clone(arm64.Rows()), func(row *arm64.Row) bool {
		return !arm64.CPUFeatures.Has(row.Needs) || row.Op == reserved || row.Op == "svc"
	})
}

// Vocabulary lists the instructions that the CPU has.
func (*Arch) Vocabulary() (instructions []emutest.Instruction) {
	for _, row := range append(rows(), nil) {
		instructions = append(instructions, nameOf(row))
	}
	return instructions
}

// Instructions names those of a case.
func (*Arch) Instructions(c *emutest.Case) (instructions []emutest.Instruction) {
	for _, in := range decode(c.Code) {
		instructions = append(instructions, nameOf(in.Row))
	}
	return instructions
}

// Split cuts a sequence after its first instruction.
func (*Arch) Split(c *emutest.Case) (first emutest.Case, rest func(*emutest.Result) (emutest.Case, bool)) {
	if first = c.Clone(); len(c.Code) <= instSize {
		return first, nil
	}
	first.Code = first.Code[:instSize]
	return first, func(result *emutest.Result) (emutest.Case, bool) {
		if result.Outcome != emutest.Finished || result.Signal != 0 {
			return emutest.Case{}, false
		}
		after := state(bytes.Clone(result.State))
		offset := after.pc() - start
		if offset == 0 || offset >= uint64(len(c.Code)) {
			return emutest.Case{}, false
		}
		after.setDouble(offsetPC, start)
		return emutest.Case{Code: c.Code[offset:], State: after, Seed: c.Seed, Memory: slices.Concat(c.Memory, result.Writes)}, true
	}
}

// Simplifications drops instructions, then the floating-point modes, then data.
func (*Arch) Simplifications(c *emutest.Case, thorough bool) (edits []emutest.Edit) {
	for offset := len(c.Code) - instSize; offset >= 0; offset -= instSize { // so that the offsets of the others stay
		edits = append(edits, func(c *emutest.Case) {
			if len(c.Code) > instSize {
				c.Code = slices.Delete(c.Code, offset, offset+instSize)
			}
		})
	}
	for _, mode := range floatModes {
		edits = append(edits, func(c *emutest.Case) { state(c.State).setWord(offsetFPCR, state(c.State).word(offsetFPCR)&^mode.bits) })
	}
	if !thorough {
		return edits
	}
	return append(edits, parts.Blankings(c, blank(), func(guest.Part) bool { return false })...)
}

// Operands returns the memory that the case's first instruction reads.
func (*Arch) Operands(c *emutest.Case) []emutest.Span {
	in := &decode(c.Code)[0]
	address, size := state(c.State).accessed(in)
	if address &= guest.Ones(tagShift); size == 0 || onlyStores(in) || !emutest.IsData(address) {
		return nil
	}
	span := emutest.Span{Address: uint32(address), Data: make([]byte, size)}
	c.Read(span.Data, address)
	return []emutest.Span{span}
}

// Reproducer builds a Linux program that runs the case.
func (a *Arch) Reproducer(c *emutest.Case, signal emutest.Signal, checks []emutest.Check, comment string) (emutest.Reproducer, error) {
	blank := guest.Blank{Build: Name, Compiler: "aarch64-linux-gnu-gcc", Source: probe.Source("reproducer_aarch64.S"), Parts: parts}
	return blank.Fill(c, a.Disassemble(c), signal, checks, comment)
}
