package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"goldrun/bench/peer"
)

// A metric lists, for each thing that it counts in a function, the first case to achieve it, or 0.
// An empty name stands for all functions.
type metric struct {
	name   string
	firsts func(c *campaign, function string) []int
}

var metrics = []metric{
	{"Instruction coverage", func(c *campaign, function string) []int {
		if function == "" {
			return slices.Concat(slices.Collect(maps.Values(c.reached))...)
		}
		return c.reached[function]
	}},
	{"Mutation coverage", ofMutants(func(o outcome) int { return o.reached })},
	{"Mutants killed", ofMutants(func(o outcome) int { return o.killed })},
}

func ofMutants(first func(outcome) int) func(*campaign, string) []int {
	return func(c *campaign, function string) (firsts []int) {
		for m, result := range c.outcomes {
			if function == "" || c.matched[m].Function == function {
				firsts = append(firsts, first(result))
			}
		}
		return firsts
	}
}

func achieved(firsts []int) []int {
	return slices.DeleteFunc(slices.Sorted(slices.Values(firsts)), func(first int) bool { return first == 0 })
}

func printRow(w io.Writer, cells ...string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }

func printHeading(w io.Writer, cells ...string) {
	printRow(w, cells...)
	fmt.Fprintf(w, "|---%s|\n", strings.Repeat("|--:", len(cells)-1))
}

// printMetrics prints Table VI. Each cell has instructions reached, mutants reached and mutants killed.
func printMetrics(w io.Writer, columns []*campaign) {
	heading, cases := []string{"Function", "Instructions, mutants"}, []string{"Test cases", ""}
	for _, c := range columns {
		heading, cases = append(heading, c.name), append(cases, fmt.Sprint(c.cases))
	}
	printHeading(w, heading...)
	printRow(w, cases...)
	for _, function := range append(slices.Clone(columns[0].order), "") {
		row := []string{"`" + function + "`", fmt.Sprint(len(metrics[0].firsts(columns[0], function)), ", ", len(metrics[1].firsts(columns[0], function)))}
		if function == "" {
			row[0] = "**All**"
		}
		for _, c := range columns {
			var counts []string
			for _, m := range metrics {
				counts = append(counts, fmt.Sprint(len(achieved(m.firsts(c, function)))))
			}
			row = append(row, strings.Join(counts, " / "))
		}
		printRow(w, row...)
	}
	for _, m := range metrics {
		row := []string{"**" + m.name + "**", ""}
		for _, c := range columns {
			firsts := m.firsts(c, "")
			row = append(row, fmt.Sprintf("%.1f%%", 100*float64(len(achieved(firsts)))/float64(len(firsts))))
		}
		printRow(w, row...)
	}
	fmt.Fprintln(w)
	for _, kind := range slices.Sorted(maps.Keys(columns[0].others)) {
		fmt.Fprintf(w, "Counted apart: %d mutants of decisions of the kind %q.\n", columns[0].others[kind], kind)
	}
}

func printTimes(w io.Writer, sets []testSet, references []reference, times map[string][]time.Duration) {
	heading := []string{"Seconds (times goldrun's)"}
	for _, set := range sets {
		heading = append(heading, set.name)
	}
	fmt.Fprintln(w)
	printHeading(w, heading...)
	for _, chain := range append([]reference{{name: ownChain}}, references...) {
		row := []string{chain.name}
		for i, elapsed := range times[chain.name] {
			row = append(row, fmt.Sprintf("%.2f (%.1f)", elapsed.Seconds(), elapsed.Seconds()/times[ownChain][i].Seconds()))
		}
		printRow(w, row...)
	}
}

func printTargets(sets []testSet, rebuilt, own []time.Duration) {
	for i, set := range sets {
		ratio := rebuilt[i].Seconds() / own[i].Seconds()
		peer.Target("branch mutants against host rebuilds: "+set.name, fmt.Sprintf("%.1f times", ratio), "20 times", ratio >= 20)
	}
}
