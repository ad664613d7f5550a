package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"goldrun/internal/journal"
	"goldrun/internal/machine"
	"goldrun/internal/machine/boot"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/call"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/mutation/solve"
	"goldrun/internal/mutation/solve/emit"
	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/spec"
	"goldrun/internal/program"
	"goldrun/internal/terminal"
)

// SolveRequest is what 'goldrun solve' is asked for.
type SolveRequest struct {
	spec.Solving
	// Folder holds the campaign. It must still mean that in the folder where the campaign ran.
	Folder string
	// View is where the user is.
	View report.View
	// IDs are the mutants to solve, or nil for all that are undetected.
	IDs    []string
	Jobs   int
	Resume bool
}

// ErrSolvingInterrupted leaves the campaign's report as it was.
var ErrSolvingInterrupted = errors.New("interrupted; what is solved so far is kept, so go on with --resume")

// Solve settles the undetected mutants of a finished campaign, and publishes its report again. It must be
// called in the Folder of that campaign.
func (p *Past) Solve(ctx context.Context, request SolveRequest, process Process) error {
	if readsPipe(p.asked.Tests) {
		return errors.New("the campaign read its input from a pipe; give --stdin a file, or run 'goldrun mutate --solve'")
	}
	unlock, err := journal.Lock(request.Folder)
	if err != nil {
		return err
	}
	defer unlock()
	review, err := ReadReview(p.asked.Review)
	if err != nil {
		return err
	}
	r, err := begin(ctx, p.asked, review, process)
	if err != nil {
		return err
	}
	p.freezeDevices(r.tests...)
	if err := checkUnchanged(p.Report, r.tests); err != nil {
		return err
	}
	if err := r.suite.Explore(ctx); err != nil {
		return err
	}
	if err := r.suite.Choose(r.choice); err != nil && !errors.Is(err, scope.ErrNothingToMutate) {
		return err
	}
	if err := r.solve(ctx, p.Report, request); err != nil {
		return err
	}
	return publishFiles(p.Report, request.Folder, request.View, process.Results)
}

func checkUnchanged(result *report.Report, tests []*Test) error {
	for _, test := range tests {
		if !slices.ContainsFunc(result.Objects, func(object report.Object) bool { return object.SHA256 == test.Program.SHA256() }) {
			return fmt.Errorf("%s has changed since the campaign; run 'goldrun mutate --solve'", test.Program.Path)
		}
	}
	return nil
}

// solve gives the report its solutions, and writes the new tests into a folder that is locked.
func (r *run) solve(ctx context.Context, result *report.Report, request SolveRequest) (err error) {
	work := solve.Work{Effort: request.Effort, Jobs: cmp.Or(request.Jobs, runtime.GOMAXPROCS(0)), Notes: r.Notes, Rules: r.review.rules}
	if work.CaDiCaL, err = request.CaDiCaL(); err != nil {
		return err
	}
	if work.Form, err = r.formOf(result, request.Emit); err != nil {
		return err
	}
	if err := checkNewTests(request.Folder, work.Form); err != nil {
		return err
	}
	if work.Mutants, err = r.mutantsToSolve(result, request.IDs); err != nil {
		return err
	}
	if work.Programs, err = r.programsToSolve(work.Form); err != nil {
		return err
	}
	contents, err := journal.Begin(request.Folder, journal.Header{Job: journal.Solve, Facts: r.factsOfSolving(result, &work)}, request.Resume, r.Notes)
	if err != nil {
		return err
	}
	if work.Journal, err = solve.OpenJournal(contents); err != nil {
		return err
	}
	if len(contents.Records) > 0 {
		fmt.Fprintf(r.Notes, "Resuming: %s of the search done\n", terminal.Count(len(contents.Records), "step"))
	}
	files, err := solve.Run(ctx, work)
	if err = cmp.Or(err, work.Journal.Close()); errors.Is(err, context.Canceled) {
		return ErrSolvingInterrupted
	} else if err != nil {
		return err
	}
	if err := writeNewTests(result, request.Folder, files); err != nil {
		return err
	}
	result.Recount()
	result.RecountBaseline()
	return os.Remove(journal.Solve.Path(request.Folder))
}

// formOf returns the one that is asked for, or else the campaign's own.
func (r *run) formOf(result *report.Report, asked string) (*emit.Form, error) {
	if asked != "" {
		return emit.FindForm(asked)
	}
	if !slices.ContainsFunc(r.tests, func(test *Test) bool { return test.calls == nil }) {
		return emit.Vectors, nil
	}
	for _, form := range emit.Forms {
		if slices.ContainsFunc(result.Tests, func(test report.Test) bool { return test.Framework != "" && test.Framework == form.Framework }) {
			return form, nil
		}
	}
	return emit.Plain, nil
}

func (r *run) factsOfSolving(result *report.Report, work *solve.Work) journal.Facts {
	facts := journal.Facts{}
	facts.Add(journal.VersionFact, r.Version)
	facts.Add("--emit", work.Form.Name)
	facts.Add("--effort", fmt.Sprint(work.Effort))
	if work.CaDiCaL != "" {
		facts.Add("--solver", "cadical")
	}
	var campaign, mutants strings.Builder
	for _, object := range result.Objects {
		campaign.WriteString(object.SHA256)
	}
	for _, test := range result.Tests {
		fmt.Fprintln(&campaign, test.Name, test.Args, test.Instructions)
	}
	for _, mutant := range work.Mutants {
		fmt.Fprintln(&mutants, mutant.ID, mutant.Status, mutant.IsKept)
	}
	facts.Add("the campaign", journal.Digest([]byte(campaign.String())))
	facts.Add("the set of mutants", journal.Digest([]byte(mutants.String())))
	return facts
}

// mutantsToSolve returns those that are asked for, and the others that have a test from an earlier run.
func (r *run) mutantsToSolve(result *report.Report, ids []string) (mutants []solve.Mutant, err error) {
	asked := map[*report.Mutant]bool{}
	for _, id := range ids {
		mutant, err := result.Find(id)
		if err != nil {
			return nil, err
		}
		if !mutant.Undetected() && mutant.ProvedFrom == "" {
			return nil, fmt.Errorf("%s is %s, so there is nothing to solve; name a mutant that is undetected", mutant.ID, report.StatusText(mutant.Status))
		}
		asked[mutant] = true
	}
	byID := map[string][]mutation.Edit{}
	for _, target := range r.suite.Targets {
		for _, copy := range target {
			byID[copy.ID] = append(byID[copy.ID], copy.Edits...)
		}
	}
	for i := range result.Mutants {
		m := solve.Mutant{Mutant: &result.Mutants[i], IsKept: ids != nil && !asked[&result.Mutants[i]]}
		if !m.IsKept {
			m.Unsolve()
		}
		if !m.Undetected() || m.IsKept && (m.Solution == nil || m.Solution.Calls == nil) {
			continue
		}
		if m.Place = result.Place(m.Mutant, report.View{}); m.Source.Line > 0 {
			m.Place = fmt.Sprintf("%s:%d", filepath.Base(m.Source.File), m.Source.Line)
		}
		if m.Changes, err = r.editsOf(result, m.Mutant, byID); err != nil {
			return nil, err
		}
		mutants = append(mutants, m)
	}
	return mutants, nil
}

// editsOf makes a mutant from its spelling if this goldrun would not have chosen it.
func (r *run) editsOf(result *report.Report, mutant *report.Mutant, byID map[string][]mutation.Edit) (edits []mutation.Edit, err error) {
	for _, copy := range mutant.AllCopies() {
		known := byID[copy.ID]
		if len(known) == 0 || known[0].Mutator != copy.Edits[0].Mutator {
			target, err := r.suite.Rebuild(r.choice, result, mutant)
			return target.Edits(), err
		}
		edits = append(edits, known...)
	}
	return edits, nil
}

func (r *run) programsToSolve(form *emit.Form) (programs []solve.Program, err error) {
	objects, libraries, err := r.suite.Objects(r.choice)
	if err != nil {
		return nil, err
	}
	sides := scope.Sides(objects, libraries, r.choice.Scope.Sysroot)
	for _, object := range objects {
		p := solve.Program{Program: lab.Program{Objects: append([]*program.Object{object}, libraries...), Sides: sides}}
		for index, test := range r.tests {
			if test.Program != object.Origin() {
				continue
			}
			if p.Boot == nil {
				p.Boot = test.bootForScripts
			}
			if asked := test.Setup.Call; form == emit.Vectors && test.calls != nil && p.Call == nil {
				p.Call, _ = call.Parse(asked.Prototype, asked.Set, asked.Watch, int(test.Program.PointerSize()), call.SizeOfGlobal(test.Program)) // the test was planned from it
				p.SetUp = asked.SetUp
			}
			if len(test.Secrets) == 0 { // its arguments would end up in the new tests
				p.Tests = append(p.Tests, solve.Test{Index: index, Name: test.Name, Boot: test.Boot})
			}
		}
		programs = append(programs, p)
	}
	return programs, nil
}

// bootForScripts has the loader bind every function at once, and not in each run. Firmware needs its peripherals to come to main.
func (t *Test) bootForScripts() (machine.Machine, error) {
	if t.Program.BareMetal {
		return t.Boot()
	}
	config := *t.config
	config.Env = []string{"LD_BIND_NOW=1"}
	for _, setting := range t.config.Env {
		if strings.HasPrefix(setting, "LD_") {
			config.Env = append(config.Env, setting)
		}
	}
	return boot.New(&config)
}
