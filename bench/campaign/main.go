// Command campaign times whole campaigns against patch-and-run under QEMU, on the same cores, with
// the same mutants and time-out factor. It also times a campaign of one mutant, and how a campaign scales.
//
//	go run ./bench/campaign [-run REGEXP] [-sample N]
package main

import (
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"time"

	"goldrun/bench/peer"
)

type benchmark struct {
	goldrun        *peer.Goldrun
	sample, repeat int
}

func main() {
	var b benchmark
	pattern := flag.String("run", "", "time only what matches this regular expression: a workload's name, single or scaling")
	flag.IntVar(&b.sample, "sample", 30, "the most mutants of each status that stand for the peer's whole run")
	flag.IntVar(&b.repeat, "repeat", 3, "runs of each campaign; the fastest counts")
	flag.Parse()
	if err := b.run(*pattern); err != nil {
		fmt.Fprintln(os.Stderr, "bench/campaign:", err)
		os.Exit(1)
	}
}

func (b *benchmark) run(pattern string) error {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	if b.goldrun, err = peer.BuildGoldrun(); err != nil {
		return err
	}
	defer b.goldrun.Close()

	fmt.Printf("Wall seconds on %d cores\n%-18s %8s %14s %8s %7s\n", runtime.GOMAXPROCS(0), "workload", "mutants", "patch-and-run", "goldrun", "ratio")
	logSum, count, least := 0.0, 0.0, math.Inf(1)
	for _, w := range workloads() {
		if !wanted.MatchString(w.name) {
			continue
		}
		ratio, err := b.compare(w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		logSum, count, least = logSum+math.Log(ratio), count+1, min(least, ratio)
	}
	if count > 0 {
		mean := math.Exp(logSum / count)
		peer.Target("against patch-and-run: geometric mean", fmt.Sprintf("%.0f times", mean), "200 times", mean >= 200)
		peer.Target("against patch-and-run: least", fmt.Sprintf("%.0f times", least), "40 times", least >= 40)
	}
	if wanted.MatchString("single") {
		if err := b.single(); err != nil {
			return err
		}
	}
	if wanted.MatchString("scaling") {
		return b.scaling()
	}
	return nil
}

// fastest runs a campaign as often as was asked, unless it is long enough for one run to tell.
func (b *benchmark) fastest(subjects []*peer.Subject, flags ...string) (best *peer.Campaign, err error) {
	const longEnough = 5 * time.Second
	last := subjects[len(subjects)-1]
	for _, other := range subjects[:len(subjects)-1] {
		flags = append(flags, other.Program)
	}
	for run := 0; run == 0 || run < b.repeat && best.Elapsed < longEnough; run++ {
		campaign, err := b.goldrun.Mutate(last, flags...)
		if err != nil {
			return nil, err
		}
		if best == nil || campaign.Elapsed < best.Elapsed {
			best = campaign
		}
	}
	return best, nil
}

func (b *benchmark) compare(w workload) (float64, error) {
	subjects, err := w.build()
	if err != nil {
		return 0, err
	}
	var flags []string
	if w.source != "" {
		flags = []string{"--source", w.source}
	}
	ours, err := b.fastest(subjects, flags...)
	if err != nil {
		return 0, err
	}
	theirs, err := patchAndRun(subjects, ours, b.sample)
	if err != nil {
		return 0, err
	}
	ratio := theirs.Seconds() / ours.Elapsed.Seconds()
	fmt.Printf("%-18s %8d %14.1f %8.2f %7.0f\n", w.name, len(ours.Mutants), theirs.Seconds(), ours.Elapsed.Seconds(), ratio)
	return ratio, nil
}
