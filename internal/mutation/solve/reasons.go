package solve

import (
	"slices"

	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/mutation/solve/search"
)

// The causes that report.json has for a mutant without a test.
const (
	transient  = "transient"
	noStart    = "no_start"
	noEntry    = "no_entry"
	unreached  = "unreached"
	same       = "same"
	outOfRange = "out_of_range"
	leak       = "leak"
	unreliable = "unreliable"
	private    = "private"
	failed     = "internal_error"
)

var causeSentences = map[string]string{
	transient:  "the fault strikes only once, at a moment that no new test has",
	noStart:    "no program that holds it comes to a function main, where a new test would start",
	noEntry:    "no function that a test can call leads to it, as far as the debug information tells",
	unreached:  "no calls were found that reach it",
	same:       "all calls that were tried give the same",
	outOfRange: "it was found to differ only for a value that its enum or bool does not have",
	leak:       "it changes only how many blocks stay on the heap",
	unreliable: "it differs only by going outside an object or reading unset memory",
	private:    "it changes private state, and no calls were found that show that",
	failed:     "goldrun met an error of its own on it; please report that",
}

var causesOfTrails = map[search.Trail]string{
	search.Unreached: unreached, search.Reached: same, search.Diverted: same,
	search.OutOfRange: outOfRange, search.Leaked: leak, search.Unreliable: unreliable, search.Infected: private,
}

// conclude writes into the report what has become of the mutant.
func (c *solving) conclude() {
	switch {
	case c.proof != "":
		c.ProvedFrom, c.Status, c.Detail = c.Status, mutation.Equivalent, c.proof
	case c.solution != nil:
		c.Solution = c.solution
	case c.assertion != nil:
		c.Solution = c.assertion
	case c.IsKept && c.Solution.Kind != report.ByInput:
		c.Solution.NewTest, c.Solution.File, c.Solution.Code, c.Solution.Calls = "", "", "", nil
	default:
		cause := c.findCause()
		c.Solution = &report.Solution{Kind: report.Unsettled, Cause: cause, Obstacle: string(c.obstacle), Reason: causeSentences[cause]}
		if c.obstacle != "" && cause != outOfRange {
			c.Solution.Reason += "; " + c.obstacle.Sentence()
		}
	}
}

func (c *solving) findCause() string {
	switch {
	case c.cause != "":
		return c.cause
	case c.host == nil:
		return noStart
	case c.trail == search.Unreached && !slices.ContainsFunc(c.host.Public, func(f *script.Function) bool { return c.host.MayLead(f, c.index) }):
		return noEntry
	}
	return causesOfTrails[c.trail]
}
