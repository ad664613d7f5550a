package prove

import (
	"context"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation"
	"goldrun/internal/program"
)

// C is full of checks for null pointers that no caller passes. This file finds the arguments of a static function
// that are never 0, through any number of callers and through recursion.

// An argument is one of a function's registers for them, by its index.
type argument struct {
	function *program.Function
	index    int
}

// passing is what a caller passes to a callee.
type passing struct {
	caller, callee *program.Function
}

// passed is what is known of one argument at all such calls.
type passed struct {
	mayBeZero bool
	// handedOn has the caller's own arguments that it may be, and that it is not 0 unless they are.
	handedOn []int
}

// mostWatched is how many of the first arguments are looked at, and mostAsked how far the question may spread.
const mostWatched, mostAsked = 4, 24

// proveForNonzero compares a function's sides for the arguments that its callers can give, if that is not all.
func (p *Prover) proveForNonzero(ctx context.Context, f *function, edits []mutation.Edit) (proved bool, err error) {
	nonzero, err := p.nonzeroArguments(ctx, f)
	if len(nonzero) == 0 {
		return false, err
	}
	reason, err := p.newTrial(ctx, edits).prove(f, plan{nonzero: nonzero}, false)
	return reason == "" && err == nil, err
}

// nonzeroArguments returns the indexes of those that are never 0.
func (p *Prover) nonzeroArguments(ctx context.Context, f *function) (indexes []int, err error) {
	if !f.seemsOnlyCalled() || len(f.graph.Instructions) == 0 {
		return nil, nil
	}
	for index, slot := range f.graph.Convention().Arguments[:mostWatched] {
		if !f.graph.At(f.Start).LiveIn.Has(slot) {
			continue
		}
		never, err := p.isNeverZero(ctx, argument{f.Function, index})
		if err != nil {
			return nil, err
		} else if never {
			indexes = append(indexes, index)
		}
	}
	return indexes, nil
}

// isNeverZero holds if every way by which a value gets there starts with one that is not 0.
func (p *Prover) isNeverZero(ctx context.Context, first argument) (bool, error) {
	asked := []argument{first}
	for i := 0; i < len(asked); i++ {
		callers, known := p.code.callersOf(p.code.function(asked[i].function))
		if !known || len(asked) > mostAsked {
			return false, nil
		}
		for _, caller := range callers {
			all, err := p.watch(ctx, passing{caller, asked[i].function})
			if err != nil || all[asked[i].index].mayBeZero {
				return false, err
			}
			for _, index := range all[asked[i].index].handedOn {
				if next := (argument{caller, index}); !slices.Contains(asked, next) {
					asked = append(asked, next)
				}
			}
		}
	}
	return true, nil
}

// A watcher notes what the calls of one function are given.
type watcher struct {
	callee *program.Function
	// given has the caller's own arguments.
	given  [mostWatched]term.Term
	passed [mostWatched]passed
}

// watch runs a caller as it was built.
func (p *Prover) watch(ctx context.Context, key passing) ([mostWatched]passed, error) {
	if all, known := p.code.passed[key]; known {
		return all, nil
	}
	w := &watcher{callee: key.callee}
	reason, err := p.newTrial(ctx, nil).prove(p.code.function(key.caller), plan{watcher: w}, false)
	if err != nil {
		return w.passed, err
	}
	for i := range w.passed {
		w.passed[i].mayBeZero = w.passed[i].mayBeZero || reason != "" || !key.caller.HasOneEntry()
	}
	p.code.passed[key] = w.passed
	return w.passed, nil
}

func (w *watcher) enter(c *comparison, s *state) {
	for i := range w.given {
		w.given[i] = s.slots[c.convention.Arguments[i]]
	}
}

func (w *watcher) noteCall(c *comparison, k *call) {
	s := k.states[original]
	if target, _ := c.Constant(k.targets[original]); s == nil || !w.callee.Contains(ir.Address(target)&^1) {
		return
	}
	for i := range w.passed {
		value, passed := c.register(s, c.convention.Arguments[i]), &w.passed[i]
		_, inFrame := c.offsetOf(value)
		switch own := slices.Index(w.given[:], value); {
		case passed.mayBeZero, inFrame, c.isImpossible(s.path, c.equals(value, 0)):
		case own >= 0:
			passed.handedOn = append(passed.handedOn, own)
		default:
			passed.mayBeZero = true
		}
	}
}
