// Package prove compares a function with its mutant symbolically. It proves that no test can tell them apart,
// or finds an input for which one can.
//
// Both sides run together over the IR, in terms of package term, and paths merge wherever control does.
//
// Invariants:
//   - A proof errs only towards "they may differ". Whatever it does not follow (a call, a device, the further
//     turns of a loop) both sides must provably meet alike, and both then get the same unknown outcome.
//   - A search errs only towards "no input". It drops the paths that it cannot follow.
//   - All limits count work, never time, and a Prover keeps nothing but code between questions. So an answer is
//     the same on every host and in any order.
package prove

import (
	"cmp"
	"context"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/program"
)

// Options are a Prover's.
type Options struct {
	// Effort multiplies every limit. The usual one is 1.
	Effort int
	// CaDiCaL is the path of that solver, for what the built-in one cannot decide, or "".
	CaDiCaL string
}

// A Prover is for one goroutine. It is quickest if the mutants of a function come together.
type Prover struct {
	options Options
	code    *code
}

// New returns a prover.
func New(options Options) *Prover {
	options.Effort = max(options.Effort, 1)
	return &Prover{options: options, code: newCode()}
}

// The texts of proofs.
const (
	forAllInputs  = "for all inputs and states, it gives the same result and has the same effects"
	forAllCallers = "for all that its callers can give this static function, they have the same results and effects"
)

// A Proof has a Text if the mutant is equivalent, and else a Reason.
type Proof struct {
	Text   string
	Reason Reason
}

// Reason says why there is no proof, or no input.
type Reason string

// The reasons, as report.json spells them.
const (
	Differs     Reason = "differs"
	Loop        Reason = "loop"
	Call        Reason = "call"
	Volatile    Reason = "volatile"
	Bounds      Reason = "bounds"
	Data        Reason = "data"
	Effort      Reason = "effort"
	Unsupported Reason = "unsupported"
	// Alike is only for a search: no values of the free fields tell the two apart.
	Alike Reason = "alike"
)

var sentences = map[Reason]string{
	Differs:     "it differs in some state, but no test was found that sets one up",
	Loop:        "it may differ in a loop that could not be followed to its end",
	Call:        "it may differ in a call that could not be followed",
	Volatile:    "it may differ in an access that could be volatile",
	Bounds:      "it may differ in an access that could leave its object, or in a division by zero",
	Data:        "it changes data that other code may read",
	Effort:      "the solver reached its limit",
	Unsupported: "it is in code that cannot be followed",
	Alike:       "it behaves alike for all the inputs that were laid out",
}

// Sentence words the reason for a user.
func (r Reason) Sentence() string { return sentences[r] }

// A plan says how far a comparison follows the code.
type plan struct {
	// inlines says that calls are followed, and inlinesUneven that those are which the sides do not both make.
	inlines, inlinesUneven bool
	// turns is how often a loop whose end depends on the input is followed, after its first turn.
	turns int
	// followed has functions whose sides may differ, so that every call of one must be followed.
	followed []*program.Function
	// nonzero has the arguments that no caller makes 0.
	nonzero []int
	watcher *watcher
	exposure
}

const unrolledTurns = 16

// Prove tries to show that edits change nothing that a caller or a device could see, for all arguments and all
// states. An error means that the context has ended or that CaDiCaL has failed.
func (p *Prover) Prove(ctx context.Context, edits []mutation.Edit) (Proof, error) {
	return p.prove(ctx, edits, true)
}

// ProveQuickly is the first try of Prove, which follows no call and unrolls no loop. It finds most proofs, in
// a small part of the time.
func (p *Prover) ProveQuickly(ctx context.Context, edits []mutation.Edit) (Proof, error) {
	return p.prove(ctx, edits, false)
}

func (p *Prover) prove(ctx context.Context, edits []mutation.Edit, thoroughly bool) (Proof, error) {
	p.code.trim()
	functions, reason := p.editedFunctions(edits)
	if reason != "" {
		return Proof{Reason: reason}, nil
	}
	// A call that both sides make alike may reach another copy. That one is proved in its turn.
	text := forAllInputs
	for _, f := range functions {
		reason, err := p.newTrial(ctx, edits).prove(f, plan{inlinesUneven: thoroughly}, thoroughly)
		if reason == "" && err == nil {
			continue
		}
		if !thoroughly || err != nil {
			return Proof{Reason: reason}, err
		}
		text = forAllCallers
		if proved, err := p.proveForNonzero(ctx, f, edits); err != nil {
			return Proof{Reason: reason}, err
		} else if proved {
			continue
		}
		if proved, err := p.newTrial(ctx, edits).proveByCallers(functions, f); !proved {
			return Proof{Reason: reason}, err
		}
		break
	}
	return Proof{Text: text}, nil
}

func (p *Prover) editedFunctions(edits []mutation.Edit) (functions []*function, reason Reason) {
	for i := range edits {
		edit := &edits[i]
		holder := edit.Object.FunctionAt(edit.Address)
		switch {
		case edit.Class == isa.Data && (holder == nil || !p.isPrivate(holder, edit)):
			return nil, Data
		case holder == nil || !holder.HasOneEntry() || edit.Once != 0:
			return nil, Unsupported
		}
		f := p.code.function(holder)
		if edit.Class != isa.Data && f.graph.At(edit.Address) == nil {
			return nil, Unsupported
		}
		if !slices.Contains(functions, f) {
			functions = append(functions, f)
		}
	}
	if len(functions) == 0 {
		return nil, Unsupported
	}
	return functions, ""
}

// isPrivate reports whether edited data is a constant or a table among a function's code that no other one reads.
func (p *Prover) isPrivate(holder *program.Function, edit *mutation.Edit) bool {
	graph, last := p.code.function(holder).graph, edit.Address+ir.Address(len(edit.After))-1
	if slices.ContainsFunc(graph.Switches, func(s program.Switch) bool { return s.Table.Contains(edit.Address) && s.Table.Contains(last) }) {
		return true
	}
	literal := graph.LiteralAt(edit.Address)
	// Other compilers, and assemblers, let functions share their constants.
	return literal != nil && len(edit.After) <= literal.Size && holder.KeepsOwnLiterals()
}

// A trial is comparisons that share one budget.
type trial struct {
	*Prover
	ctx    context.Context
	edits  []mutation.Edit
	budget int
}

func (p *Prover) newTrial(ctx context.Context, edits []mutation.Edit) *trial {
	return &trial{p, ctx, edits, proofConflicts * p.options.Effort}
}

// prove tries ever more thorough plans, while one could help. It returns "" for a proof.
func (t *trial) prove(f *function, plan plan, thoroughly bool) (Reason, error) {
	const workPerConflict = 16
	var first Reason
	for {
		c := t.newComparison(t.ctx, f.Object, t.edits, plan, t.budget)
		reason := c.attempt(func() { c.proveEquivalent(f) })
		t.budget = c.solver.Budget - c.work()/workPerConflict
		if first == "" && reason != escapes {
			first = reason
		}
		switch {
		case c.solver.Err != nil:
			return Effort, c.solver.Err
		case reason == "", reason == Differs:
			return reason, nil
		case t.budget <= 0:
			return cmp.Or(first, Effort), nil
		case reason == escapes:
			plan.exposure = c.exposure
		case !thoroughly:
			return first, nil
		case !plan.inlines && c.couldInline:
			plan.inlines, plan.exposure = true, exposure{}
		case plan.turns == 0 && c.couldUnroll:
			plan.inlines, plan.turns, plan.exposure = true, unrolledTurns*t.options.Effort, exposure{}
		default:
			return first, nil
		}
	}
}
