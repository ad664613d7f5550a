// Package mutator chooses the faults of the built-in sets. It asks the value graph what code computes and
// the source what was written, and has package edit make the mutants.
//
// No built-in mutant restates the original or another mutant, except that every decision has its two
// forced mutants.
package mutator

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/scope"
)

// Sets is a choice of built-in mutants.
type Sets uint16

// The sets. That of a class holds the mutants of All that are one edit of that class.
const (
	Default Sets = 1 << iota
	Branch
	ABI
	// Plugin has no mutants here: it is how a user asks for plug-ins' alone.
	Plugin
	All
	// Compiled is Default with those of its mutants that are no fault of the source.
	Compiled
	firstClass
)

// callsNeighbours has the sets that send a call to another function, which each link may choose anew.
const callsNeighbours = ^(Default | Branch | Plugin | Compiled)

// ParseSets reads a list such as "default" or "branch,OPTR", in any letter case.
func ParseSets(list string) (Sets, error) {
	var sets Sets
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		if bit := slices.Index([]string{"default", "branch", "abi", "plugin", "all", "compiled"}, strings.ToLower(name)); bit >= 0 {
			sets |= 1 << bit
		} else if class, ok := isa.ParseClass(name); ok {
			sets |= setOfClass(class)
		} else {
			return 0, fmt.Errorf("%q is no set of mutators; choose from default, all, branch, abi, compiled, plugin, OPTR, COND, FLAG, OPRD, DATA and ADDW", name)
		}
	}
	return sets, nil
}

func setOfClass(class isa.Class) Sets { return firstClass << slices.Index(isa.Classes, class) }

// Generate returns the mutants of the targets, in their order and then by address, followed by those
// of the variables that they refer to. Mutants share their slices, which callers must not change.
// It gives up once it has more than mutation.MaxMutants.
func Generate(targets []scope.Target, sets Sets) []mutation.Mutant {
	return GenerateAndShow(targets, sets, func(int, *edit.Function, Omissions) {})
}

// GenerateAndShow is Generate for a caller that needs the targets' graphs too. It shows each when it has done
// with it, on any goroutine.
func GenerateAndShow(targets []scope.Target, sets Sets, show func(target int, graph *edit.Function, omitted Omissions)) []mutation.Mutant {
	if sets == Plugin {
		return nil
	}
	results := make([][]mutation.Mutant, len(targets))
	variables := make([][]variable, len(targets))
	found := make([]gaps, len(targets))
	groups := namesakes(targets)
	var next, total atomic.Int64
	var workers sync.WaitGroup
	var bug atomic.Pointer[string]
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					report := fmt.Sprintf("%v\n%s", cause, debug.Stack())
					bug.Store(&report)
				}
			}()
			shared := edit.NewPool()
			for n := int(next.Add(1)) - 1; n < len(groups) && total.Load() <= mutation.MaxMutants; n = int(next.Add(1)) - 1 {
				var versions models
				for rank, i := range groups[n] {
					isModel := rank+1 < len(groups[n]) && sets&callsNeighbours == 0
					g, mutants := versions.generate(targets[i], sets, shared, isModel)
					if sets&(All|setOfClass(isa.Data)) != 0 {
						variables[i] = g.variables(targets[i].Includes)
					}
					results[i], found[i] = mutants, g.gaps
					show(i, g.Function, g.omitted)
					total.Add(int64(len(mutants)))
				}
			}
		})
	}
	workers.Wait()
	if report := bug.Load(); report != nil {
		panic(*report) // on the caller's goroutine, which can give it the exit code of a bug
	}
	markGaps(results, found)
	return slices.Concat(append(results, mutateVariables(slices.Concat(variables...)))...)
}
