package prove

import (
	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/prove/formula"
)

// A memory is all that lies outside the private frame, in a proof: a blank one of which nothing is known, a store
// to an earlier one, or one of two. Memories with equal histories are the same pointer.
type memory struct {
	number int // of a blank one
	// age is higher than that of the memories that it is made of.
	age int

	before         *memory
	address, value term.Term
	size           int

	// Unless test is absent, it is before if that holds, and else other.
	test  term.Term
	other *memory
}

type memories struct {
	made   map[memory]*memory
	reads  map[memoryRead]term.Term
	blanks int
	// doubted is as in proofState.
	doubted map[[2]*memory]bool
	// firstUnknown is the oldest term that the caller did not give.
	firstUnknown term.Term
}

type memoryRead struct {
	memory  *memory
	address term.Term
	size    int
}

func newMemories() memories {
	return memories{made: map[memory]*memory{}, reads: map[memoryRead]term.Term{}, doubted: map[[2]*memory]bool{}}
}

func (m *memories) intern(made memory) *memory {
	if m.made[made] == nil {
		aged := made
		aged.age = len(m.made) + 1
		m.made[made] = &aged
	}
	return m.made[made]
}

// blank returns a new memory. The first is that at the entry.
func (m *memories) blank() *memory {
	m.blanks++
	return &memory{number: m.blanks - 1}
}

func (m *memories) merged(test term.Term, yes, no *memory) *memory {
	if yes == no {
		return yes
	}
	return m.intern(memory{test: test, before: yes, other: no})
}

func (c *comparison) write(s *state, address term.Term, size int, value term.Term) {
	c.expose(value)
	s.memory = c.memories.intern(memory{before: s.memory, address: address, size: size, value: c.bytes(value, 0, size)})
}

func (c *comparison) read(m *memory, address term.Term, size int) term.Term {
	if m.before == nil {
		return formula.Read(c.Graph, m.number, address, size)
	}
	key := memoryRead{m, address, size}
	value, known := c.memories.reads[key]
	if known {
		return value
	}
	if c.steps++; m.test != 0 {
		value = c.Choose(m.test, c.read(m.before, address, size), c.read(m.other, address, size))
	} else {
		value = c.readPastStore(m, address, size)
	}
	c.memories.reads[key] = value
	return value
}

func (c *comparison) readPastStore(m *memory, address term.Term, size int) term.Term {
	distance := c.Binary(ir.Sub, address, m.address)
	fixed, isFixed := c.Constant(distance)
	switch offset := c.word.Signed(fixed); {
	case isFixed && offset >= 0 && offset <= int64(m.size-size):
		return c.bytes(m.value, int(offset), size)
	case isFixed && (offset >= int64(m.size) || offset <= -int64(size)), c.cannotMeet(address, m.address):
		return c.read(m.before, address, size)
	}
	distance = c.untagged(distance)
	typ := typeOfSize(max(size, m.size))
	old, stored, mask := c.convert(typ, c.read(m.before, address, size)), c.convert(typ, m.value), c.Const(typ, maskOf(m.size))
	overlaid := func(shift ir.Kind, bytes term.Term, most int) term.Term {
		amount := c.Binary(ir.Shl, c.Binary(ir.And, c.Low(bytes), c.Word(uint32(most-1))), c.Word(3))
		changes := c.Binary(ir.And, c.Binary(ir.Xor, old, c.Binary(shift, stored, amount)), c.Binary(shift, mask, amount))
		return c.Binary(ir.Xor, old, changes)
	}
	value := old
	if back := c.Binary(ir.Sub, c.address(0), distance); size > 1 {
		value = c.Choose(c.within(back, 0, uint64(size)), overlaid(ir.Shl, back, size), old)
	}
	return c.bytes(c.Choose(c.within(distance, 0, uint64(m.size)), overlaid(ir.Shr, distance, m.size), value), 0, size)
}

// untagged returns a distance between addresses without the top byte of 64 bits, which does not count.
func (c *comparison) untagged(t term.Term) term.Term {
	if c.word == ir.I32 {
		return t
	}
	ignored := c.Word(64 - formula.AddressBits)
	return c.Binary(ir.Sar, c.Binary(ir.Shl, t, ignored), ignored)
}

// An origin says what a pointer may have been computed from, beside constants and what the caller gave.
type origin uint8

const (
	fromFrame origin = 1 << iota
	// fromLater is for what a callee, a device or a loop made. It may lead into a frame that is exposed.
	fromLater
)

func (c *comparison) originOf(t term.Term) origin {
	found, known := c.origins[t]
	if known || t == 0 {
		return found
	}
	switch n := c.Node(t); n.Kind {
	case ir.Const, ir.Compare:
	case term.Unknown:
		if t >= c.memories.firstUnknown {
			found = fromLater
		}
	case ir.Peek:
		if !formula.ReadsFirstMemory(n) {
			found = fromLater
		}
	case ir.Select:
		found = c.originOf(n.Args[1]) | c.originOf(n.Args[2])
	default:
		found = c.originOf(n.Args[0]) | c.originOf(n.Args[1]) | c.originOf(n.Args[2])
	}
	c.origins[t] = found
	return found
}

// cannotMeet reports whether one address is in the new frame, and the other cannot lead there, being older.
func (c *comparison) cannotMeet(a, b term.Term) bool {
	isLocal := func(t term.Term) bool {
		offset, fixed := c.offsetOf(t)
		return fixed && offset < 0
	}
	return isLocal(a) && c.originOf(b) == 0 || isLocal(b) && c.originOf(a) == 0
}
