package formula

import (
	"math"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

// Read returns the term for some bytes of a memory. Memories of different numbers have nothing in common.
func Read(g *term.Graph, memory int, address term.Term, size int) term.Term {
	typ := ir.I32
	if size == 8 {
		typ = ir.I64
	}
	return g.Make(ir.Peek, typ, uint64(memory)<<8|uint64(size), address)
}

// ReadsFirstMemory reports whether a read is of memory number 0.
func ReadsFirstMemory(read term.Node) bool {
	memory, _ := partsOfRead(read)
	return memory == 0
}

func partsOfRead(n term.Node) (memory uint64, size int) { return n.Imm >> 8, int(n.Imm & 0xff) }

type cell struct{ memory, address uint64 }

// AddressBits is how many bits of a 64-bit address count. The IR ignores the top byte.
const AddressBits = 56

func wrapAddress(typ ir.Type, address uint64) uint64 { return typ.Wrap(address) % (1 << AddressBits) }

// A Model gives every unknown and every byte of memory a value, and so every term, even one made later.
type Model struct {
	solver   *Solver
	unknowns map[term.Term]uint64
	bytes    map[cell]byte
	// sample chooses the values that the maps lack.
	sample uint64

	values []uint64
	known  []bool
}

func (s *Solver) newModel(sample uint64) *Model {
	return &Model{solver: s, unknowns: map[term.Term]uint64{}, bytes: map[cell]byte{}, sample: sample}
}

// Set changes an unknown.
func (m *Model) Set(unknown term.Term, value uint64) {
	m.unknowns[unknown] = value
	if int(unknown) < len(m.known) {
		clear(m.known[unknown:])
	}
}

// Value computes a term.
func (m *Model) Value(t term.Term) uint64 {
	if more := int(t) + 1 - len(m.known); more > 0 {
		m.values, m.known = append(m.values, make([]uint64, more)...), append(m.known, make([]bool, more)...)
	}
	return m.value(t)
}

func (m *Model) value(t term.Term) uint64 {
	if t != 0 && !m.known[t] {
		m.values[t], m.known[t] = m.compute(t), true
	}
	return m.values[t]
}

func (m *Model) compute(t term.Term) uint64 {
	g := m.solver.terms
	switch n := g.Node(t); {
	case n.Kind == ir.Select && m.value(n.Args[0]) != 0:
		return m.value(n.Args[1])
	case n.Kind == ir.Select:
		return m.value(n.Args[2])
	case n.Kind.IsPure():
		return ir.Eval(&ir.Op{Kind: n.Kind, Type: n.Type, Imm: n.Imm}, g.Type(n.Args[0]), m.value(n.Args[0]), m.value(n.Args[1]), 0)
	case n.Kind == ir.Call:
		return Compute(g.Helper(t), m.value(n.Args[0]), m.value(n.Args[1]), m.value(n.Args[2]))
	case n.Kind == ir.Peek:
		return m.read(n)
	}
	if value, set := m.unknowns[t]; set {
		return value
	}
	return g.Type(t).Wrap(sampled(m.sample, uint64(t)))
}

// Compute runs a helper in the default floating-point mode.
func Compute(helper *ir.Helper, a, b, c uint64) uint64 {
	return helper.Func(make(ir.State, helper.Status+1), a, b, c)
}

func (m *Model) read(n term.Node) (value uint64) {
	memory, size := partsOfRead(n)
	for i := range uint64(size) {
		address := wrapAddress(m.solver.terms.Type(n.Args[0]), m.value(n.Args[0])+i)
		content, set := m.bytes[cell{memory, address}]
		if !set {
			content = byte(sampled(m.sample, mix(memory+1)+address/4) >> (address % 4 * 8))
		}
		value |= uint64(content) << (8 * i)
	}
	return value
}

// sampled returns a number for a sample and a key. Sample 0 is all arbitrary bits, so that no two pointers
// meet. The others mix in the numbers that code tests for.
func sampled(sample, key uint64) uint64 {
	random := mix(mix(sample) + key)
	switch style := random >> 61; {
	case sample == 0, style < 2:
		return mix(random)
	case style == 2:
		return random & 1
	case style == 3:
		return random%9 - 4
	case style == 4:
		return random & 0x7f
	case style == 5:
		return random & 0xfff
	case style == 6:
		return uint64(math.Float32bits(float32(int(random%801)-400) / 4))
	}
	return 1<<(random%32) - random>>8&1
}

// mix scatters the bits of a number.
func mix(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	for range 3 {
		x = (x ^ x>>29 + 1) * odd
	}
	return x ^ x>>32
}
