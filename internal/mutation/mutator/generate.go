package mutator

import (
	"cmp"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/program"
)

// A proposal is a mutant that a set would like. Most are dropped, as not applying or as duplicates.
type proposal struct {
	steps    []edit.Step
	sentence string            // if the set can say it better than the steps do
	source   mutation.Source   // if that is known better than the line table has it
	change   *written.Change   // the fault of the source, if the set knows it
	decision *program.Decision // the decision that it forces
	entry    ir.Address        // see mutation.Mutant
	// ifWritten is set for one that is of interest only as a sure fault of the source.
	ifWritten bool
	// isIncluded is set for a fault of chosen source, which may lie in other code that was inlined there.
	isIncluded bool
}

func one(in *program.Instruction, spelling string) proposal {
	return proposal{steps: []edit.Step{{Address: in.Addr, Mutator: spelling}}}
}

// generator collects the mutants of one function.
type generator struct {
	*conditions
	findings
	pool   *edit.Pool
	wanted func(*mutation.Mutant) bool
	seen   effects
	// classes has those that are wanted of the set that is proposing.
	classes Sets
	mutants []mutation.Mutant
	// likeSource is set while the mutants are faults of the source. If their set was asked for, and not
	// only their class, joins is set too.
	likeSource, joins bool
	proposing         Sets
}

// effect is what a mutant does, whatever its spelling. Single edits, which are most, need no text.
type effect struct {
	address ir.Address
	inst    isa.Inst
	others  string
}

// effects is a set. Instructions are slow to hash, and quick to compare.
type effects map[effectPlace][]isa.Inst

type effectPlace struct {
	address ir.Address
	others  string
}

func (s effects) has(e effect) bool {
	return slices.Contains(s[effectPlace{e.address, e.others}], e.inst)
}

func (s effects) add(e effect) {
	at := effectPlace{e.address, e.others}
	s[at] = append(s[at], e.inst)
}

func (g *generator) wants(class isa.Class) bool { return g.classes&setOfClass(class) != 0 }

func newGenerator(f *program.Function, shared *edit.Pool) *generator {
	known := &plumbing{code: &code{Function: edit.NewFunction(f, shared)}}
	return &generator{conditions: &conditions{origins: &origins{printer: &printer{plumbing: known}}}, pool: shared}
}

// generate runs the sets in a fixed order, so that of two equal proposals the better worded one stays.
func (g *generator) generate(sets Sets, includes func(address ir.Address) bool) []mutation.Mutant {
	g.includes, g.seen = includes, effects{}
	if sets&^(ABI|Plugin) != 0 {
		g.readSource()
	}
	if sets&Compiled != 0 {
		sets |= Default
	}
	proposers := []struct {
		set     Sets
		propose func()
	}{{Branch, g.proposeBranch}, {Default, g.proposeDefault}, {ABI, g.proposeABI}, {All, g.proposeAll}}
	// A class draws on every set, but only after the chosen ones: what it discards counts as seen.
	for _, chosen := range []bool{true, false} {
		g.wanted = func(m *mutation.Mutant) bool {
			return chosen || len(m.Edits) == 1 && sets&setOfClass(m.Edits[0].Class) != 0
		}
		for _, p := range proposers {
			if chosen != (sets&(p.set|All) != 0) || !chosen && sets < firstClass {
				continue
			}
			if g.classes = sets; chosen {
				g.classes = ^Sets(0)
			}
			g.proposing, g.likeSource, g.joins = p.set, p.set&(Branch|Default) != 0, chosen
			p.propose()
		}
	}
	g.conclude(sets)
	return byAddress(g.mutants)
}

// byAddress is a stable sort that moves each mutant once, into a slice with no spare capacity.
func byAddress(mutants []mutation.Mutant) []mutation.Mutant {
	order := make([]uint64, len(mutants))
	for i := range mutants {
		order[i] = uint64(mutants[i].Edits[0].Address)<<32 | uint64(i)
	}
	slices.Sort(order)
	sorted := make([]mutation.Mutant, len(mutants))
	for i, key := range order {
		sorted[i] = mutants[uint32(key)]
	}
	return sorted
}

// add keeps a proposal if it applies and is new.
func (g *generator) add(p proposal) { g.consider(p, false) }

// addIfLive is add for a proposal that is of no interest if it changes only what is dead.
func (g *generator) addIfLive(p proposal) { g.consider(p, true) }

func (g *generator) consider(p proposal, onlyIfLive bool) {
	if len(p.steps) == 0 || !p.isIncluded && !g.includes(g.Owner(p.steps[0].Address)) || g.Instrumentation()[g.Owner(p.steps[0].Address)] {
		return
	}
	mutant, failure := g.Build(p.steps)
	if failure != nil {
		return
	}
	key, changes := g.effectOf(mutant.Edits)
	if p.decision != nil {
		// Forced decisions are always run, and none is left out, so that they match the source's one for one.
		mutant.Decision, mutant.Entry, mutant.Equivalent = string(p.decision.Kind), p.decision.Entry, ""
		if p.decision.Position.Line != 0 {
			mutant.Source = mutation.Source(p.decision.Position)
		}
		if g.seen.has(key) && g.proposing == Default {
			return
		}
		key.others += mutant.ID
		plain, _ := g.effectOf(mutant.Edits)
		g.seen.add(plain)
	} else if !changes || onlyIfLive && mutant.Equivalent != "" {
		return
	}
	if g.seen.has(key) {
		return
	}
	site := g.At(mutant.Edits[0].Address)
	doesNothing := key.others == "" && key.inst == isa.Inst{}
	if doesNothing && mutant.Edits[0].Class != isa.Condition && g.At(site.End()) != nil && (site.Conditional || g.Form(site).Cond == isa.Always) {
		// However it was arrived at, leaving an instruction out is that instruction's COND mutant.
		p.steps, p.sentence = []edit.Step{g.ConditionStep(site, isa.Never)}, cmp.Or(p.sentence, mutant.Sentence)
		g.consider(p, onlyIfLive)
		return
	}
	if g.likeSource {
		p.change = g.changeOf(&mutant, &p)
	}
	if p.ifWritten && p.change == nil {
		return
	}
	// Which faults of the source are still to be made depends on those before them, wanted or not.
	if g.seen.add(key); g.likeSource || g.wanted(&mutant) {
		mutant.Sentence, mutant.Source = g.pool.Text(cmp.Or(p.sentence, mutant.Sentence)), cmp.Or(p.source, mutant.Source)
		mutant.Entry = cmp.Or(mutant.Entry, p.entry)
		g.keepAssumptions(&mutant, &p)
		if g.mutants = append(g.mutants, mutant); g.likeSource {
			g.note(p, g.wanted(&mutant))
		}
	}
}

// effectOf also reports whether the edits change anything at all.
func (f *code) effectOf(edits []mutation.Edit) (key effect, changes bool) {
	edit := &edits[0]
	if len(edits) == 1 && len(edit.Replacement) == 1 {
		in := f.At(edit.Address)
		deadFlags := edit.Class != isa.Flag && !in.LiveOut.Overlaps(ir.FlagSlots)
		key = effect{address: edit.Address, inst: f.Editor.Normal(&edit.Replacement[0], deadFlags)}
		return key, key.inst != f.Editor.Normal(&in.Inst, deadFlags)
	}
	parts := make([]string, len(edits))
	for i := range edits {
		parts[i] = isa.Hex(edits[i].Address) + edits[i].Mutator
	}
	slices.Sort(parts)
	for _, part := range parts {
		key.others += part + ";"
	}
	return key, edit.Class != isa.Data || !slices.Equal(edit.Before, edit.After)
}
