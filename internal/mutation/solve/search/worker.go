// Package search looks for scripts that tell a mutant from the original, by running many.
//
// Exploring keeps, for each goal of the probes, the script that came nearest, and varies those. A hunt does the
// same among the scripts that reach one mutant, and runs each both ways. All of it is done in jobs whose result
// depends only on their arguments: a job has its own random numbers, and is limited by work and never by time.
package search

import (
	"context"
	"errors"
	"math/rand/v2"

	"goldrun/internal/mutation/prove"
	"goldrun/internal/mutation/solve/lab"
)

// Worker does jobs on one subject. It is for one goroutine.
type Worker struct {
	*lab.Subject
	// Err is set if a job has failed, as only an outside solver can.
	Err error

	prover *prove.Prover
	// gauge runs the original, and mutated the mutant in hand. strict runs either, to check each access.
	gauge           *lab.Gauge
	mutated, strict *lab.Bench
	mutant          int
	// strictHas is what strict has injected.
	strictHas int
	// compared is the start of the last script that was judged, in which nothing showed.
	compared Entry

	ctx    context.Context
	random *rand.Rand
	// ownWork is what varying scripts has cost.
	ownWork uint64
	// longRuns is what the trials have cost that repeat a call many more times.
	longRuns uint64
}

// NewWorker starts its machines. The caller must call Close, also after an error.
func NewWorker(subject *lab.Subject, options prove.Options) (*Worker, error) {
	w := &Worker{Subject: subject, prover: prove.New(options)}
	var failures [3]error
	w.gauge, failures[0] = subject.NewGauge()
	w.mutated, failures[1] = subject.NewBench()
	w.strict, failures[2] = subject.NewStrictBench()
	return w, errors.Join(failures[:]...)
}

// Close frees the machines.
func (w *Worker) Close() {
	if w.gauge != nil {
		w.gauge.Close()
	}
	for _, bench := range []*lab.Bench{w.mutated, w.strict} {
		if bench != nil {
			bench.Close()
		}
	}
}

// Begin starts a job, which owes nothing to the earlier ones. It ends soon once ctx does, with a result that is of no use.
func (w *Worker) Begin(ctx context.Context, seed uint64) {
	const unknown = lab.Original - 1
	w.ctx, w.random = ctx, rand.New(rand.NewPCG(seed, 0))
	w.gauge.SetBest(nil)
	w.gauge.Work, w.mutated.Work, w.strict.Work, w.ownWork, w.longRuns = 0, 0, 0, 0, 0
	w.strictHas, w.compared = unknown, Entry{}
	w.setPatience(lab.LongestCall)
}

// Work returns what the job has cost so far.
func (w *Worker) Work() uint64 { return w.gauge.Work + w.mutated.Work + w.strict.Work + w.ownWork }

func (w *Worker) within(limit uint64) bool { return w.Work() < limit && w.ctx.Err() == nil }

// Bench returns one that runs the original.
func (w *Worker) Bench() *lab.Bench { return w.gauge.Bench }

// Take makes a mutant the one in hand.
func (w *Worker) Take(mutant int) {
	w.mutant, w.compared = mutant, Entry{}
	w.mutated.Inject(mutant)
	w.gauge.Passed(mutant)
}

func (w *Worker) setPatience(instructions uint64) {
	w.gauge.Patience, w.mutated.Patience = instructions, instructions
}

func (w *Worker) strictly(mutant int) *lab.Bench {
	if w.strictHas != mutant {
		w.strictHas = mutant
		w.strict.Inject(mutant)
	}
	return w.strict
}

func (w *Worker) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func pick[T any](w *Worker, items []T) T { return items[w.random.IntN(len(items))] }
