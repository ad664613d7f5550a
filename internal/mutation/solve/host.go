package solve

import (
	"fmt"
	"slices"

	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/mutation/solve/search"
	"goldrun/internal/terminal"
)

// The limits at an effort of 1, in the lab's units of work. One is roughly a nanosecond.
const (
	// workPerMutant is what the search has in all. What one mutant does not need goes to the others.
	workPerMutant = 140e6
	leastMutants  = 100
	// mostPerMutant bounds the share of one, where scripts cost little.
	mostPerMutant = 450e6

	workOfAssertion = 10e6
	workOfShrinking = 50e6
	workOfSharing   = 20e6

	// A round of exploring is so many jobs, whatever the number of cores.
	jobsInRound = 16
	workOfJob   = 12e6
)

// host is a program in which scripts are run.
type host struct {
	*solver
	*lab.Subject
	number     int
	tests      []Test
	recordings []*lab.Recording
	workers    []*search.Worker

	// cases are the mutants that are solved here.
	cases  []*solving
	corpus *search.Corpus
	// left is the work that the search may still do.
	left uint64
}

func (s *solver) scaled(work uint64) uint64 { return work * uint64(s.Effort) }

func (h *host) dismiss() {
	for seat, w := range h.workers {
		if w != nil {
			w.Close()
			h.workers[seat] = nil
		}
	}
}

func (h *host) open() []*solving {
	return slices.DeleteFunc(slices.Clone(h.cases), func(c *solving) bool { return !c.isOpen() })
}

// share takes a part of the work that is left, for so many mutants, and returns that of each.
func (h *host) share(percent uint64, mutants int) uint64 {
	return min(h.left*percent/100/uint64(max(mutants, 1)), h.mostOfOne()*percent/100)
}

// mostOfOne is more where scripts are dear.
func (h *host) mostOfOne() uint64 { return h.scaled(max(mostPerMutant, 80*h.corpus.Heft())) }

func (h *host) spend(work uint64) { h.left -= min(work, h.left) }

// cutLosses gives up much of the work that is left if a pass has killed few of the mutants that it hunted.
func (h *host) cutLosses(hunted int, fruitful uint64) {
	// It keeps a percentage, and as much as some jobs need: of a few mutants, a yield says little.
	const least, leastJobs = 20, 1200
	open := len(h.open())
	h.left = min(h.left, h.mostOfOne()*uint64(open))
	if yield := uint64(100 * (hunted - open) / max(hunted, 1)); yield < fruitful {
		kept := h.left / 100 * max(100*yield*yield/(fruitful*fruitful), least)
		h.left = max(kept, min(h.left, h.scaled(leastJobs*h.corpus.Heft())))
	}
}

var passes = []struct {
	// exploring and hunting are percentages of the work that is left, and fruitful of the mutants that are hunted.
	exploring, hunting, fruitful uint64
	// trials ends a hunt sooner where a script costs little.
	trials int
	// pokes lets a test write to the fields of the code's own objects, and asks brings in the solver.
	pokes, asks bool
}{
	{exploring: 20, hunting: 10, trials: 1200},
	{exploring: 20, hunting: 25, trials: 4000, fruitful: 35},
	{exploring: 20, hunting: 50, trials: 10_000, fruitful: 15, pokes: true, asks: true},
	{exploring: 15, hunting: 100, trials: 20_000, pokes: true},
}

// search alternates between exploring for all the open mutants and hunting each. earlier are scripts of other hosts.
func (h *host) search(earlier []script.Script) error {
	h.corpus = search.NewCorpus(h.Subject)
	if h.left = h.scaled(workPerMutant) * uint64(len(h.open())); earlier == nil {
		h.left = max(h.left, h.scaled(workPerMutant)*leastMutants)
	}
	if err := h.followLeads(); err != nil || len(h.open()) == 0 || len(h.Public) == 0 {
		return err
	}
	seeds := earlier
	for _, other := range h.hosts {
		for _, recording := range other.recordings {
			seeds = append(seeds, h.corpus.Learn(recording.Script)...)
		}
	}
	for pass, plan := range passes {
		h.corpus.Pokes = plan.pokes
		sifted := h.corpus.Size()
		if err := h.sow(pass, seeds); err != nil {
			return err
		}
		if err := h.explore(pass, plan.exploring); err != nil {
			return err
		}
		var err error
		hunted := len(h.open())
		if seeds, err = h.hunt(pass, sifted, plan.hunting); err != nil {
			return err
		}
		h.cutLosses(hunted, plan.fruitful)
		if err := h.prove(fmt.Sprintf("proofs %d in program %d", pass, h.number), h.cases, pass == 0); err != nil || len(h.open()) == 0 {
			return err
		}
	}
	return nil
}

// followLeads tries the calls that have shown an assertion to be lacking, or that an earlier run has found.
func (h *host) followLeads() error {
	kills, err := onWorkers(h, stage{name: "leads", count: len(h.cases), about: h.cases}, func(w *search.Worker, i int) (kill script.Script) {
		c := h.cases[i]
		for _, lead := range append(slices.Clip(c.leads), c.earlierCalls()) {
			if kill == nil && h.corpus.Admits(lead) {
				w.Take(c.index)
				kill = w.Proves(lead)
			}
		}
		return kill
	})
	for i, c := range h.cases {
		c.kill = kills[i]
	}
	return err
}

// sown is what became of some seeds.
type sown struct {
	Nearer []*search.Entry `json:"nearer"`
	Others []*search.Entry `json:"others"`
	Work   uint64          `json:"work"`
}

func (h *host) sow(pass int, seeds []script.Script) error {
	const seedsInJob = 32
	seeds = slices.DeleteFunc(slices.Clone(seeds), func(s script.Script) bool { return !h.corpus.Admits(s) })
	parts := slices.Collect(slices.Chunk(seeds, seedsInJob))
	results, err := onWorkers(h, stage{name: fmt.Sprint("seeds ", pass), count: len(parts)}, func(w *search.Worker, i int) (result sown) {
		result.Nearer, result.Others = w.Sow(h.corpus, parts[i])
		result.Work = w.Work()
		return result
	})
	if err != nil {
		return err
	}
	return h.adopt(results)
}

// adopt adds to the corpus what jobs have found.
func (h *host) adopt(results []sown) error {
	var nearer, others []*search.Entry
	for _, result := range results {
		nearer, others = append(nearer, result.Nearer...), append(others, result.Others...)
		h.spend(result.Work)
	}
	taken := h.corpus.Add(nearer)
	h.corpus.Keep(others)
	taken = append(taken, others...)
	costs, err := onWorkers(h, stage{count: len(taken)}, func(w *search.Worker, i int) uint64 {
		w.Measure(taken[i])
		return w.Work()
	})
	for _, cost := range costs {
		h.spend(cost)
	}
	return err
}

// explore goes on until its part of the work is done, or rounds have stopped bringing anything.
func (h *host) explore(pass int, percent uint64) error {
	var wanted []int
	for _, c := range h.open() {
		wanted = append(wanted, c.index)
	}
	work := h.share(percent, len(wanted)) * uint64(len(wanted))
	job := min(h.corpus.Heft(), workOfJob)
	rounds, floor := int(work/(jobsInRound*job))+1, h.left-work
	progress := terminal.NewProgress(h.Notes, "exploring", rounds)
	defer progress.Done()
	for round, fruitful := 0, 0; round < rounds && (round == 0 || h.left > floor) && round-fruitful <= max(fruitful/2, pass+1); round++ {
		h.corpus.Aim(wanted)
		reached := h.corpus.Reached
		results, err := onWorkers(h, stage{name: fmt.Sprintf("pass %d, round %d", pass, round), count: jobsInRound}, func(w *search.Worker, _ int) sown {
			found := w.Explore(h.corpus, min(job, work/jobsInRound))
			return sown{Nearer: found, Work: w.Work()}
		})
		if err == nil {
			err = h.adopt(results)
		}
		if err != nil {
			return err
		}
		if progress.Add(1); h.corpus.Reached > reached {
			fruitful = round
		}
	}
	progress.Add(rounds)
	h.corpus.Aim(wanted)
	return nil
}

// hunted is what became of a hunt.
type hunted struct {
	Kill  script.Script `json:"kill,omitempty"`
	Trail search.Trail  `json:"trail"`
	// Leads are the scripts that came furthest.
	Leads []script.Script `json:"leads,omitempty"`
	Work  uint64          `json:"work"`
}

// hunt returns the script that has taken each mutant furthest. sifted is how many of the corpus's entries the last hunt had.
func (h *host) hunt(pass, sifted int, percent uint64) (best []script.Script, err error) {
	cases := h.open()
	reached := slices.DeleteFunc(slices.Clone(cases), func(c *solving) bool { return len(h.corpus.Reaching(c.index, 0)) == 0 })
	work := h.share(percent, len(reached))
	progress := terminal.NewProgress(h.Notes, "mutants", len(cases))
	defer progress.Done()
	results, err := onWorkers(h, stage{fmt.Sprint("hunt ", pass), len(cases), progress, cases}, func(w *search.Worker, i int) hunted {
		c := cases[i]
		hunt := w.NewHunt(h.corpus, c.index)
		hunt.Sift(sifted, work/4)
		for _, lead := range c.leads {
			if hunt.Kill == nil && h.corpus.Admits(lead) {
				hunt.Follow(lead)
			}
		}
		trials := passes[pass].trials * h.Effort
		hunt.Chase(work/8, trials/4)
		for range pass + 1 {
			hunt.Narrow(work / 6)
		}
		if passes[pass].asks {
			hunt.Ask()
		}
		hunt.Chase(work-min(w.Work(), work*2/3), trials)
		return hunted{hunt.Kill, hunt.Trail, hunt.Leads(), w.Work()}
	})
	for i, c := range cases {
		c.kill, c.trail, c.leads = results[i].Kill, max(c.trail, results[i].Trail), results[i].Leads
		if h.spend(results[i].Work); c.kill != nil {
			best = append(best, c.kill)
		} else if len(c.leads) > 0 {
			best = append(best, c.leads[len(c.leads)-1])
		}
	}
	return best, err
}
