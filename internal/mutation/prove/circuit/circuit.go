// Package circuit builds arithmetic from gates, and searches for inputs that make a gate true.
//
// A Circuit holds each gate once, folds constants, and numbers a gate after its arguments.
package circuit

import "math/bits"

// Bit is twice a gate's number, plus 1 for its negation.
type Bit int32

// The constants.
const (
	False Bit = iota
	True
)

// Not returns the negation.
func (b Bit) Not() Bit { return b ^ 1 }

func (b Bit) gate() int32 { return int32(b >> 1) }

// Of returns a constant.
func Of(holds bool) Bit {
	if holds {
		return True
	}
	return False
}

type kind int32

const (
	input kind = iota
	and
	xor
	choice
	majority
)

// A gate has False for the arguments that it lacks.
type gate struct {
	kind    kind
	a, b, c Bit
}

// apply computes a gate for 64 cases at once.
func (k kind) apply(a, b, c uint64) uint64 {
	switch k {
	case and:
		return a & b
	case xor:
		return a ^ b
	case choice:
		return a&b | ^a&c
	}
	return a&b | (a|b)&c
}

// Circuit holds gates. It is for one goroutine.
type Circuit struct {
	gates []gate
	// index is a hash table with open addressing, as most of the time goes into looking gates up. False is a gap.
	index  []Bit
	likely Values
}

// New returns a circuit that has only the constants.
func New() *Circuit {
	return &Circuit{gates: []gate{{kind: and}}, index: make([]Bit, 1<<10), likely: Values{false}}
}

// Len returns the number of gates.
func (c *Circuit) Len() int { return len(c.gates) }

// Input returns a new input. A search stays near the likely values.
func (c *Circuit) Input(likely bool) Bit {
	c.gates, c.likely = append(c.gates, gate{}), append(c.likely, likely)
	return Bit(2 * (len(c.gates) - 1))
}

func (c *Circuit) intern(g gate) Bit {
	if 2*len(c.gates) > len(c.index) {
		c.index = make([]Bit, 4<<bits.Len(uint(len(c.gates))))
		for i, old := range c.gates {
			if old.kind != input {
				*c.entry(old) = Bit(2 * i)
			}
		}
	}
	entry := c.entry(g)
	if *entry == False {
		*entry = Bit(2 * len(c.gates))
		c.gates, c.likely = append(c.gates, g), append(c.likely, c.likely.compute(g))
	}
	return *entry
}

func (c *Circuit) entry(g gate) *Bit {
	const odd = 0x9e3779b97f4a7c15
	hash := ((uint64(g.a)<<32|uint64(g.b))*odd + uint64(g.c)<<3 + uint64(g.kind)) * odd >> 32
	for ; ; hash++ {
		if entry := &c.index[hash&uint64(len(c.index)-1)]; *entry == False || c.gates[entry.gate()] == g {
			return entry
		}
	}
}

// And returns whether both hold.
func (c *Circuit) And(a, b Bit) Bit {
	switch a, b = min(a, b), max(a, b); a {
	case False, b.Not():
		return False
	case True, b:
		return b
	}
	return c.intern(gate{kind: and, a: a, b: b})
}

// Or returns whether either holds.
func (c *Circuit) Or(a, b Bit) Bit { return c.And(a.Not(), b.Not()).Not() }

// Xor returns whether they differ.
func (c *Circuit) Xor(a, b Bit) Bit {
	flip := (a ^ b) & 1
	switch a, b = min(a, b)&^1, max(a, b)&^1; a {
	case b:
		return flip
	case False:
		return b ^ flip
	}
	return c.intern(gate{kind: xor, a: a, b: b}) ^ flip
}

// If returns one of two bits.
func (c *Circuit) If(test, yes, no Bit) Bit {
	if test&1 == 1 {
		test, yes, no = test.Not(), no, yes
	}
	switch {
	case test == False, yes == no:
		return no
	case yes == no.Not():
		return c.Xor(test, no)
	case yes == True, yes == test:
		return c.Or(test, no)
	case yes == False, yes == test.Not():
		return c.And(test.Not(), no)
	case no == True, no == test.Not():
		return c.Or(test.Not(), yes)
	case no == False, no == test:
		return c.And(test, yes)
	}
	flip := yes & 1
	return c.intern(gate{choice, test, yes ^ flip, no ^ flip}) ^ flip
}

// carry returns whether at least two of three bits hold.
func (c *Circuit) carry(x, y, z Bit) Bit {
	low, high := min(x, y, z), max(x, y, z)
	middle := x ^ y ^ z ^ low ^ high
	switch {
	case low == middle, middle == high:
		return middle
	case low == middle.Not():
		return high
	case middle == high.Not():
		return low
	case low == False:
		return c.And(middle, high)
	case low == True:
		return c.Or(middle, high)
	}
	flip := low & 1
	return c.intern(gate{majority, low ^ flip, middle ^ flip, high ^ flip}) ^ flip
}

// Values has what each gate gives for some inputs.
type Values []bool

// Holds returns a bit's value.
func (v Values) Holds(b Bit) bool { return v[b.gate()] != (b&1 == 1) }

// Number returns the value of up to 64 bits.
func (v Values) Number(w Word) (number uint64) {
	for i, bit := range w {
		number |= uint64(Of(v.Holds(bit))) << i
	}
	return number
}

func (v Values) compute(g gate) bool {
	return g.kind.apply(uint64(Of(v.Holds(g.a))), uint64(Of(v.Holds(g.b))), uint64(Of(v.Holds(g.c))))&1 == 1
}

// Likely returns the values for the likely inputs.
func (c *Circuit) Likely() Values { return c.likely }

// Evaluate returns the values for inputs that are given by their gates.
func (c *Circuit) Evaluate(inputs func(gate int32) bool) Values {
	values := make(Values, len(c.gates))
	for i, g := range c.gates {
		if g.kind == input {
			values[i] = inputs(int32(i))
		} else {
			values[i] = values.compute(g)
		}
	}
	return values
}
