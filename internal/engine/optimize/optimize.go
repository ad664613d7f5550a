// Package optimize makes IR blocks cheaper to run, in one sweep forwards and one backwards.
//
// An optimised block leaves the same State and memory as the original wherever it can be left,
// provided that its accesses are direct. So it is for a back end, never for the stepper.
package optimize

import "goldrun/internal/ir"

// Passes is a set of optimisations.
type Passes uint16

// The passes.
const (
	// ForwardSlots replaces a Get with the value that the slot is known to hold.
	ForwardSlots Passes = 1 << iota
	// FoldConstants computes what is constant, and applies identities such as x+0 = x.
	FoldConstants
	// FoldLoads builds in what Optimizer.Constant can read.
	FoldLoads
	// FuseFlags replaces a Condition with a Compare of the values that set the flags.
	FuseFlags
	// ShareValues reuses a value that has just been computed.
	ShareValues
	// DeadSets drops a Set that is overwritten before anything can see it.
	DeadSets
	// DeadFlags does the same for the flags.
	DeadFlags
	// DeadCode drops what has no effect and no user.
	DeadCode

	AllPasses Passes = 1<<iota - 1
)

// Optimizer holds the settings, and storage that it reuses from block to block.
type Optimizer struct {
	// Off is the passes that are switched off.
	Off Passes
	// Constant, if set, reads memory that cannot change while the block exists.
	Constant func(address, size ir.Address) (uint64, bool)

	block   *ir.Block
	ops     []ir.Op    // the output so far
	stored  []bool     // for each of those, whether a slot has been set to it
	renamed []ir.Value // for each input, the output that stands for it
	facts
	recent [recentValues]ir.Value // by hash
	// lastEndIf hides the values before it from ShareValues; flagsSince is the last write of a flag.
	lastEndIf, flagsSince ir.Value
	used                  []bool
}

func (o *Optimizer) on(pass Passes) bool { return o.Off&pass == 0 }

// Run rewrites a block in place.
func (o *Optimizer) Run(block *ir.Block) {
	o.block, o.ops, o.stored = block, o.ops[:0], o.stored[:0]
	o.renamed = resize(o.renamed, len(block.Ops))
	o.lastEndIf = 0
	o.forgetAll()
	o.rewrite(0, len(block.Ops))
	block.Ops, o.ops = o.ops, block.Ops
	o.prune()
}

// resize returns a slice of zeros, in the given storage if that is large enough.
func resize[T any](storage []T, length int) []T {
	if cap(storage) < length {
		return make([]T, length, 2*length)
	}
	clear(storage[:length])
	return storage[:length]
}

// rewrite copies and improves a range of the input. It reports whether that ends in an exit.
func (o *Optimizer) rewrite(from, to int) (exits bool) {
	for index := from; index < to; index++ {
		op := &o.block.Ops[index]
		if op.Kind == ir.Nop {
			continue
		}
		for i, arg := range &op.Args {
			if arg != ir.None {
				op.Args[i] = o.renamed[arg]
			}
		}
		switch {
		case op.Kind == ir.If:
			if o.conditional(op.Args[0], index+1, int(op.Imm)) {
				return true
			}
			index = int(op.Imm)
		case op.Kind.IsExit():
			if address, ok := o.constantOf(op.Args[0]); ok && op.Kind == ir.JumpIndirect && address>>ir.AddressBits == 0 && o.on(FoldConstants) {
				*op = ir.Op{Kind: ir.Jump, Args: noArgs, Imm: address}
			}
			o.emit(op)
			return true
		default:
			o.renamed[index] = o.operation(op)
		}
	}
	return false
}

func (o *Optimizer) operation(op *ir.Op) ir.Value {
	switch {
	case op.Kind.IsPure():
		return o.pure(op)
	case op.Kind == ir.Get:
		return o.get(op)
	case op.Kind == ir.Set:
		o.set(op)
		return ir.None
	case op.Kind.WritesFlags():
		o.writeFlags(op)
		return ir.None
	case op.Kind == ir.Condition:
		return o.condition(ir.Cond(op.Imm))
	case op.Kind == ir.Load:
		return o.load(op)
	case op.Kind == ir.Call:
		switch helper := o.block.Helpers[op.Imm]; helper.Effect {
		case ir.OnAnything:
			o.forgetAll()
		case ir.OnStatus:
			o.forgetSlots(helper.Status, ir.I32)
		}
	}
	return o.emit(op)
}

// conditional rewrites an If, and reports whether it turns out always to exit.
func (o *Optimizer) conditional(test ir.Value, from, to int) (exits bool) {
	if truth, ok := o.constantOf(test); ok && o.on(FoldConstants) {
		return truth != 0 && o.rewrite(from, to)
	}
	before := o.facts
	o.written = ir.SlotSet{}
	start := o.emit(&ir.Op{Kind: ir.If, Args: [3]ir.Value{test, ir.None, ir.None}})
	leaves := o.rewrite(from, to)
	end := o.emit(&ir.Op{Kind: ir.EndIf, Args: noArgs})
	o.ops[start].Imm, o.lastEndIf = uint64(end), end

	written, flagSources := o.written, o.flagSources
	o.facts = before
	if !leaves {
		o.join(written, flagSources)
	}
	return false
}

func (o *Optimizer) load(op *ir.Op) ir.Value {
	access := ir.Access(op.Imm)
	address, ok := o.constantOf(op.Args[0])
	if ok && o.on(FoldLoads) && o.Constant != nil && !access.Misaligned(ir.Address(address)) {
		if raw, ok := o.Constant(ir.Address(address), access.Size()); ok {
			return o.constant(op.Type, access.Extend(raw))
		}
	}
	return o.emit(op)
}

var noArgs = [3]ir.Value{ir.None, ir.None, ir.None}

func (o *Optimizer) emit(op *ir.Op) ir.Value {
	o.ops, o.stored = append(o.ops, ir.Op{}), append(o.stored, false)
	// Field by field: copying a struct just after writing its fields stalls the host.
	added := &o.ops[len(o.ops)-1]
	added.Kind, added.Type, added.Imm = op.Kind, op.Type, op.Imm
	added.Args[0], added.Args[1], added.Args[2] = op.Args[0], op.Args[1], op.Args[2]
	return ir.Value(len(o.ops) - 1)
}
