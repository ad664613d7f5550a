package program

import (
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/objfile"
)

// This file says what a function and its callers may rely on in each other.

// LiveAtReturn returns the registers that the convention lets the function's caller read.
func (g *Graph) LiveAtReturn() ir.SlotSet {
	f, convention := *g.Function, g.Convention()
	if f.isFromGCC() { // whose copies of a function return the same, or nothing
		f.Name = f.SourceName()
	}
	live := f.liveAtReturn()
	size, known := f.ResultSize()
	if known && size > 0 && live != ir.EverySlot {
		floats := ir.SlotsOf(convention.FloatArguments...)
		switch isOneFloat := size <= int(convention.FloatType.Bytes()) && (size+3)/4 <= len(convention.FloatArguments); {
		case !f.Object.ResultIsFloatAt(f.Start):
			live = live.Without(floats)
		case isOneFloat && g.returnsInFloats():
			live = live.Without(convention.Whole(convention.Results...)).Without(floats).Union(ir.SlotsOf(convention.FloatArguments[:(size+3)/4]...))
		case isOneFloat && convention.Word == ir.I32:
			live = live.Without(ir.SlotsOf(convention.FloatArguments[(size+3)/4:]...))
		}
	}
	return live
}

// returnsInFloats errs towards no. A variadic function, or one with an attribute, may use the general registers.
func (g *Graph) returnsInFloats() bool {
	convention, sets := g.Convention(), false
	for i := 0; i < len(g.Instructions) && convention.HardFloat; i++ {
		in := &g.Instructions[i]
		if in.Reads.Overlaps(convention.Float) && in.Writes.Has(convention.Results[0]) {
			return false
		}
		sets = sets || in.Writes.Has(convention.FloatArguments[0])
	}
	return sets
}

// Untouched returns the scratch registers that the function seems to leave alone. gcc lets callers rely on that.
func (g *Graph) Untouched() ir.SlotSet { return g.untouched() }

// MayKeep returns the registers that may hold the same after a call as before.
func (g *Graph) MayKeep(call *Instruction) ir.SlotSet {
	if !call.Direct {
		return g.Convention().Saved
	}
	return g.Function.Object.callee(call.To.PC(), calleeDepth).keeps
}

// FollowsConvention is false for a routine that works on its caller's registers, and for the middle of a function.
func (o *Object) FollowsConvention(target ir.Address) bool { return !o.followsNoConvention(target) }

// ContinuesAt reports whether a jump to another function goes on with the same call, in the middle of that one.
func (o *Object) ContinuesAt(target ir.Address) bool {
	return o.followsNoConvention(target) && !o.isMillicode(target)
}

// IsMillicode reports whether the function is rather a part of its callers.
func (f *Function) IsMillicode() bool { return f.Object.isMillicode(f.Start) }

// HasOneEntry reports whether the function's code runs only by calls of its start.
func (f *Function) HasOneEntry() bool {
	position, _ := f.Source()
	isAssembly := slices.ContainsFunc([]string{".s", ".S", ".asm"}, func(suffix string) bool { return strings.HasSuffix(position.File, suffix) })
	return !f.shared && !isAssembly && f.Object.FollowsConvention(f.Start)
}

// KeepsSignature reports whether the code takes the parameters that the source gives it. LLVM changes those of
// a static function, and leaves its name.
func (f *Function) KeepsSignature() bool {
	return f.SourceName() == f.Name && (!f.Local || !f.Optimised() || f.isFromGCC())
}

// KeepsOwnLiterals reports whether no other function reads the constants among its code.
func (f *Function) KeepsOwnLiterals() bool {
	return f.isFromGCC() || strings.Contains(f.producer(), "clang")
}

func (f *Function) isFromGCC() bool {
	return strings.HasPrefix(f.producer(), "GNU C") || strings.HasPrefix(f.producer(), "GNU GIMPLE")
}

func (f *Function) producer() string {
	if body := f.Object.InnermostAt(f.Start); body != nil {
		return body.Home().Producer()
	}
	return ""
}

// FrameLoads returns where the function loads from its frame, by distance from the first stack pointer.
func (v *Values) FrameLoads() (offsets []int64) {
	for i := range v.Instructions {
		for _, access := range v.frameAccesses(&v.Instructions[i]) {
			if !access.stores {
				offsets = append(offsets, int64(access.offset))
			}
		}
	}
	return offsets
}

// SeemsOnlyCalled reports whether the function is static, and neither the data nor the words of the source take its
// address. A macro still may, which shows in the Constants of a function of its unit.
func (f *Function) SeemsOnlyCalled() bool {
	o := f.Object
	declared, hasSource := f.Source()
	if !hasSource || !f.Local || len(f.Aliases) > 0 || f.Symbol != f.Name || !o.IsStaticAt(f.Start) || o.HoldsPointer(f.Entry().Address) {
		return false
	}
	// The linker may have dropped a caller that a new test would bring back.
	if slices.ContainsFunc(o.Dropped(), func(dropped objfile.Frame) bool {
		return dropped.Declared.File == declared.File || dropped.Declared.File == f.Unit()
	}) {
		return false
	}
	for _, file := range []string{declared.File, f.Unit()} {
		words := o.Words(file)
		for i := range words {
			if words[i].Text == f.SourceName() && !words.Is(i+1, "(") {
				return false
			}
		}
		if len(words) == 0 {
			return false
		}
	}
	return true
}

// Constants returns the numbers that the function puts in registers, addresses included.
func (g *Graph) Constants() (numbers []uint64) {
	v := g.Values()
	for i := range g.Instructions {
		in := &g.Instructions[i]
		if result := g.Meaning(in).Result; result != 0 && !in.Calls() {
			if number, fixed := g.Function.Object.Fixed(g.Terms, v.At(in, result)); fixed {
				numbers = append(numbers, uint64(number))
			}
		}
	}
	return numbers
}
