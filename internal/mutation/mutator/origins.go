package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// origins finds what in the source an instruction comes of. The line table says where to look, the places
// of variables say what is what, and prints show whether code and expression are the same.
type origins struct {
	*printer
	includes func(address ir.Address) bool

	scope  *objfile.Scope
	bodies map[source.Position]*written.Body // by where they are declared; nil without source
	// sites has one for each instruction that is to be mutated.
	sites     map[*program.Instruction]*site
	locations map[*objfile.Name][]objfile.Location
	named     map[namedAt][]print

	assignments map[*program.Instruction][]assignment
	stores      map[*written.Expr][]*program.Instruction
	byMember    map[[2]uint64][]*written.Expr // see assignmentByMember
	// claimed has the instruction that was last found to be each expression.
	claimed   map[*written.Expr]*program.Instruction
	calls     map[*program.Instruction]*written.Expr
	constants map[*written.Body]map[uint32][]*written.Expr
}

// A site is where the line table has an instruction.
type site struct {
	source.Position
	// body is nil if the source is not at hand.
	body       *written.Body
	statements []*written.Statement
	// instance is the function, or the inlined copy of one.
	instance *objfile.Subprogram
	// window has the instruction and those near it that make its operands.
	window []*program.Instruction
}

type namedAt struct {
	*written.Expr
	*program.Instruction
}

// findSites reports whether any of the function's source is at hand.
func (f *origins) findSites() bool {
	f.sites, f.bodies = map[*program.Instruction]*site{}, map[source.Position]*written.Body{}
	if f.scope = f.Object.ScopeAt(f.function().Start); f.scope == nil {
		return false
	}
	type place struct {
		source.Position
		*objfile.Subprogram
	}
	known, hasSource := map[place]site{}, false
	for i := range f.Instructions {
		in := &f.Instructions[i]
		if !f.includes(in.Addr) {
			continue
		}
		position, _ := f.Object.Position(in.Addr)
		at := place{position, f.Object.InnermostAt(in.Addr)}
		found, isKnown := known[at]
		if !isKnown {
			found = f.findSite(at.Position, at.Subprogram)
			found.instance = at.Subprogram
			known[at] = found
		}
		f.sites[in], hasSource = &found, hasSource || found.body != nil
	}
	if hasSource {
		f.locations, f.named = map[*objfile.Name][]objfile.Location{}, map[namedAt][]print{}
		f.assignments, f.calls = map[*program.Instruction][]assignment{}, map[*program.Instruction]*written.Expr{}
		f.constants = map[*written.Body]map[uint32][]*written.Expr{}
		f.claimed = map[*written.Expr]*program.Instruction{}
		f.findCauses()
	}
	return hasSource
}

// findSite tries the other functions too, as gcc's ranges of inlined calls need not agree with its line table.
func (f *origins) findSite(at source.Position, likeliest *objfile.Subprogram) site {
	if likeliest == nil {
		return site{Position: at}
	}
	if at.Line == 0 {
		return site{body: f.bodyOf(likeliest)}
	}
	holder := likeliest
	if body := f.bodyOf(likeliest); body == nil || !body.Covers(at) {
		holder = nil
		for _, other := range f.scope.Bodies {
			declared := other.Declared()
			if declared.File == at.File && declared.Line <= at.Line && (holder == nil || declared.Line > holder.Declared().Line) {
				holder = other
			}
		}
	}
	if holder == nil || f.bodyOf(holder) == nil || !f.bodyOf(holder).Covers(at) {
		return site{Position: at}
	}
	return site{Position: at, body: f.bodyOf(holder), statements: f.bodyOf(holder).StatementsAt(at)}
}

func (f *origins) bodyOf(function *objfile.Subprogram) *written.Body {
	body, known := f.bodies[function.Declared()]
	if !known {
		if syntax := f.Object.Syntax(function, f.scope.Unit); syntax != nil {
			body = written.Read(syntax, function, f.scope, f.Object.File)
		}
		f.bodies[function.Declared()] = body
	}
	return body
}

var nowhere = &site{}

func (f *origins) siteOf(in *program.Instruction) *site {
	if found := f.sites[in]; found != nil {
		return found
	}
	return nowhere
}

// statementsOf returns those at the positions of some instructions.
func (f *origins) statementsOf(code ...*program.Instruction) (statements []*written.Statement) {
	for _, in := range code {
		statements = appendNew(statements, f.siteOf(in).statements...)
	}
	return statements
}

func appendNew[T comparable](list []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func (f *origins) isIn(in *program.Instruction, s *written.Statement) bool {
	return slices.Contains(f.siteOf(in).statements, s)
}

// statementsNear returns those that an instruction may come of though the line table does not say so: the
// neighbours of its own, or of those of the instructions beside it, and what controls them.
func (f *origins) statementsNear(in *program.Instruction, reach int) (near []*written.Statement) {
	const mostInstructions = 6
	centres := slices.Clone(f.siteOf(in).statements)
	at := indexOf(f.Instructions, in)
	for _, step := range []int{-1, 1} {
		for i := at + step; 0 <= i && i < len(f.Instructions) && max(i-at, at-i) <= mostInstructions; i += step {
			if other := f.siteOf(&f.Instructions[i]); len(other.statements) > 0 && other.Position != f.siteOf(in).Position {
				centres = appendNew(centres, other.statements[0])
				break
			}
		}
	}
	for _, centre := range centres[:min(len(centres), mostInstructions)] {
		all := centre.Body.Statements
		if near = appendNew(near, all[max(centre.Index-reach, 0):min(centre.Index+reach+1, len(all))]...); centre.Parent != nil {
			near = appendNew(near, centre.Parent)
		}
	}
	return near
}

func (f *origins) windowOf(in *program.Instruction) []*program.Instruction {
	const most = 10
	own := f.siteOf(in)
	if own.window != nil {
		return own.window
	}
	window, registers := []*program.Instruction{in}, f.Convention().Computed().Without(f.Convention().Whole(f.Convention().Stack))
	for i := 0; i < len(window); i++ {
		for slot := range window[i].Reads.Union(f.softArguments(window[i])).Intersect(registers).All() {
			if from := f.Values().In(window[i], slot).From; from != nil && len(window) < most {
				window = appendNew(window, from)
			}
		}
	}
	if own != nowhere {
		own.window = window
	}
	return window
}

func (f *origins) softArguments(in *program.Instruction) ir.SlotSet {
	if in.Role == program.RoleCall && isRuntimeSupport(f.CalleeOf(in)) {
		return in.Arguments.Intersect(ir.SlotsOf(f.Convention().Arguments[:4]...))
	}
	return ir.SlotSet{}
}

// mostPrints bounds the values that an expression is taken to have near one instruction.
const mostPrints = 6

// printsOf returns the values that an expression may have near an instruction, as far as its variables' places are known.
func (f *origins) printsOf(e *written.Expr, at *program.Instruction) []print {
	if e.IsKnown {
		return []print{constantPrint(uint32(e.Number))}
	}
	prints, known := f.named[namedAt{e, at}]
	if !known {
		prints = f.findPrints(e, at)
		prints = prints[:min(len(prints), mostPrints)]
		f.named[namedAt{e, at}] = prints
	}
	return prints
}

func (f *origins) findPrints(e *written.Expr, at *program.Instruction) (prints []print) {
	switch {
	case e.Is(source.Unary, "&"):
		return f.addressesOf(e.Parts[0], at)
	case e.Kind == source.Call:
		return f.resultsOf(e, at)
	case e.Kind == source.Step:
		for _, p := range f.printsOf(e.Parts[0], at) {
			prints = appendNew(prints, p)
			if e.IsPrefix() {
				prints = appendNew(prints, p.plus(uint32(source.Operate(e.Operator(), 0, written.Stride(e.Type), true))))
			}
		}
		return prints
	case e.Is(source.Assign, "="), e.Kind == source.Declare:
		return appendNew(slices.Clone(f.printsOf(e.Parts[1], at)), f.printsOf(e.Parts[0], at)...)
	case e.Operator() != "" || e.Kind == source.Cast:
		return f.combined(e, at)
	case e.IsLocal():
		prints = f.variable(e.Names, at, false)
	}
	for _, address := range f.addressesOf(e, at) {
		if e.Type.Is(objfile.TypeArray) {
			prints = appendNew(prints, address)
			continue
		}
		prints = appendNew(prints, converted(loadedFrom(address), e.Type))
		if values := f.storedAt(address); len(values) <= 2 {
			for _, value := range values {
				prints = appendNew(prints, converted(f.printOf(value), e.Type))
			}
		}
	}
	return prints
}

// storedAt returns the values other than constants that optimised code stores at an address.
func (f *origins) storedAt(address print) []term.Term {
	if f.stored == nil && f.optimised() {
		f.stored = map[print][]term.Term{}
		for i := range f.Instructions {
			in := &f.Instructions[i]
			if in.Stored == 0 || in.Writes.Has(f.Convention().Stack) {
				continue
			}
			for _, store := range f.Meaning(in).Stores {
				if value := f.Values().At(in, store.Value); f.Terms.Kind(value) != ir.Const {
					at := f.printOf(f.Values().At(in, store.Address))
					f.stored[at] = appendNew(f.stored[at], value)
				}
			}
		}
	}
	return f.stored[address]
}

func converted(p print, to *objfile.Type) print {
	for i := range p {
		p[i] = uint32(written.Convert(int64(p[i]), to))
	}
	return p
}

// combined works out an operation for the values of its operands.
func (f *origins) combined(e *written.Expr, at *program.Instruction) (prints []print) {
	leaves := slices.DeleteFunc(slices.Clone(e.Parts), func(part *written.Expr) bool { return part.IsKnown })
	if len(leaves) == 0 {
		return nil
	}
	for _, first := range f.printsOf(leaves[0], at) {
		seconds := []print{first}
		if len(leaves) > 1 {
			seconds = f.printsOf(leaves[1], at)
		}
		for _, second := range seconds {
			if result, ok := tried(e, leaves, []print{first, second}, written.Fault{}); ok {
				prints = appendNew(prints, result)
			}
		}
	}
	return prints
}

// tried returns what an expression gives, or assigns, where some of its parts have prints.
func tried(e *written.Expr, leaves []*written.Expr, prints []print, fault written.Fault) (result print, ok bool) {
	var numbers [mostLeaves]uint32
	trial := written.Trial{Leaves: leaves, Numbers: numbers[:len(leaves)], Fault: fault}
	for lane := range result {
		for i := range leaves {
			numbers[i] = prints[i][lane]
		}
		result[lane] = uint32(trial.Assigned(e))
	}
	return result, !trial.Failed
}

// addressesOf returns where in memory an expression may be.
func (f *origins) addressesOf(e *written.Expr, at *program.Instruction) (addresses []print) {
	var bases []print
	switch {
	case e.Kind == source.Name && e.Field != nil:
		bases = f.pointers(e.Names, at)
	case e.Kind == source.Name && len(e.Names) > 0 && e.Names[0].Type() != e.Type: // a reference
		return f.pointers(e.Names, at)
	case e.Kind == source.Name:
		return append(f.variable(e.Names, at, true), f.symbolsNamed(e)...)
	case e.Is(source.Unary, "*"):
		return f.printsOf(e.Parts[0], at)
	case e.Kind == source.Index && e.Type != nil:
		for _, base := range f.printsOf(e.Parts[0], at) {
			for _, index := range f.printsOf(e.Parts[1], at) {
				for i := range index {
					index[i] = base[i] + index[i]*uint32(e.Type.Size)
				}
				addresses = appendNew(addresses, index)
			}
		}
	case e.Field != nil && e.Parts[0].Type.Is(objfile.TypeRecord):
		bases = f.addressesOf(e.Parts[0], at)
	case e.Field != nil:
		bases = f.printsOf(e.Parts[0], at)
	}
	for _, base := range bases {
		addresses = append(addresses, base.plus(uint32(e.Field.Offset)))
	}
	return addresses
}

func (f *origins) symbolsNamed(e *written.Expr) (addresses []print) {
	if len(e.Names) > 0 && e.Names[0].Kind == objfile.NamesGlobal {
		for _, symbol := range f.Object.SymbolsSpelled(e.Op) {
			addresses = append(addresses, constantPrint(uint32(symbol.Addr)))
		}
	}
	return addresses
}

// pointers returns the values of a variable that holds an address.
func (f *origins) pointers(names []*objfile.Name, at *program.Instruction) []print {
	prints := f.variable(names, at, false)
	for _, address := range f.variable(names, at, true) {
		prints = append(prints, loadedFrom(address))
	}
	return prints
}

// variable returns the values that a variable has outside memory near an instruction, or else its addresses.
func (f *origins) variable(names []*objfile.Name, at *program.Instruction, inMemory bool) (prints []print) {
	for _, in := range f.windowOf(at) {
		prints = appendNew(prints, f.variableAt(names, in, inMemory)...)
	}
	return prints
}

func (f *origins) variableAt(names []*objfile.Name, in *program.Instruction, inMemory bool) (prints []print) {
	for _, name := range names {
		locations := f.locationsOf(name)
		for i := range locations {
			location := &locations[i]
			if location.InMemory != inMemory || in.Addr < location.Start || in.Addr > location.End {
				continue
			}
			if base, ok := f.baseOf(location, in); ok {
				prints = append(prints, base.plus(uint32(location.Offset)))
			}
		}
	}
	return prints
}

func (f *origins) locationsOf(name *objfile.Name) []objfile.Location {
	locations, known := f.locations[name]
	if !known {
		locations = name.Locations()
		f.locations[name] = locations
	}
	return locations
}

func (f *origins) baseOf(location *objfile.Location, in *program.Instruction) (print, bool) {
	switch slot, known := f.Convention().Debug[location.Register]; {
	case location.Base == objfile.FromZero:
		return print{}, true
	case location.Base == objfile.FromStack:
		return f.printOf(f.Register(f.Convention().Stack)), true
	case known:
		return f.printIn(in, slot), true
	}
	return print{}, false
}

// resultsOf returns those of the calls near an instruction that a call of the source may be.
func (f *origins) resultsOf(call *written.Expr, at *program.Instruction) (prints []print) {
	for _, in := range f.windowOf(at) {
		if in.Role != program.RoleCall || f.callOf(in) != call {
			continue
		}
		slots := f.Convention().Results
		if f.Convention().HardFloat && call.Type.Is(objfile.TypeFloat) {
			slots = f.Convention().FloatArguments
		}
		prints = append(prints, f.printOf(f.Values().Term(f.Values().Out(in, slots[0]))))
	}
	return prints
}

// breakTie chooses between two expressions that fit an instruction equally well, of which the first comes first in
// the source. Two uses of a macro's words are the same fault, and unoptimised code keeps the source's order.
func (f *origins) breakTie(first, second *written.Expr, in *program.Instruction) (takesSecond, isSettled bool) {
	isTaken := f.claimed[first] != nil && f.claimed[first] != in
	if first == nil || second == nil || first == second {
		return false, false
	}
	return isTaken, first.Place() == second.Place() || !f.optimised() && first.Statement != second.Statement
}
