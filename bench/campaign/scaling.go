package main

import (
	"fmt"

	"goldrun/bench/peer"
)

// scaling times the controller with more workers, more mutants and a longer golden run.
func (b *benchmark) scaling() error {
	w := workloads()[0]
	long, err := w.build()
	if err != nil {
		return err
	}
	table, err := b.shuffledTable(long[0].Program)
	if err != nil {
		return err
	}
	tenth, err := table.write(table.mutants[:len(table.mutants)/10]...)
	if err != nil {
		return err
	}
	// Steps of 7282 give 9^4 cases, and steps of 4096 give 16^4: ten times as many.
	short := []*peer.Subject{{Program: long[0].Program, Args: []string{"7282"}}}
	runs := []struct {
		subjects []*peer.Subject
		flags    []string
	}{{long, []string{"--jobs", "1"}}, {long, []string{"--jobs", "2"}}, {long, []string{"--jobs", "2", "--table", tenth}}, {short, []string{"--jobs", "2"}}}
	var campaigns []*peer.Campaign
	var memory int64
	for _, run := range runs {
		campaign, err := b.fastest(run.subjects, run.flags...)
		if err != nil {
			return err
		}
		campaigns, memory = append(campaigns, campaign), max(memory, peakMemory(campaign.State))
	}

	one, two, fewer, shorter := campaigns[0], campaigns[1], campaigns[2], campaigns[3]
	ratio := func(a, b *peer.Campaign) float64 { return a.Elapsed.Seconds() / b.Elapsed.Seconds() }
	fmt.Printf("\n%s\ntwo workers against one: %.2f times faster (target: 1.8)\n", w.name, ratio(one, two))
	fmt.Printf("%.1f times the mutants: %.1f times the time (target: 11)\n", float64(len(two.Mutants))/float64(len(fewer.Mutants)), ratio(two, fewer))
	fmt.Printf("a golden run %.1f times longer: %.1f times the time (target: 11)\n",
		float64(two.Tests[0].Instructions)/float64(shorter.Tests[0].Instructions), ratio(two, shorter))
	fmt.Printf("most memory: %d MiB (target: 1024)\n", memory>>20)
	return nil
}
