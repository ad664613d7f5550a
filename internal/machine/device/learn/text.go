package learn

import (
	"bytes"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

const (
	sampleSize = 128
	// A line with so many letters is text. When a run has shown nothing else, fewer will do.
	lineLetters, lastResortLetters = 6, 2
)

// sample is the latest values written to one address, as bytes.
type sample struct {
	data [sampleSize]byte
	size int
}

func (s *sample) add(character byte) {
	if s.size == sampleSize {
		s.size = copy(s.data[:], s.data[sampleSize/2:])
	}
	s.data[s.size] = character
	s.size++
}

// takesLine notes a write, and reports whether it ends a line of text at an address not yet known for it.
func (r *run) takesLine(register ir.Address, lanes, after uint32) bool {
	shift := bits.TrailingZeros32(lanes)
	address, value := register+ir.Address(shift/8), after&lanes>>shift
	if slices.Contains(r.plan.UARTs, address) {
		return false
	}
	character := byte(value)
	if signExtended := value|0x7f == lanes>>shift; value > 0xff && !signExtended {
		character = 0
	}
	s := r.typed[address]
	s.add(character)
	r.typed[address] = s
	if character != '\n' || !isText(s.data[:s.size], lineLetters) {
		return false
	}
	r.uart = address
	return true
}

// lastResortUART returns the address that took the most text, if the run had no output.
func (r *run) lastResortUART() (uart ir.Address, found bool) {
	most := 0
	for _, address := range slices.Sorted(maps.Keys(r.typed)) {
		s := r.typed[address]
		text := s.data[:s.size]
		enough := isText(text, lineLetters) || isText(text, lastResortLetters) && bytes.HasSuffix(text, []byte("\n"))
		if r.printed == 0 && enough && s.size > most && !slices.Contains(r.plan.UARTs, address) {
			uart, most = address, s.size
		}
	}
	return uart, most > 0
}

// said measures how much a run has tried to say.
func (r *run) said() int {
	size := r.printed
	for _, s := range r.typed {
		if isText(s.data[:s.size], lineLetters) {
			size += s.size
		}
	}
	return size
}

// isText reports whether nine in ten characters can be printed, and enough of them are letters that
// differ from the one before.
func isText(data []byte, fewestLetters int) bool {
	const escape = 0x1b
	var characters, printable, letters int
	var last rune
	for _, c := range string(bytes.TrimLeft(data, "\x00")) {
		characters++
		if c != utf8.RuneError && (unicode.IsPrint(c) || c == '\n' || c == '\r' || c == '\t' || c == escape) {
			printable++
		}
		if unicode.IsLetter(c) && c != last {
			letters++
		}
		last = c
	}
	return letters >= fewestLetters && 10*printable >= 9*characters
}

// noteTransfer sees whether a value for a register is the address of text, or of text's next character.
func (b *bench) noteTransfer(register ir.Address, value uint32) {
	const shown, lowestBuffer = 16, 1 << 20 // a smaller value is more likely a few control bits
	r, e := b.current, b.machine.Engine()
	var buffer [shown]byte
	if value < lowestBuffer || e.Memory.Check(ir.Address(value), shown, memory.Read) != nil || e.Memory.Inspect(ir.Address(value), buffer[:]) != nil {
		return
	}
	text, _, _ := bytes.Cut(buffer[:], []byte{0})
	if !isText(text, lineLetters) {
		s := r.pointedAt[register]
		s.add(buffer[0])
		r.pointedAt[register], text = s, s.data[:s.size]
	}
	if isText(text, lineLetters) {
		r.advice = fmt.Sprintf("%s gives the register %#x the address of the text %q, so the output seems to leave by DMA, which goldrun "+
			"does not model; let the tests print by polling, or have a --plugin stand in for the function that sends a buffer",
			machine.Describe(b.machine.Mappings(), e.CPU.PC()), register, text)
	}
}
