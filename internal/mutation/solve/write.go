package solve

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/solve/emit"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/mutation/solve/search"
)

// Folder is where the new tests go, within the campaign's. Their names start with Stem.
const (
	Folder = "tests"
	Stem   = "solved"
)

// write returns the files, and gives each killed mutant its solution.
func (s *solver) write(tests []*test) (files []File, err error) {
	written := map[*test]*emit.Test{}
	for _, h := range s.hosts {
		own := slices.DeleteFunc(slices.Clone(tests), func(t *test) bool { return t.host != h })
		made, err := onWorkers(h, stage{count: len(own)}, func(w *search.Worker, i int) *emit.Test { return own[i].prepare(w) })
		if h.dismiss(); err != nil {
			return nil, err
		}
		for i, t := range own {
			if written[t] = made[i]; made[i] == nil {
				for _, k := range t.kills {
					k.cause = failed
				}
			}
		}
	}
	tests = slices.DeleteFunc(tests, func(t *test) bool { return written[t] == nil })
	slices.SortStableFunc(tests, func(a, b *test) int {
		dirt := map[bool]int{true: 1}
		return cmp.Or(dirt[a.Dirty]-dirt[b.Dirty], cmp.Compare(written[a].Subject.Spelling, written[b].Subject.Spelling))
	})
	byName := s.distribute(tests, written)
	if len(byName) == 0 && s.Form != emit.Vectors { // a build that expects the file still finds it
		byName[s.fileName("", 0)] = nil
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		file := &emit.File{Form: s.Form}
		for _, t := range byName[name] {
			file.Tests = append(file.Tests, written[t])
			file.Prints = file.Prints || t.host.HasFunction("printf") || t.host.forks()
		}
		text, names := file.Write(), map[string]bool{}
		for _, t := range byName[name] {
			t.conclude(written[t], name)
			names[written[t].Name] = true
		}
		files = append(files, File{name, text, len(names)})
	}
	return files, nil
}

// distribute gives a file to each function of vectors, and to each dirty test that needs a fresh start.
func (s *solver) distribute(tests []*test, written map[*test]*emit.Test) map[string][]*test {
	byName, dirty := map[string][]*test{}, map[string]int{}
	isOneFunction := !slices.ContainsFunc(tests, func(t *test) bool { return written[t].Subject.Name != written[tests[0]].Subject.Name })
	slices.SortStableFunc(tests, func(a, b *test) int { return cmp.Compare(a.part, b.part) })
	for _, t := range tests {
		function, part := "", 0
		if s.Form == emit.Vectors && !isOneFunction {
			function = "_" + script.Identifier(written[t].Subject.Spelling)
		}
		if t.Dirty && !t.host.forks() {
			part = dirty[function]
			dirty[function]++
		}
		byName[s.fileName(function, part)] = append(byName[s.fileName(function, part)], t)
	}
	return byName
}

func (s *solver) fileName(function string, part int) string {
	if part > 0 {
		function += fmt.Sprint("_", part+1)
	}
	return path.Join(Folder, Stem+function+s.Form.Extension)
}

func (k *kill) claim() emit.Claim {
	return emit.Claim{Fault: fmt.Sprintf("%s, %s: %s", k.ID, k.Place, k.Sentence), Step: k.Step, Check: k.Check, Ending: k.Ending}
}

// prepare adds what makes a test read as one: the result of a call that only a crash would tell about.
func (t *test) prepare(w *search.Worker) *emit.Test {
	written := &emit.Test{Surface: t.host.Surface, Script: t.Script, Dirty: t.Dirty}
	last := 0
	for _, k := range t.kills {
		written.Claims = append(written.Claims, k.claim())
		if k.Step <= t.Last {
			last = max(last, k.Step)
		}
	}
	for step := range t.Script {
		isAbout := func(c emit.Claim) bool { return c.Step == step }
		isChecked := func(c emit.Claim) bool { return c.Step == step && c.Ending == "" }
		if slices.ContainsFunc(written.Claims, isAbout) && !slices.ContainsFunc(written.Claims, isChecked) {
			for _, check := range w.ResultCheck(t.Script, step) {
				written.Claims = append(written.Claims, emit.Claim{Step: step, Check: check})
			}
		}
	}
	written.Subject = cmp.Or(t.host.Function(t.Script[last].Call), t.host.Function(t.Script[t.Last].Call))
	if t.host.Rows {
		written.Results, written.Outputs = w.Transcribe(t.Script)
	}
	// A test that cannot be spelled fails here, and not with all the others of its file.
	(&emit.File{Form: t.host.Form, Tests: []*emit.Test{written}}).Write()
	return written
}

func (t *test) conclude(written *emit.Test, file string) {
	for _, k := range t.kills {
		solution := k.assertion
		if k.IsKept && k.Solution.Kind == report.ByAssertion {
			solution = k.Solution
		}
		if solution == nil {
			call, what := emit.Difference(written, k.claim(), k.Instead, false)
			solution = &report.Solution{Kind: report.ByInput, Text: "after " + call + ", " + what}
			if k.Ending != "" {
				solution.Text = "in " + call + ", " + what
			}
		}
		solution.NewTest, solution.File, solution.Code = written.Name, file, t.host.Form.Snippet(written, k.claim())
		solution.Calls, _ = json.Marshal(t.Script[:k.Step+1]) // scripts are plain data
		k.solution = solution
	}
}
