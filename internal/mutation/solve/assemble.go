package solve

import (
	"cmp"
	"fmt"
	"slices"

	"goldrun/internal/mutation/solve/emit"
	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/mutation/solve/search"
	"goldrun/internal/terminal"
)

// test is a script that is ready to be written, with the mutants that it has been seen to kill.
type test struct {
	draft
	host  *host
	kills []kill
	// part is the file that it goes in, among those of its kind.
	part int
}

type kill struct {
	search.Kill
	*solving
}

// draft is a shrunk script, with the steps that tidy up after it.
type draft struct {
	Script script.Script `json:"script"`
	// Last is the step that it was made for.
	Last  int       `json:"last"`
	Dirty bool      `json:"dirty"`
	Reach lab.Reach `json:"reach"`
	Cost  uint64    `json:"cost"`
}

// shared says which of a wave's drafts kills a mutant, if one does.
type shared struct {
	Draft int          `json:"draft"`
	Kill  *search.Kill `json:"kill"`
}

// assemble makes few tests of many scripts. Each wave shrinks the scripts of some mutants, and sees which of the
// others those kill too.
func (h *host) assemble() (tests []*test, err error) {
	pending := slices.DeleteFunc(slices.Clone(h.cases), func(c *solving) bool { return c.kill == nil })
	progress := terminal.NewProgress(h.Notes, "tests", len(pending))
	defer progress.Done()
	for wave := 0; len(pending) > 0; wave++ {
		leaders := pickLeaders(pending)
		drafts, err := onWorkers(h, stage{name: fmt.Sprint("shrink ", wave), count: len(leaders), about: leaders}, func(w *search.Worker, i int) (d draft) {
			w.Take(leaders[i].index)
			shrunk := w.Shrink(leaders[i].kill, h.scaled(workOfShrinking))
			if shrunk == nil {
				return d
			}
			tidied, isClean := w.Tidy(shrunk)
			d = draft{Script: tidied, Last: len(shrunk) - 1, Dirty: !isClean}
			d.Reach, d.Cost = w.Reach(tidied)
			return d
		})
		if err != nil {
			return nil, err
		}
		shares, err := onWorkers(h, stage{name: fmt.Sprint("share ", wave), count: len(pending), about: pending}, func(w *search.Worker, i int) shared {
			return h.findKiller(w, pending[i], drafts, slices.Index(leaders, pending[i]))
		})
		if err != nil {
			return nil, err
		}
		made := make([]*test, len(drafts))
		var rest []*solving
		for i, c := range pending {
			if share := shares[i]; share.Kill != nil {
				made[share.Draft] = cmp.Or(made[share.Draft], &test{draft: drafts[share.Draft], host: h})
				made[share.Draft].kills = append(made[share.Draft].kills, kill{*share.Kill, c})
			} else if slices.Contains(leaders, c) {
				c.trail = search.Unreliable
			} else {
				rest = append(rest, c)
			}
		}
		progress.Add(len(pending) - len(rest))
		tests, pending = append(tests, slices.DeleteFunc(made, func(t *test) bool { return t == nil })...), rest
	}
	if h.forks() {
		return tests, nil
	}
	return h.chain(tests)
}

// pickLeaders takes mutants from lines that are far apart, since neighbours mostly die by one test.
func pickLeaders(pending []*solving) (leaders []*solving) {
	const most, nearby = 48, 4
	for _, c := range pending {
		isNear := func(other *solving) bool {
			return other.FunctionIndex == c.FunctionIndex && max(other.Source.Line-c.Source.Line, c.Source.Line-other.Source.Line) < nearby
		}
		if len(leaders) < most && !slices.ContainsFunc(leaders, isNear) {
			leaders = append(leaders, c)
		}
	}
	return leaders
}

// findKiller tries the clean and cheap drafts first. own, if not negative, was made for the mutant.
func (h *host) findKiller(w *search.Worker, c *solving, drafts []draft, own int) shared {
	var order []int
	for i, d := range drafts {
		if d.Script != nil && (h.Reaches(d.Reach, c.index) || i == own) {
			order = append(order, i)
		}
	}
	dirt := map[bool]int{true: 1}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(dirt[drafts[a].Dirty]-dirt[drafts[b].Dirty], cmp.Compare(drafts[a].Cost, drafts[b].Cost))
	})
	if len(order) > 0 {
		w.Take(c.index)
	}
	for _, i := range order {
		if w.Work() > h.scaled(workOfSharing) && i != own {
			continue
		}
		if kill, ok := w.Kills(drafts[i].Script); ok {
			return shared{i, &kill}
		}
	}
	return shared{}
}

// forks reports whether a test that changes the state can have a process of its own.
func (h *host) forks() bool {
	return h.Form != emit.Vectors && !h.BareMetal() && h.HasFunction("exit")
}

// chain puts the dirty tests one after another, as far as each still kills its mutants in the state that the
// others leave. One that does not starts another program.
func (h *host) chain(tests []*test) ([]*test, error) {
	const longestChain, triedChains = 40 << 20, 3
	var chains []*test
	clean := slices.DeleteFunc(slices.Clone(tests), func(t *test) bool { return t.Dirty })
	for number, t := range tests {
		if !t.Dirty {
			continue
		}
		open := slices.DeleteFunc(slices.Clone(chains), func(chain *test) bool { return chain.Cost+t.Cost > longestChain })
		open = open[:min(len(open), triedChains)]
		joined := func(chain *test) script.Script { return slices.Concat(chain.Script, t.Script).Renumbered() }
		kills, err := onWorkers(h, stage{name: fmt.Sprint("chain ", number), count: len(open)}, func(w *search.Worker, i int) []search.Kill {
			return killsAll(w, joined(open[i]), t, h.corpus)
		})
		if err != nil {
			return nil, err
		}
		index := slices.IndexFunc(kills, func(kills []search.Kill) bool { return kills != nil })
		if index < 0 {
			t.part, chains = len(chains), append(chains, t)
			continue
		}
		chain := open[index]
		chain.Script, chain.Cost = joined(chain), chain.Cost+t.Cost
		for i, k := range t.kills {
			chain.kills = append(chain.kills, kill{kills[index][i], k.solving})
		}
	}
	return append(clean, chains...), nil
}

// killsAll returns nil unless a script kills every mutant of a test.
func killsAll(w *search.Worker, s script.Script, t *test, corpus *search.Corpus) (kills []search.Kill) {
	if !corpus.Admits(s) || !w.IsSound(s) {
		return nil
	}
	for _, k := range t.kills {
		w.Take(k.index)
		kill, ok := w.Kills(s)
		if !ok {
			return nil
		}
		kills = append(kills, kill)
	}
	return kills
}
