package edit

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/program"
)

// idOf hashes one line for each edit, which is its anchor and its mutator. Their order does not count.
// An id starts with a letter and has no vowels, so that no spreadsheet takes it for a number or a date.
func idOf(lines []string) string {
	const letters, length = "bcdfghjkmnpqrstvwxz", 11
	const alphabet = letters + "0123456789"
	slices.Sort(lines)
	digest := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	number := binary.LittleEndian.Uint64(digest[:])
	var id [length]byte
	choices := letters
	for i := range id {
		id[i] = choices[number%uint64(len(choices))]
		number /= uint64(len(choices))
		choices = alphabet
	}
	return string(id[:])
}

// anchor names an instruction or a literal without its address: the function's identity, the content
// with whatever depends on the layout masked, and how many like it come before it in the function.
func (f *Function) anchor(address ir.Address) string {
	if f.anchors == nil {
		f.anchors = make(map[ir.Address]string, len(f.Instructions)+len(f.Literals))
		occurrences := map[string]int{}
		record := func(at ir.Address, content string) {
			occurrences[content]++
			f.anchors[at] = f.Function.Identity + "\x00" + content + "\x00" + strconv.Itoa(occurrences[content])
		}
		for i := range f.Instructions {
			record(f.Instructions[i].Addr, f.maskedInstruction(&f.Instructions[i]))
		}
		for i := range f.Literals {
			record(f.Literals[i].Addr, maskedLiteral(&f.Literals[i]))
		}
	}
	if literal := f.LiteralAt(address); literal != nil && literal.Addr != address {
		return fmt.Sprint(f.anchors[literal.Addr], "+", address-literal.Addr)
	}
	if known, ok := f.anchors[address]; ok {
		return known
	}
	return fmt.Sprint(f.Function.Identity, "+", address-f.Function.Start)
}

func (f *Function) maskedInstruction(in *program.Instruction) string {
	var loaded string
	if at, _, loads := in.Literal(in.Addr); loads && f.LiteralAt(at) != nil {
		loaded = maskedLiteral(f.LiteralAt(at))
	}
	return f.Editor.Identity(&in.Inst, in.Linked, loaded)
}

func maskedLiteral(literal *program.Literal) string {
	if literal.Address {
		return "=address"
	}
	return "=" + isa.Hex(literal.Value)
}

// dataAnchor names a datum outside any function: by its symbol or, failing that, in this binary only.
func dataAnchor(object *program.Object, address ir.Address) string {
	symbol, ok := object.SymbolAt(address)
	if !ok {
		return object.SHA256() + isa.Hex(address)
	}
	// GCC numbers the statics of all a file's functions in one series, as in "table.3". Only namesakes count here.
	name, _, numbered := strings.Cut(symbol.Name, ".")
	if numbered {
		for _, other := range object.Symbols() {
			if other.Addr < symbol.Addr && other.File == symbol.File && strings.HasPrefix(other.Name, strings.TrimRight(name, "'")+".") {
				name += "'"
			}
		}
	}
	return fmt.Sprint(object.HomeFileOf(symbol), ":", name, "+", address-symbol.Addr)
}

// Fingerprint is the same for copies of one function, wherever each was linked.
func (f *Function) Fingerprint() [sha256.Size]byte {
	defined, _ := f.Function.Source()
	parts := []string{f.Function.Identity, path.Clean(defined.File)}
	for i := range f.Instructions {
		parts = append(parts, f.maskedInstruction(&f.Instructions[i]))
	}
	return sha256.Sum256([]byte(strings.Join(parts, "\n")))
}
