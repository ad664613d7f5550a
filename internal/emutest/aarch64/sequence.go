package aarch64

import (
	"slices"

	"goldrun/internal/emutest/guest"
	"goldrun/internal/emutest/wire"
	"goldrun/internal/isa/arm64"
)

// A subject is a kind of instruction that sequences are made of.
type subject int

const (
	arithmetic subject = iota
	accesses
	floats
	vectors
	subjectCount
)

// subjectOf fails for what ends a sequence, depends on its place or needs a register to be steered.
func subjectOf(in *arm64.Inst) (_ subject, fits bool) {
	switch {
	case in.Find(arm64.Label) != nil, in.Find(arm64.Page) != nil, jumpsToRegister(in), isExclusive(in):
		return 0, false
	case in.AccessSize() > 0:
		return accesses, true
	case isFloating(in):
		return floats, true
	case in.Vector:
		return vectors, true
	}
	return arithmetic, in.Args[0].Kind == arm64.General && in.Op != "mrs"
}

// sequence is one in the making. Its instructions share a few registers, so that each feeds the next.
// None computes into base, index or link, so every address and target follows from the first state.
type sequence struct {
	*drawing
	snippet
	base, index, link uint32
	values            []uint32
}

// sequence draws code with forward branches, loops and exclusive pairs, for an optimiser to get wrong.
func (d *drawing) sequence() snippet {
	const firstKept, room = 17, wire.MaxCode/instSize - 3
	kept, first := d.Perm(12), uint32(d.IntN(12))
	s := sequence{drawing: d, base: uint32(firstKept + kept[0]), index: uint32(firstKept + kept[1]), link: uint32(arm64.LR)}
	s.values = []uint32{first, first + 1, first + 2, first + 3}[:2+d.IntN(3)]
	if d.OneIn(4) {
		s.base = 31
	}
	main := guest.Pick(d.Dice, arithmetic, arithmetic, arithmetic, accesses, floats, vectors)
	switch d.IntN(8) {
	case 0:
		s.addExclusivePair()
	case 1:
		s.counter, s.loops = arm64.Reg(firstKept+kept[2]), true
	}
	for length := 2 + d.IntN(room-2); len(s.list) < length; {
		switch families := d.subjects[guest.Pick(d.Dice, main, main, main, arithmetic, subject(d.IntN(int(subjectCount))))]; {
		case d.OneIn(4):
			s.addOp("cmp", "subs", "tst", "ccmp", "csel", "cset", "adcs", "b.cond", "b.cond", "cbz", "tbnz", "ldr", "str", "mrs")
		case len(families) > 0:
			s.add(d.instance(guest.Pick(d.Dice, families...)...))
		}
	}
	s.aimBranches()
	if s.loops {
		s.closeLoop()
	} else if d.OneIn(4) {
		s.addOp("br", "blr", "ret")
	}
	return s.snippet
}

func (s *sequence) addOp(ops ...string) { s.add(s.instance(s.byOp[guest.Pick(s.Dice, ops...)]...)) }

// add appends an instruction, if its row can have the sequence's registers.
func (s *sequence) add(in arm64.Inst) {
	set := func(letter byte, value uint32) { in.Raw = in.WithField(letter, value) }
	for _, letter := range []byte(arm64.RegisterLetters) {
		if in.Field(letter) != 31 || letter == 'd' {
			set(letter, guest.Pick(s.Dice, s.values...))
		}
	}
	switch memory := in.Find(arm64.Memory); {
	case jumpsToRegister(&in):
		set('n', s.link)
	case in.Op == "mrs":
		set('i', uint32(guest.Pick(s.Dice, ownRegisters...)))
	case memory != nil: // near one another, so that stores feed loads
		set('n', s.base)
		if !in.Vector {
			set('i', uint32(s.IntN(3))*guest.Pick[uint32](s.Dice, 1, 1, 16))
		}
		if memory.Addressing == arm64.Indexed || memory.Addressing == arm64.PostRegister {
			set('m', s.index)
		}
	}
	in = arm64.Decode(in.Raw, arm64.CPUFeatures)
	if isLiteral := in.AccessSize() > 0 && in.Find(arm64.Label) != nil; in.Defined() && !in.Unpredictable() && !isLiteral {
		s.list = append(s.list, in)
	}
}

// addExclusivePair adds a load and the store that belongs to it, perhaps with something between, or twice.
func (s *sequence) addExclusivePair() {
	suffix := guest.Pick(s.Dice, "xr", "xrb", "xrh", "xp")
	load := s.instance(s.byOp[guest.Pick(s.Dice, "ld", "lda")+suffix]...)
	s.add(load)
	if s.OneIn(2) {
		s.addOp("add", "cmp", "cbz", "clrex")
	}
	for range 1 + s.IntN(2) {
		store := s.instance(s.byOp[guest.Pick(s.Dice, "st", "stl")+suffix]...)
		if store.AccessSize() == load.AccessSize() {
			s.add(store)
		}
	}
}

// aimBranches points each at a later instruction, or past the last.
func (s *sequence) aimBranches() {
	for i, in := range slices.All(s.list) {
		if in.Find(arm64.Label) != nil {
			s.list[i] = aimed(in, int64(instSize*(1+s.IntN(len(s.list)-i))))
		}
	}
}

func (s *sequence) closeLoop() {
	const subtractOne, jumpUnlessZero = 0xd1000400, 0xb5000000
	counter := uint32(s.counter)
	s.list = append(s.list, arm64.Decode(subtractOne|counter<<5|counter, arm64.CPUFeatures))
	s.list = append(s.list, aimed(arm64.Decode(jumpUnlessZero|counter, arm64.CPUFeatures), -int64(instSize*len(s.list))))
}
