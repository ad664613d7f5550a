package main

import (
	"fmt"
	"os/exec"
	"slices"
	"time"

	"goldrun/bench/peer"
)

// single times campaigns of one mutant each against a plain run, on the controllers. A survivor that has to run
// to the end takes a further run, so the median of a seeded few counts, and the slowest is shown.
func (b *benchmark) single() error {
	const mutants, allowance = 9, 30 * time.Millisecond
	for _, w := range workloads() {
		if w.name != "controller-delta" && w.name != "charger-O0" {
			continue
		}
		subjects, err := w.build()
		if err != nil {
			return err
		}
		plain, err := b.plainRun(subjects[0])
		if err != nil {
			return err
		}
		table, err := b.shuffledTable(subjects[0].Program)
		if err != nil {
			return err
		}
		var times []time.Duration
		for _, rows := range table.mutants[:mutants] {
			path, err := table.write(rows)
			if err != nil {
				return err
			}
			campaign, err := b.fastest(subjects, "--table", path)
			if err != nil {
				return err
			}
			times = append(times, campaign.Elapsed)
		}
		slices.Sort(times)
		median, target := times[mutants/2], plain*3/2+allowance
		peer.Target("a campaign of one mutant: "+w.name, fmt.Sprintf("%d ms, the slowest %d", median.Milliseconds(), times[mutants-1].Milliseconds()),
			fmt.Sprintf("1.5 x %d + 30 = %d ms", plain.Milliseconds(), target.Milliseconds()), median <= target)
	}
	return nil
}

// plainRun returns the median time of `goldrun run`, with its output dropped.
func (b *benchmark) plainRun(subject *peer.Subject) (time.Duration, error) {
	times := make([]time.Duration, 5)
	for i := range times {
		start := time.Now()
		if err := exec.Command(b.goldrun.Path, append([]string{"run", subject.Program, "--"}, subject.Args...)...).Run(); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}
