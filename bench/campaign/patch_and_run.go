package main

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"goldrun/bench/peer"
	"goldrun/internal/ir"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
	"goldrun/internal/objfile"
)

// timePerStatus ends a sample early, once every core has had a mutant of it.
const timePerStatus = 2 * time.Second

// patchAndRun estimates the peer's wall time for all of a campaign's mutants. A time-out costs it ten times
// what a survivor does, so each status has a sample of its own.
func patchAndRun(subjects []*peer.Subject, ours *peer.Campaign, sampleSize int) (time.Duration, error) {
	suite, err := recordSuite(subjects)
	if err != nil {
		return 0, err
	}
	counts := map[mutation.Status]int{}
	for i := range ours.Mutants {
		counts[ours.Mutants[i].Status]++
	}
	var total time.Duration
	for status, count := range counts {
		mean, err := suite.meanTime(ours.Sample(1, sampleSize, func(m *report.Mutant) bool { return m.Status == status && peer.Patchable(m) }))
		if err != nil {
			return 0, err
		}
		total += mean * time.Duration(count)
	}
	return total / time.Duration(runtime.GOMAXPROCS(0)), nil
}

// suite is programs that link the same mutated code.
type suite struct {
	subjects []*peer.Subject
	files    []*objfile.File
}

func recordSuite(subjects []*peer.Subject) (*suite, error) {
	s := &suite{subjects: subjects}
	for _, subject := range subjects {
		file, err := objfile.Open(subject.Program)
		if err != nil {
			return nil, err
		}
		if err := subject.Record(); err != nil {
			return nil, err
		}
		s.files = append(s.files, file)
	}
	return s, nil
}

// meanTime is that of a mutant, while all cores are busy with others.
func (s *suite) meanTime(sample []*report.Mutant) (time.Duration, error) {
	var group errgroup.Group
	var spent, judged atomic.Int64
	cores, deadline := runtime.GOMAXPROCS(0), time.Now().Add(timePerStatus)
	group.SetLimit(cores)
	for i, mutant := range sample {
		group.Go(func() error {
			start := time.Now()
			if i >= cores && start.After(deadline) {
				return nil
			}
			err := s.judge(mutant)
			spent.Add(int64(time.Since(start)))
			judged.Add(1)
			return err
		})
	}
	err := group.Wait()
	return time.Duration(spent.Load() / max(judged.Load(), 1)), err
}

// judge runs the programs in turn, until one detects the mutant.
func (s *suite) judge(mutant *report.Mutant) error {
	for i, subject := range s.subjects {
		moved, err := s.moveTo(s.files[i], mutant)
		if err != nil {
			return err
		}
		if verdict, err := subject.Judge(subject.Patched(moved)); err != nil || verdict.Status.Detected() {
			return err
		}
	}
	return nil
}

// moveTo gives a mutant's edits the offsets at which another program has the same symbols.
func (s *suite) moveTo(file *objfile.File, mutant *report.Mutant) (*report.Mutant, error) {
	home := s.files[slices.IndexFunc(s.files, func(f *objfile.File) bool { return f.Name == mutant.Edits[0].Object })]
	if home == file {
		return mutant, nil
	}
	moved := &report.Mutant{Edits: slices.Clone(mutant.Edits)}
	for i := range moved.Edits {
		edit := &moved.Edits[i]
		there, _ := home.SymbolAt(ir.Address(edit.Address))
		here, ok := file.Symbol(there.Name)
		if !ok {
			return nil, fmt.Errorf("%s lacks the symbol of mutant %s", file.Name, mutant.ID)
		}
		edit.FileOffset += here.Addr - there.Addr
	}
	return moved, nil
}
