package solve

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"goldrun/internal/journal"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/solve/search"
	"goldrun/internal/terminal"
)

// Journal keeps the result of each job under its name.
type Journal struct {
	contents *journal.Contents
	appender *journal.Appender
	earlier  map[string]json.RawMessage
}

type record struct {
	Job    string          `json:"job"`
	Result json.RawMessage `json:"result"`
}

// OpenJournal goes on with one. The caller must call Close.
func OpenJournal(contents *journal.Contents) (j *Journal, err error) {
	j = &Journal{contents: contents, earlier: map[string]json.RawMessage{}}
	for _, text := range contents.Records {
		var r record
		if err := contents.Decode(text, &r); err != nil {
			return nil, err
		}
		j.earlier[r.Job] = r.Result
	}
	j.appender, err = contents.Append()
	return j, err
}

// Close writes what is left.
func (j *Journal) Close() error { return j.appender.Close() }

// parallel shares tasks among the seats.
func (s *solver) parallel(count int, task func(seat, index int) error) error {
	var next atomic.Int64
	group, failed := errgroup.WithContext(s.ctx)
	for seat := range min(s.Jobs, count) {
		group.Go(func() (err error) {
			defer campaign.CatchBug(&err)
			for index := int(next.Add(1)) - 1; index < count && err == nil && failed.Err() == nil; index = int(next.Add(1)) - 1 {
				err = task(seat, index)
			}
			return err
		})
	}
	return cmp.Or(group.Wait(), s.ctx.Err())
}

// stage is jobs that may run at once. With a name, their results are kept in the journal.
type stage struct {
	name     string
	count    int
	progress *terminal.Progress
}

// runStage returns the results in order.
func runStage[T any](s *solver, st stage, job func(seat, index int) (T, error)) ([]T, error) {
	results := make([]T, st.count)
	return results, s.parallel(st.count, func(seat, index int) (err error) {
		if st.progress != nil {
			defer st.progress.Add(1)
		}
		name := fmt.Sprint(st.name, " ", index)
		if text, isDone := s.Journal.earlier[name]; isDone {
			return s.Journal.contents.Decode(text, &results[index])
		}
		if results[index], err = job(seat, index); err != nil || s.ctx.Err() != nil || st.name == "" {
			return err
		}
		text, err := json.Marshal(results[index])
		if err != nil {
			return err
		}
		return s.Journal.appender.Add(record{name, text})
	})
}

// onWorkers is runStage for jobs that run scripts on a host.
func onWorkers[T any](h *host, st stage, job func(w *search.Worker, index int) T) ([]T, error) {
	if st.name != "" {
		st.name = fmt.Sprintf("program %d: %s", h.number, st.name)
	}
	return runStage(h.solver, st, func(seat, index int) (result T, err error) {
		if h.workers[seat] == nil {
			if h.workers[seat], err = search.NewWorker(h.Subject, h.proverOptions()); err != nil {
				return result, err
			}
		}
		seed := fnv.New64a()
		fmt.Fprint(seed, st.name, index)
		h.workers[seat].Begin(h.ctx, seed.Sum64())
		result = job(h.workers[seat], index)
		return result, h.workers[seat].Err
	})
}
