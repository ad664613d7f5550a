// Command casestudy repeats the case study of the binary mutation paper on examples/fuel. It forces each
// if statement true and false in four ways, checks that all agree on every mutant, and prints the tables
// of docs/case-study.md.
//
//	go run ./bench/casestudy [-steps 16384,8192,4096,2048] [-figure docs/case-study.svg]
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

func main() {
	steps := flag.String("steps", "16384,8192,4096,2048", "the delta generator's steps")
	figure := flag.String("figure", "", "write the curves to this SVG `file`")
	jobs := flag.Int("jobs", runtime.NumCPU(), "mutants at a time, in every tool chain")
	alone := flag.Bool("goldrun-only", false, "skip the reference tool chains")
	flag.Parse()
	if err := run(strings.Split(*steps, ","), *figure, *jobs, *alone); err != nil {
		fmt.Fprintln(os.Stderr, "casestudy:", err)
		os.Exit(1)
	}
}

func run(steps []string, figure string, jobs int, alone bool) error {
	var sets []testSet
	for _, text := range steps {
		step, err := strconv.Atoi(text)
		if err != nil || step < 1 {
			return fmt.Errorf("-steps: %q is not a positive number", text)
		}
		sets = append(sets, deltaSet(step))
	}
	sets = append(sets, engineSet)

	scratch, err := os.MkdirTemp("", "casestudy")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	s, err := newStudy(scratch, jobs)
	if err != nil {
		return err
	}
	defer s.goldrun.Close()
	references := s.references()
	if alone {
		references = nil
	}

	var columns []*campaign
	times := map[string][]time.Duration{}
	for _, set := range sets {
		found, err := s.middleCampaign(set)
		if err != nil {
			return err
		}
		columns, times[ownChain] = append(columns, found), append(times[ownChain], found.elapsed)
		for _, reference := range references {
			fmt.Fprintf(os.Stderr, "%s: %s\n", set.name, reference.name)
			start := time.Now()
			outcomes, err := reference.run(set, found, s.mutants)
			if err != nil {
				return fmt.Errorf("%s: %w", reference.name, err)
			}
			times[reference.name] = append(times[reference.name], time.Since(start))
			if err := agree(found.outcomes, outcomes); err != nil {
				return fmt.Errorf("%s, %s: %w", set.name, reference.name, err)
			}
		}
	}
	columns = append(columns, combine("both", columns[len(columns)-2], columns[len(columns)-1]))

	printMetrics(os.Stdout, columns)
	printTimes(os.Stdout, sets, references, times)
	if len(references) > 0 {
		fmt.Printf("\nAll tool chains agree on all %d mutants in each of %d test sets.\n", len(s.mutants), len(sets))
		printTargets(sets, times[references[0].name], times[ownChain])
	}
	if figure == "" {
		return nil
	}
	return os.WriteFile(figure, drawCurves(columns), 0o644)
}

// middleCampaign returns the median of a few runs. One is too short to time well, unlike a reference's hundreds of processes.
func (s *study) middleCampaign(set testSet) (_ *campaign, err error) {
	runs := make([]*campaign, 5)
	for i := range runs {
		if runs[i], err = s.mutateBinary(armBuild, set); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(runs, func(a, b *campaign) int { return cmp.Compare(a.elapsed, b.elapsed) })
	return runs[len(runs)/2], nil
}
