package prove

import (
	"debug/elf"

	"goldrun/internal/mutation/prove/sat"
	"goldrun/internal/objfile/ctype"

	"math/bits"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

func (t *step) load(s *state, access ir.Access, address term.Term) (term.Term, *state) {
	var value term.Term
	size := int(access.Size())
	if t.scene != nil {
		value, s = t.loadInScene(s, address, size)
	} else {
		value = t.loadInProof(s, address, size)
	}
	if s != nil && access&ir.Signed != 0 && size < 4 {
		value = t.Make(ir.SignExtend, ir.I32, 8*uint64(size), value)
	}
	return value, s
}

func (t *step) store(s *state, access ir.Access, address, value term.Term) *state {
	if t.scene != nil {
		return t.storeInScene(s, address, int(access.Size()), value)
	}
	t.storeInProof(s, address, int(access.Size()), value)
	return s
}

// A destination is what a proof knows of where an access goes.
type destination struct {
	kind destinationKind
	// offset is that of a cell.
	offset int64
	// objects has those that it is sure to be in one of.
	objects []object
	pointer pointer
}

type destinationKind uint8

const (
	// toDevice is for whatever may be volatile, or may leave the variable that it is computed from.
	toDevice destinationKind = iota
	toCell
	toConstant
	// toVariable cannot fault, and toPointee can.
	toVariable
	toPointee
)

func (t *step) destinationOf(s *state, address term.Term, size int) destination {
	if t.vertex.function == nil {
		giveUp(Unsupported)
	}
	volatility := t.vertex.function.volatility()
	if t.originOf(address)&fromFrame != 0 {
		return t.inFrame(address, size, volatility)
	}
	found := destination{pointer: t.pointerOf(address)}
	if found.pointer.to == nil {
		found.objects = t.objectsHolding(s, address, size)
	}
	if len(found.objects) == 0 {
		if volatility.none && t.Kind(address) != ir.Const || !volatility.elsewhere && found.pointer.isPlain(size) {
			found.kind = toPointee
		}
		return found
	}
	isConstant, isPlain := true, true
	for _, o := range found.objects {
		found.pointer = pointer{to: o.typ, offset: int64(o.anchor - o.Start), exact: t.Kind(address) == ir.Const}
		isConstant, isPlain = isConstant && o.constant, isPlain && o.typ != nil && !found.pointer.mayBeVolatile(size)
		isPlain = isPlain && (o.symbol == nil || !volatility.elsewhere)
	}
	if len(found.objects) > 1 {
		found.pointer = pointer{}
	}
	switch {
	case isPlain && isConstant:
		found.kind = toConstant
	case isPlain, volatility.none && !isConstant:
		found.kind = toVariable
	}
	return found
}

func (p pointer) mayBeVolatile(size int) bool {
	if p.isInside(size) {
		return isVolatileAt(p.to, int(p.offset), size)
	}
	return hasVolatile(p.to)
}

func (t *step) inFrame(address term.Term, size int, volatility volatility) destination {
	offset, fixed := t.offsetOf(address)
	if fixed {
		t.lowest = min(t.lowest, offset)
	}
	switch {
	case fixed && (t.inScalar(extent{offset, size}) || !t.exposed && !volatility.frame):
		return destination{kind: toCell, offset: offset}
	case volatility.frame:
		t.expose(address)
		return destination{kind: toDevice}
	case fixed:
		return destination{kind: toVariable}
	}
	t.expose(address)
	// It may be one of two pointers, of which only one leads into the frame.
	if !volatility.none && (volatility.elsewhere || !t.isSurelyInFrame(address)) {
		return destination{kind: toDevice}
	}
	return destination{kind: toPointee}
}

func (c *comparison) isSurelyInFrame(address term.Term) bool {
	rest, _ := c.Split(address)
	return slices.Contains(c.Addends(rest), c.stack)
}

func (t *step) loadInProof(s *state, address term.Term, size int) (value term.Term) {
	to := t.destinationOf(s, address, size)
	switch to.kind {
	case toCell:
		return t.paths.on(s.path, t.readCells(s, extent{to.offset, size}))
	case toConstant:
		value = t.readConstant(s.side, address, size, to.objects)
	case toDevice:
		number := t.meetOutside(s, size, address)
		value = t.outcomes.value(number, ir.Slot(size), func() term.Term { return t.bytes(t.Unknown(typeOfSize(size)), 0, size) })
	case toPointee:
		t.touch(s, address, size, to.pointer, false)
		fallthrough
	default:
		value = t.paths.on(s.path, t.read(s.memory, address, size))
	}
	field := to.pointer.field(size)
	t.describe(value, field)
	isFirstBool := field != nil && field.Kind == ctype.Bool && to.pointer.isInside(size) && t.Kind(value) == ir.Peek
	if isFirstBool && s.side == original {
		t.assumed = t.Both(t.assumed, t.Either(t.Not(t.paths.truth(s.path)), t.within(value, 0, 2)))
	}
	return value
}

func (t *step) storeInProof(s *state, address term.Term, size int, value term.Term) {
	to := t.destinationOf(s, address, size)
	isWritable := !slices.ContainsFunc(to.objects, func(o object) bool { return o.constant })
	switch {
	case to.kind == toCell:
		t.writeCells(s, extent{to.offset, size}, value)
	case to.kind == toDevice, !isWritable:
		t.expose(value)
		t.meetOutside(s, size, address, t.bytes(value, 0, size))
	case to.kind == toPointee:
		t.touch(s, address, size, to.pointer, true)
		fallthrough
	default:
		t.write(s, address, size, value)
	}
}

// An object is a variable, a table or a string at a fixed place.
type object struct {
	objfile.Range
	// anchor is the address that it was found by.
	anchor ir.Address
	// typ is nil if nothing is known, so that it may be volatile.
	typ      *ctype.Type
	constant bool
	// symbol is that of a variable. Literals and switch tables have none.
	symbol *objfile.Symbol
}

// objectIn looks among the switch tables of a function too, unless that is nil.
func (c *comparison) objectIn(o *program.Object, f *function, address ir.Address) (object, bool) {
	found := object{anchor: address, typ: plainBytes, constant: o.IsConstant(address)}
	var holder *function
	if around := o.FunctionAt(address); around != nil {
		holder = c.code.function(around)
	}
	for _, user := range []*function{f, holder} {
		for i := 0; user != nil && i < len(user.graph.Switches); i++ {
			if found.Range = user.graph.Switches[i].Table; found.Contains(address) {
				found.constant = true
				return found, true
			}
		}
	}
	if holder != nil {
		literal := holder.graph.LiteralAt(address)
		if literal != nil {
			found.Range, found.constant = objfile.Range{Start: literal.Addr, End: literal.Addr + ir.Address(literal.Size)}, true
		}
		return found, literal != nil
	}
	if symbol, ok := o.SymbolAt(address); ok && symbol.Kind == objfile.SymbolData && address-symbol.Addr < symbol.Size {
		found.symbol = &symbol
		found.Range = objfile.Range{Start: symbol.Addr, End: symbol.Addr + symbol.Size}
		if typ := c.code.typesOf(o).VariableAt(symbol.Addr); typ != nil || !found.constant {
			found.typ = typ
		}
		return found, true
	}
	const longestText = 256
	found.Range = objfile.Range{Start: address, End: address + ir.Address(len(o.Text(address))) + 1}
	for before := o.Bytes(address - 1); len(before) > 0 && before[0] >= ' ' && address-found.Start < longestText; before = o.Bytes(found.Start - 1) {
		found.Start--
	}
	return found, found.constant
}

// objectsHolding returns objects of which one provably holds an access, in line with its anchor, or else none.
func (t *step) objectsHolding(s *state, address term.Term, size int) (objects []object) {
	if at, fixed := t.Constant(address); fixed {
		return t.objectHolding(ir.Address(at), size)
	}
	const mostObjects = 4
	anchors := t.anchors(address)
	if !slices.ContainsFunc(anchors, t.isNearProgram) {
		return nil
	}
	likely := anchors[0]
	if table := t.vertex.table(); table != nil {
		likely = table.Table.Start
	}
	if o, found := t.objectIn(t.object, t.vertex.function, likely); found && o.entries(size) > 0 {
		if t.isImpossible(s.path, t.Not(t.isEntry(address, o, size))) {
			return []object{o}
		}
	}
	// Its constant need not be in its object, as in table[c - 'a']. So each address that it can have names one.
	for isOutside := t.True; len(objects) <= mostObjects; {
		answer, model := t.solver.Glance(t.Both(t.paths.truth(s.path), isOutside), spareConflicts*t.effort)
		if answer == sat.Unsatisfiable {
			return objects
		} else if model == nil {
			break
		}
		o, found := t.objectIn(t.object, t.vertex.function, ir.Address(model.Value(address)))
		if !found || o.entries(size) == 0 {
			break
		}
		objects, isOutside = append(objects, o), t.Both(isOutside, t.Not(t.isEntry(address, o, size)))
		// An index that runs from one object into the next has left it.
		if len(objects) > 1 && slices.ContainsFunc(objects, func(o object) bool { return !slices.ContainsFunc(anchors, o.Contains) }) {
			break
		}
	}
	return nil
}

// indexReach is how far before its table the constant of an address may be.
const indexReach = 1024

func (c *comparison) isNearProgram(anchor ir.Address) bool {
	return slices.ContainsFunc(c.object.Segments, func(s objfile.Segment) bool {
		return s.Type == elf.PT_LOAD && anchor != 0 && anchor+indexReach-s.Addr < s.MemSize+indexReach
	})
}

func (t *step) objectHolding(address ir.Address, size int) []object {
	last := address + ir.Address(size) - 1
	o, ok := t.objectIn(t.object, t.vertex.function, address)
	if t.part.inst.Reach.Kind == isa.ReachesLiteral && t.object.IsCode(address) {
		o, ok = object{anchor: address, typ: plainBytes, constant: true}, true
	}
	if ok && !o.Contains(last) && o.typ == plainBytes && o.constant && len(t.object.Bytes(address)) >= size {
		o.Range = objfile.Range{Start: address, End: last + 1} // a constant without a name has no known end
	}
	if !ok || !o.Contains(last) {
		return nil
	}
	return []object{o}
}

// first and entries give the places of some size that an object has, in line with its anchor.
func (o object) first(size int) ir.Address { return o.Start + (o.anchor-o.Start)%ir.Address(size) }
func (o object) entries(size int) int      { return int(o.End-min(o.first(size), o.End)) / size }

func (c *comparison) isEntry(address term.Term, o object, size int) term.Term {
	offset := c.plus(address, -int64(o.first(size)))
	isInLine := c.equals(c.Binary(ir.And, offset, c.like(offset, uint64(size-1))), 0)
	return c.Both(isInLine, c.within(offset, 0, uint64(o.entries(size)*size)))
}

func (c *comparison) indexOf(address term.Term, o object, size int) term.Term {
	return c.Binary(ir.Shr, c.plus(address, -int64(o.first(size))), c.Word(uint32(bits.TrailingZeros(uint(size)))))
}

// isSettled is false for a constant that another file defines, since a test may define it otherwise.
func (c *comparison) isSettled(o object) bool {
	if o.symbol == nil {
		return true
	}
	element, described := c.object.ElementAt(o.Start)
	return o.symbol.Binding == elf.STB_LOCAL && !described || c.isOwn(element.Declared.File, o.symbol.Binding)
}

func (c *comparison) readConstant(side side, address term.Term, size int, objects []object) (value term.Term) {
	const mostEntries = 1024
	if slices.ContainsFunc(objects, func(o object) bool { return !c.isSettled(o) }) {
		return c.unknownConstant(address, size)
	}
	if at, fixed := c.Constant(address); fixed {
		return c.constantAt(side, ir.Address(at), size)
	}
	for _, o := range objects {
		if o.entries(size) > mostEntries*c.effort {
			return c.unknownConstant(address, size)
		}
		entries := make([]term.Term, o.entries(size))
		for i := range entries {
			entries[i] = c.constantAt(side, o.first(size)+ir.Address(i*size), size)
		}
		if entry := c.lookUp(c.indexOf(address, o, size), entries); value == 0 {
			value = entry
		} else {
			value = c.Choose(c.isEntry(address, o, size), entry, value)
		}
	}
	return value
}

// unknownConstant stands for constant data that is not settled, is too large to spell out, or is filled in by the loader.
func (c *comparison) unknownConstant(address term.Term, size int) term.Term {
	c.blur(Data)
	return c.read(&memory{}, address, size)
}

func (c *comparison) constantAt(side side, address ir.Address, size int) term.Term {
	value, isKnown := c.object.ConstantAt(address, size)
	if !isKnown {
		return c.unknownConstant(c.address(address), size)
	}
	return c.Const(typeOfSize(size), c.edited(side, place{object: c.object}, address, size, value))
}

// edited returns a value from memory as a side has it.
func (c *comparison) edited(side side, where place, address ir.Address, size int, value uint64) uint64 {
	for i := 0; i < len(c.edits) && side == mutated; i++ {
		edit := &c.edits[i]
		if edit.Class != isa.Data || edit.Object.Origin() != where.object.Origin() {
			continue
		}
		for k, content := range edit.After {
			if index := edit.Address + where.bias + ir.Address(k) - address; index < ir.Address(size) {
				value = value&^(0xff<<(8*index)) | uint64(content)<<(8*index)
			}
		}
	}
	return value
}
