package mutator

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// Compilers move floating-point constants through core registers. One more than such a word is a change
// in the last place, which no test with a tolerance can see. This file changes the exponent instead.

// A builtWord is a constant that one or two instructions put in a register.
type builtWord struct {
	value uint32
	// top is the instruction that has the word's upper bits, shifted right by shift.
	top   *program.Instruction
	shift uint8
	last  *program.Instruction
	// place counts the register from the first that carries an argument. A pair starts at an even one.
	place ir.Slot
}

// wordFrom returns the constant that in starts to build.
func (f *code) wordFrom(in *program.Instruction) (builtWord, bool) {
	value, ok := f.constantFrom(in)
	if !ok || !f.startsConstant(in) && (in.Loaded != 4 || f.IsFloating(in)) {
		return builtWord{}, false
	}
	w := builtWord{value: value, top: in, shift: f.Form(in).Constant.Lsb, last: in}
	if users := f.users(in); len(users) == 1 && users[0].Block == in.Block {
		next := users[0]
		kind, amount, _ := f.Meaning(next).Shift()
		switch whole, known := f.constantFrom(next); {
		case known && next.Upper:
			w = builtWord{value: whole, top: next, shift: f.Form(next).Constant.Lsb, last: next}
		case known && f.completes(next, in):
			w.value, w.last = whole, next
		case known && f.isShift(next) && kind == ir.Shl:
			w.value, w.shift, w.last = whole, w.shift+uint8(amount), next
		}
	}
	w.place = f.destination(w.last) - f.Convention().Arguments[0]
	return w, true
}

// otherHalf returns the constant that the same line puts in the other register of a pair.
func (f *origins) otherHalf(w builtWord) (other builtWord, ok bool) {
	const reach = 4
	code := f.Blocks[w.last.Block].Instructions
	at := indexOf(code, w.last)
	for i := max(at-reach, 0); i < min(at+reach, len(code)); i++ {
		if other, ok = f.wordFrom(&code[i]); ok && other.place == w.place^1 && f.SourceOf(code[i].Addr).Line == f.SourceOf(w.last.Addr).Line {
			return other, true
		}
	}
	return other, false
}

// looksLikeFloat reports whether a word is the top of a floating-point number of everyday size.
func looksLikeFloat(word uint64) bool { return word>>24&0x7f >= 0x30 && word>>24&0x7f < 0x50 }

func floatOf(bits uint64, size int) float64 {
	if size == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// hasFloat reports whether an instruction's statement has a constant that is taken for a floating-point number of a size.
func (f *origins) hasFloat(in *program.Instruction, value float64, size int) bool {
	return slices.ContainsFunc(f.exprsAt(in), func(e *written.Expr) bool {
		isFloat := e.IsKnown && e.IsConstant() && e.TakenAs().Is(objfile.TypeFloat) && e.TakenAs().Size == uint64(size)
		return isFloat && float32(math.Abs(e.AsFloat())) == float32(math.Abs(value))
	})
}

// nonFiniteNames are those of infinity and of not-a-number, which have no neighbour that a programmer could write.
var nonFiniteNames = []string{"NAN", "INFINITY", "HUGE_VAL", "HUGE_VALF"}

// mayBeNonFinite reports whether a constant may be such a number that its statement names, or a word of one.
func (f *origins) mayBeNonFinite(in *program.Instruction) bool {
	const exponent = 0x7f80 // of a float, and most of a double's
	last := in
	if w, ok := f.wordFrom(in); ok {
		last = w.last
	}
	bits, known := f.Values().Number(f.Values().Result(last))
	if !known || bits != 0 && bits>>16&exponent != exponent && bits>>48&exponent != exponent {
		return false
	}
	return slices.ContainsFunc(f.exprsAt(append(slices.Clone(f.users(last)), in)...), func(e *written.Expr) bool {
		return e.Kind == source.Name && slices.Contains(nonFiniteNames, e.Op)
	})
}

// digitsOf counts the decimal digits that it takes to write a float of size bytes.
func digitsOf(bits uint64, size int) int {
	digits, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(floatOf(bits, size)), 'e', -1, 8*size), "e")
	return max(len(digits)-1, 1)
}

// isDouble tells one double from two words: by the numbers in the source, or by which reading is the rounder.
func (f *origins) isDouble(low, high uint32, in *program.Instruction) bool {
	const roundDigits = 4
	bits := uint64(high)<<32 | uint64(low)
	switch {
	case !looksLikeFloat(uint64(high)):
		return false
	case f.hasFloat(in, math.Float64frombits(bits), 8):
		return true
	case f.hasFloat(in, float64(math.Float32frombits(high)), 4):
		return false
	}
	isNoise := low > 0xffff && !looksLikeFloat(uint64(low))
	return isNoise || digitsOf(bits, 8) <= max(roundDigits, digitsOf(uint64(high), 4))
}

// onlyMoves reports whether an instruction does with a register what it could do with a float in it.
func (f *code) onlyMoves(user *program.Instruction, slot ir.Slot) bool {
	stores := user.Stored >= 4 && !f.Meaning(user).Addresses(slot)
	return f.isCopy(user) || stores || f.IsFloating(user) || user.Calls()
}

// isFloatZero reports whether a 0 is a floating-point one, by the source and its types.
func (f *origins) isFloatZero(w builtWord) bool {
	if users := f.users(w.last); len(users) == 1 && f.movesToFloat(users[0]) {
		return true
	}
	zeros := slices.DeleteFunc(f.exprsAt(w.last), func(e *written.Expr) bool {
		return !e.IsKnown || !e.IsConstant() || e.AsFloat() != 0 || e.Outer != nil && e.Outer.Kind == source.Index
	})
	if at := f.siteOf(w.last).Position; len(zeros) > 1 { // in `int a = 0, b = 0`, the one whose part has the position
		zeros = slices.DeleteFunc(zeros, func(e *written.Expr) bool {
			return e.Outer != nil && (source.Compare(at, e.Body().Site(e.Outer.First)) < 0 || source.Compare(at, e.Site()) > 0)
		})
	}
	return len(zeros) > 0 && !slices.ContainsFunc(zeros, func(e *written.Expr) bool { return !e.TakenAs().Is(objfile.TypeFloat) })
}

// wrongFloat makes the mutant of a constant if that may be floating-point, and reports whether it may.
func (g *generator) wrongFloat(in *program.Instruction) bool {
	w, ok := g.wordFrom(in)
	if !ok || slices.ContainsFunc(g.users(w.last), func(user *program.Instruction) bool { return !g.onlyMoves(user, g.destination(w.last)) }) {
		return false
	}
	if g.mayBeNonFinite(in) {
		return true
	}
	bits, size, passedAs, isLow := uint64(w.value), 4, g.softFloatSize(w.last), w.place&1 == 0
	if passedAs != 0 && w.value == 0 || passedAs == 8 && isLow {
		return true // a VFP compares with 0 without a constant, too
	}
	if other, paired := g.otherHalf(w); paired && passedAs != 4 {
		switch {
		case isLow && (g.isDouble(w.value, other.value, in) || w.value|other.value == 0 && g.isFloatZero(other)):
			return true
		case !isLow && (passedAs == 8 || g.isDouble(other.value, w.value, in) || w.value|other.value == 0):
			bits, size = bits<<32|uint64(other.value), 8
		}
	}
	switch {
	case bits == 0 && g.Convention().Word == ir.I32 && g.isFloatZero(w): // 64-bit code has a register of zeros
		const two = 0x40000000 // at the top of a float or a double, and one that most MOVs can hold
		p := g.withTop(w, two)
		p.sentence = isa.ConstantSentence(0, 2)
		g.addIfLive(p)
		return true
	case !looksLikeFloat(uint64(w.value)):
		return false
	}
	g.addIfLive(g.otherExponent(w, bits, size))
	return true
}

// otherExponent doubles a constant or, where its instruction cannot hold that, makes the least change that it can.
func (g *generator) otherExponent(w builtWord, bits uint64, size int) (p proposal) {
	step := map[int]uint32{4: 1 << 23, 8: 1 << 20}[size]
	for _, top := range []uint32{w.value + step, w.value - step, w.value ^ 1<<22, w.value ^ 1<<23, w.value ^ 1<<24} {
		if (top-w.value)%(1<<w.shift) != 0 {
			continue
		}
		p = g.withTop(w, top)
		if p.sentence = isa.ConstantSentence(isa.Hex(w.value), isa.Hex(top)); g.isSurelyFloat(w, bits, size) {
			wrong := bits ^ uint64(w.value^top)<<(8*size-32)
			p.sentence = isa.ConstantSentence(edit.DataText(bits, size, true), edit.DataText(wrong, size, true))
		}
		if mutant, failure := g.Build(p.steps); failure == nil && mutant.Edits[0].After != nil {
			break
		}
	}
	return p
}

// isSurelyFloat is false for what may as well be a magic number, or the address of a peripheral.
func (f *origins) isSurelyFloat(w builtWord, bits uint64, size int) bool {
	const roundDigits = 5
	passedAs := f.softFloatSize(w.last)
	pairs := func(user *program.Instruction) bool { return user.Stored != 4 }
	switch {
	case passedAs != 0:
		return passedAs == size
	case size == 4 && w.place&1 != 0 && f.optimised() && slices.ContainsFunc(f.users(w.last), pairs):
		// It may be the top of a double whose other half was made long before.
		return f.hasFloat(w.last, float64(math.Float32frombits(w.value)), 4)
	}
	return f.hasFloat(w.last, floatOf(bits, size), size) || digitsOf(bits, size) <= roundDigits && w.value&0xffe000ff != 0x40000000
}

func (f *origins) withTop(w builtWord, value uint32) proposal {
	if at, _, loads := w.top.Literal(w.top.Addr); loads {
		return proposal{steps: []edit.Step{edit.DataStep(at, 4, uint64(value>>w.shift))}}
	}
	constant := f.Form(w.top).Constant
	change := uint32(int32(value-w.value) >> w.shift)
	if constant.Negated {
		change = -change
	}
	return f.withConstant(w.top, (constant.Value+change)&(math.MaxUint32>>w.shift))
}

// movesToFloat reports whether an instruction fills a floating-point register, rather than a lane, from general ones.
func (f *code) movesToFloat(in *program.Instruction) bool {
	_, copies := f.Meaning(in).Copies()
	return copies && f.Convention().Float.Has(f.destination(in))
}

// wrongDouble doubles a literal of two words if it may be floating-point, and reports whether it may.
func (g *generator) wrongDouble(literal *program.Literal) bool {
	if literal.Size != 8 || !looksLikeFloat(literal.Value>>32) {
		return false
	}
	value := doubled(literal.Value, literal.Size)
	p := proposal{steps: []edit.Step{edit.DataStep(literal.Addr, literal.Size, value)}}
	if g.isDouble(uint32(literal.Value), uint32(literal.Value>>32), g.At(literal.Readers[0])) {
		p.sentence = isa.ConstantSentence(edit.DataText(literal.Value, 8, true), edit.DataText(value, 8, true))
	}
	g.add(p)
	return true
}

// loadsDouble reports whether a 64-bit guest loads a floating-point number of 8 bytes.
func (f *code) loadsDouble(in *program.Instruction) bool {
	return f.Convention().Word == ir.I64 && in.Loaded == 8 && len(f.Meaning(in).Loads) == 1 && f.IsFloating(in)
}

// pooledWord returns the constant that an instruction loads from where a compiler keeps nameless ones, or the top of that.
func (f *code) pooledWord(in *program.Instruction) (at ir.Address, word uint32, ok bool) {
	address, fixed := f.Terms.Constant(f.Values().At(in, f.Meaning(in).Access().Address))
	at = ir.Address(address)
	if f.loadsDouble(in) {
		at += 4
	}
	if !fixed || in.Loaded != 4 && !f.loadsDouble(in) || f.LiteralAt(at) != nil || f.Object.Stripped() {
		return 0, 0, false
	}
	symbol, named := f.Object.SymbolAt(at)
	word, ok = f.Object.Word(at)
	return at, word, ok && (!named || symbol.Size == 0)
}

// pooledFloat returns the number that an instruction loads from such a place into a floating-point register.
func (f *code) pooledFloat(in *program.Instruction) (term.Term, bool) {
	if in.Loaded == 0 || !f.IsFloating(in) {
		return 0, false
	}
	top, _, isPooled := f.pooledWord(in)
	number, _ := f.Object.Number(top+4-ir.Address(in.Loaded), min(in.Loaded, 8))
	return f.Terms.Const(ir.I64, number), isPooled
}

// wrongPooledFloat doubles such a constant once it is loaded: the linker shares it with other functions.
func (g *generator) wrongPooledFloat(in *program.Instruction) {
	at, word, ok := g.pooledWord(in)
	if !ok || !looksLikeFloat(uint64(word)) {
		return
	}
	bits, size := uint64(word), 4
	if g.loadsDouble(in) {
		bits, _ = g.Object.Number(at-4, 8)
		size = 8
	}
	block := g.Blocks[in.Block].Instructions
	for i := range block {
		switch otherAt, other, pooled := g.pooledWord(&block[i]); {
		case !pooled || otherAt != at^4 || g.IsFloating(in):
		case at < otherAt && g.isDouble(word, other, in):
			return
		case at > otherAt && g.isDouble(other, word, in):
			bits, size = bits<<32|uint64(other), 8
		}
	}
	twice := doubled(bits, size)
	chore := isa.Chore{Kind: isa.Set, First: g.destination(in), Value: uint32(twice >> (8*size - 32))}
	if g.IsFloating(in) {
		chore.Kind, chore.Access = isa.Double, ir.Access(in.Loaded)
	}
	sentence := isa.ConstantSentence(edit.DataText(bits, size, true), edit.DataText(twice, size, true))
	g.add(proposal{steps: []edit.Step{g.ChoreStep("append", in, chore)}, sentence: sentence})
}

// doubled returns twice a floating-point number, and 1 for 0.
func doubled(bits uint64, size int) uint64 {
	twice := func(value float64) float64 {
		if value == 0 {
			return 1
		}
		return 2 * value
	}
	if size == 8 {
		return math.Float64bits(twice(math.Float64frombits(bits)))
	}
	return uint64(math.Float32bits(float32(twice(float64(math.Float32frombits(uint32(bits)))))))
}
