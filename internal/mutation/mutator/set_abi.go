package mutator

import (
	"fmt"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/program"
)

// proposeABI makes the faults of code that was built for another interface: the paper's Table IV.
func (g *generator) proposeABI() {
	addsWords := g.wants(isa.AddWord)
	if addsWords {
		g.entryArguments()
	}
	for i := range g.Instructions {
		switch in := &g.Instructions[i]; {
		case in.Validity != isa.Defined:
		case in.Calls():
			g.callTarget(in)
			if addsWords && !in.Conditional && !in.Reads.Overlaps(g.Convention().Passed()) {
				g.callArguments(in)
				g.callResult(in)
			}
		case in.Role == program.RoleReturn && !in.Conditional:
			if addsWords {
				g.returnValue(in)
			}
		case !in.IsPlain():
		case g.swapsBytes(in):
			g.addIfLive(one(in, g.Form(in).Operator+"->"+g.Form(in).Slip))
		case in.Accesses():
			if constant := g.Form(in).Constant; constant.Role == isa.Offset && !in.Linked {
				g.add(g.withConstant(in, int32(constant.Value)+int32(in.Loaded+in.Stored)))
			}
			if addsWords {
				g.byteOrder(in)
			}
		}
	}
}

func (f *code) swapsBytes(in *program.Instruction) bool {
	meaning := f.Meaning(in)
	return meaning.Has(meaning.Result, ir.ByteSwap) && f.Form(in).Slip != ""
}

func (g *generator) insert(at *program.Instruction, sentence string, chore isa.Chore) {
	g.add(proposal{steps: []edit.Step{g.ChoreStep("insert", at, chore)}, sentence: sentence})
}

func zeroing(slot ir.Slot) isa.Chore { return isa.Chore{Kind: isa.Set, First: slot} }

func swapping(pair []ir.Slot) isa.Chore {
	return isa.Chore{Kind: isa.Swap, First: pair[0], Second: pair[1]}
}

func negating(slot ir.Slot, typ ir.Type) isa.Chore {
	return isa.Chore{Kind: isa.Negate, First: slot, Access: ir.Access(typ.Bits() / 8)}
}

// arguments returns the registers that carry arguments, from the first on, for as long as they are in a set.
func (f *code) arguments(set ir.SlotSet) []ir.Slot {
	all := f.Convention().Arguments
	if end := slices.IndexFunc(all, func(slot ir.Slot) bool { return !set.Has(slot) }); end >= 0 {
		return all[:end]
	}
	return all
}

func (f *code) nameOf(slot ir.Slot) string { return f.Convention().NameOf(slot, f.Convention().Word) }

// entryArguments has the function receive its arguments in the wrong order.
func (g *generator) entryArguments() {
	if len(g.Blocks) == 0 || len(g.Blocks[0].Predecessors) > 0 {
		return // a loop would swap them again
	}
	entry := &g.Instructions[0]
	used := g.arguments(g.readBeforeWritten(g.Instructions).Intersect(entry.LiveIn))
	for ; len(used) > 1; used = used[1:] {
		g.insert(entry, fmt.Sprintf("the arguments in %s and %s arrive swapped", g.nameOf(used[0]), g.nameOf(used[1])), swapping(used))
	}
}

func (g *generator) callArguments(call *program.Instruction) {
	convention := g.Convention()
	// Of a callee that cannot be seen, only what was set up for it counts as an argument.
	before, _ := g.around(call)
	prepared := ir.SlotsOf(convention.Arguments[0])
	var floats []ir.SlotSet
	for _, in := range slices.Backward(before) {
		if in.Role == program.RoleCall {
			break
		}
		written := g.floatWritten(&in)
		computed := in.Loaded > 0 || g.operands(&in).Empty()
		if written.Without(prepared).Overlaps(call.Arguments) && written.Len() <= 2 && computed {
			floats = append(floats, written)
		}
		prepared = prepared.Union(in.Writes)
	}
	if len(g.arguments(call.Arguments)) < len(convention.Arguments) {
		prepared = call.Arguments
	}
	phrase, passed := g.PhraseOf(call), g.arguments(prepared.Intersect(call.Arguments))
	for i, slot := range passed {
		if !g.holdsZero(call, slot) {
			g.insert(call, fmt.Sprintf("%s gets 0 as its argument in %s", phrase, g.nameOf(slot)), zeroing(slot))
		}
		if i > 0 {
			g.insert(call, fmt.Sprintf("%s gets its arguments in %s and %s swapped", phrase, g.nameOf(passed[i-1]), g.nameOf(slot)), swapping(passed[i-1:]))
		}
	}
	likelyWords := 4 * convention.Word.Slots() // later ones are rather a compiler's scratch registers
	for _, written := range slices.Backward(floats) {
		slot, typ := written.First(), ir.Type(written.Len())
		if name := convention.NameOf(slot, typ); name != "" && slices.Contains(convention.FloatArguments[:likelyWords], slot) {
			g.insert(call, fmt.Sprintf("%s gets its argument in %s negated", phrase, name), negating(slot, typ))
		}
	}
}

// floatWritten returns the floating-point slots that an instruction writes, less those that it only clears above a number.
func (f *code) floatWritten(in *program.Instruction) ir.SlotSet {
	written := in.Writes.Intersect(f.Convention().Float)
	if f.Convention().Word == ir.I32 {
		return written
	}
	count := ir.Slot(written.Len())
	for count > 1 && f.Meaning(in).Get(written.First()+count-1) == f.Terms.False {
		count--
	}
	return ir.SlotRange(written.First(), count)
}

func (g *generator) callResult(call *program.Instruction) {
	_, after := g.around(call)
	if result := g.Convention().Results[0]; call.Role == program.RoleCall && len(after) > 0 && g.readBeforeWritten(after).Has(result) {
		g.insert(&after[0], "the result of "+g.PhraseOf(call)+" arrives as 0", zeroing(result))
	}
}

// callTarget sends a call to the function's next callee or, if it has no other, to its callee's neighbour.
func (g *generator) callTarget(call *program.Instruction) {
	callee := g.CalleeOf(call)
	if callee == "" || isRuntimeSupport(callee) || !g.wants(isa.Operand) {
		return
	}
	start := indexOf(g.Instructions, call)
	for i := range g.Instructions {
		if other := g.CalleeOf(&g.Instructions[(start+i)%len(g.Instructions)]); other != "" && other != callee && !isRuntimeSupport(other) {
			g.add(one(call, "Target->"+other))
			return
		}
	}
	functions := g.Object.Functions()
	if i := slices.Index(functions, g.Object.FunctionAt(call.To.PC())); i >= 0 {
		for _, neighbour := range functions[max(i-1, 0):min(i+2, len(functions))] {
			// Which function comes next from another file is up to the link.
			sameFile := neighbour.Unit() == functions[i].Unit() && neighbour.Member == functions[i].Member
			if sameFile && neighbour != functions[i] && neighbour != g.function() && g.Object.Function(neighbour.Symbol) == neighbour {
				g.add(one(call, "Target->"+neighbour.Symbol))
				return
			}
		}
	}
}

func (g *generator) returnValue(ret *program.Instruction) {
	convention := g.Convention()
	if ret.Reads.Union(ret.Writes).Overlaps(ir.SlotsOf(convention.Results...)) {
		return
	}
	size, known := g.function().ResultSize()
	result := convention.Results[0]
	switch {
	case known && size == 0:
	case known && convention.HardFloat && g.lastResultIsFloat(ret):
		typ := ir.Type(max(size/4, 1))
		if convention.NameOf(convention.FloatArguments[0], typ) != "" {
			g.insert(ret, "the function returns its result negated", negating(convention.FloatArguments[0], typ))
		}
	case known || g.writes(result):
		if !g.holdsZero(ret, result) {
			g.insert(ret, "the function returns 0", zeroing(result))
		}
		if size == 2*int(convention.Word.Bytes()) {
			g.insert(ret, "the function returns the halves of its result swapped", swapping(convention.Results))
		}
	}
}

func (f *code) writes(slot ir.Slot) bool {
	return slices.ContainsFunc(f.Instructions, func(in program.Instruction) bool { return in.Writes.Has(slot) })
}

// lastResultIsFloat reports whether the register for a floating-point result was written later than that
// for an integer, in the code that lies before a return.
func (f *code) lastResultIsFloat(ret *program.Instruction) bool {
	integer, float := f.Convention().Results[0], f.Convention().FloatArguments[0]
	for _, in := range slices.Backward(f.Instructions[:indexOf(f.Instructions, ret)]) {
		if in.Writes.Has(float) || in.Writes.Has(integer) {
			return in.Writes.Has(float)
		}
	}
	return f.writes(float)
}

// byteOrder makes a load or store big-endian. In the frame nobody else sees the bytes, so it is left alone.
func (g *generator) byteOrder(in *program.Instruction) {
	meaning, general := g.Meaning(in), g.Convention().General
	access, size := meaning.Access(), in.Loaded+in.Stored
	slot := meaning.Destination
	if in.Stored > 0 {
		slot, _ = g.Terms.SlotOf(access.Value)
	}
	isOrdinary := access.Access&ir.Aligned == 0 && in.Writes.Without(general).Empty() && !in.Conditional
	if size != 2 && size != 4 || !isOrdinary || !general.Has(slot) || g.usesFrame(in) {
		return
	}
	reverse := isa.Chore{Kind: isa.Reverse, First: slot, Access: access.Access}
	steps := []edit.Step{g.ChoreStep("append", in, reverse)}
	if in.Stored > 0 {
		if meaning.Addresses(slot) || g.holdsZero(in, slot) {
			return
		}
		steps = []edit.Step{g.ChoreStep("insert", in, reverse), steps[0]}
	}
	g.add(proposal{steps: steps, sentence: g.PhraseOf(in) + " has the wrong byte order"})
}
