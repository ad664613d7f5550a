package solve

import (
	"cmp"
	"encoding/json"
	"errors"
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
	// about has the mutant of each job, if they have one.
	about []*solving
}

// runStage returns the results in order. A job that panics has the zero result, and the others go on.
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
		err = func() (err error) {
			defer campaign.CatchBug(&err)
			results[index], err = job(seat, index)
			return err
		}()
		if bug, isBug := errors.AsType[*campaign.Bug](err); isBug {
			s.noteBug(bug, st, index)
			return nil
		}
		if err != nil || s.ctx.Err() != nil || st.name == "" {
			return err
		}
		text, err := json.Marshal(results[index])
		if err != nil {
			return err
		}
		return s.Journal.appender.Add(record{name, text})
	})
}

// noteBug tells of the first in full. The job is not in the journal, so a resumed run meets it again.
func (s *solver) noteBug(bug *campaign.Bug, st stage, index int) {
	subject := "a part of the search"
	if st.about != nil {
		subject, st.about[index].cause = st.about[index].ID, failed
	}
	s.firstBug.Do(func() { fmt.Fprintf(s.Notes, "warning: %s was given up, and solving goes on: %v\n", subject, bug) })
}

// onWorkers is runStage for jobs that run scripts on a host.
func onWorkers[T any](h *host, st stage, job func(w *search.Worker, index int) T) ([]T, error) {
	if st.name != "" {
		st.name = fmt.Sprintf("program %d: %s", h.number, st.name)
	}
	return runStage(h.solver, st, func(seat, index int) (result T, err error) {
		// A worker gets its seat back only if the job leaves it whole.
		w := h.workers[seat]
		if h.workers[seat] = nil; w == nil {
			w, err = search.NewWorker(h.Subject, h.proverOptions())
		}
		defer func() {
			if h.workers[seat] == nil && w != nil {
				w.Close()
			}
		}()
		if err != nil {
			return result, err
		}
		seed := fnv.New64a()
		fmt.Fprint(seed, st.name, index)
		w.Begin(h.ctx, seed.Sum64())
		result = job(w, index)
		h.workers[seat] = w
		return result, w.Err
	})
}
