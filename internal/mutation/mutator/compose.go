package mutator

import (
	"cmp"

	"goldrun/internal/ir"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/program"
)

// Composer makes the mutants that a table spells out, in one object. It is for one goroutine.
type Composer struct {
	object *program.Object
	pool   *edit.Pool

	// Tables mostly list a function's mutants together, and graphs are large, so few are kept.
	recent map[*program.Function]*composed
}

type composed struct {
	*generator
	builtIn map[string]*mutation.Mutant // by id
}

const recentFunctions = 256

// NewComposer returns a composer for an object.
func NewComposer(object *program.Object) *Composer {
	return &Composer{object: object, pool: edit.NewPool(), recent: map[*program.Function]*composed{}}
}

// Compose makes one mutant of one or more steps. Steps at one address apply one after the other. If it
// is a built-in mutant, it comes with that one's sentence and decision.
func (c *Composer) Compose(steps []edit.Step) (mutation.Mutant, *edit.StepError) {
	if len(c.recent) > recentFunctions {
		clear(c.recent)
	}
	mutant, failure := edit.Build(c.object, steps, func(address ir.Address) *edit.Function {
		if found := c.at(address).generator; found != nil {
			return found.Function
		}
		return nil
	})
	if failure != nil {
		return mutant, failure
	}
	if known := c.at(steps[0].Address).find(mutant.ID); known != nil {
		mutant.ID, mutant.Sentence, mutant.Source, mutant.Diff = known.ID, known.Sentence, known.Source, known.Diff
		mutant.Decision, mutant.Entry, mutant.Equivalent = known.Decision, known.Entry, known.Equivalent
	}
	mutant.Sentence = c.pool.Text(mutant.Sentence)
	return mutant, nil
}

// at returns the function that holds address; outside any, one that is empty.
func (c *Composer) at(address ir.Address) *composed {
	f := c.object.FunctionAt(address)
	if c.recent[f] == nil {
		c.recent[f] = new(composed)
		if f != nil {
			c.recent[f].generator = newGenerator(f, c.pool)
		}
	}
	return c.recent[f]
}

// find looks among the sets that word their mutants themselves.
func (c *composed) find(id string) *mutation.Mutant {
	if c.builtIn == nil && c.generator != nil {
		c.builtIn = map[string]*mutation.Mutant{}
		mutants := c.generate(Branch|Compiled|ABI, func(ir.Address) bool { return true })
		markGaps([][]mutation.Mutant{mutants}, []gaps{c.gaps})
		for i := range mutants {
			c.builtIn[mutants[i].ID] = &mutants[i]
		}
	}
	if c.generator != nil {
		id = cmp.Or(c.keptIDs[id], id)
	}
	return c.builtIn[id]
}
