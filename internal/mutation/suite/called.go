package suite

import (
	"slices"

	"github.com/kballard/go-shellquote"

	"goldrun/internal/ir"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/program"
)

// keepCalled drops the code that has nothing to do with the functions under test, if every test
// calls a function directly. Otherwise the rest of a program would count against the score.
func (s *Suite) keepCalled(selection *scope.Selection) {
	if slices.ContainsFunc(s.Tests, func(test *campaign.Test) bool { return test.Called == nil }) {
		return
	}
	reachable := map[*program.Function]bool{}
	for _, object := range s.programs {
		var pending []ir.Address
		for _, golden := range s.Goldens {
			if golden.Test.Program == object.Origin() {
				pending = slices.Concat(pending, golden.Test.Called, golden.Entered(object.Origin()))
			}
		}
		markReachable(object, pending, reachable)
	}

	dropped := report.LeftOut{What: "code that the called function cannot reach"}
	selection.Targets = slices.DeleteFunc(selection.Targets, func(target scope.Target) bool {
		if !reachable[target.Function] {
			if dropped.Functions++; dropped.Functions == 1 {
				dropped.Remedy = "--function " + shellquote.Join(target.Name)
			}
			dropped.Examples = append(dropped.Examples, target.Name)[:min(dropped.Functions, 3)]
		}
		return !reachable[target.Function]
	})
	if dropped.Functions > 0 {
		s.leftOut = append(s.leftOut, dropped)
	}
}

// markReachable follows direct calls and jumps from some addresses, but never into main, which does not run.
func markReachable(object *program.Object, pending []ir.Address, reachable map[*program.Function]bool) {
	for len(pending) > 0 {
		function := object.FunctionAt(pending[len(pending)-1] &^ 1)
		if pending = pending[:len(pending)-1]; function == nil || reachable[function] || function.Symbol == "main" {
			continue
		}
		reachable[function] = true
		graph := function.Flow()
		for i := range graph.Instructions {
			in := &graph.Instructions[i]
			if target := in.To.PC(); in.Direct && !function.Contains(target) {
				pending = append(pending, target)
			}
		}
	}
}
