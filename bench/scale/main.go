//go:build linux

// Command scale prints what ten times the functions, one function's size, the C++ instantiations or the heap cost.
// Then it checks that a campaign on over 1 MB of real code, with over 500,000 mutants, fits in 2 GiB. That
// program is GoogleTest's samples with the whole of GoogleTest, libstdc++ and glibc.
//
//	go run ./bench/scale [-only growth|large|functions|ifs|instantiations|heap] [-- FLAGS OF goldrun mutate]
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"goldrun/bench/peer"
	"goldrun/internal/fixture"
)

const (
	leastCode    = 1_000_000
	leastMutants = 500_000
	mostMemory   = 2 << 30
)

func main() {
	only := flag.String("only", "", "run one `part`: growth, large, functions, ifs, instantiations or heap")
	flag.Parse()
	if err := run(*only, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench/scale:", err)
		os.Exit(1)
	}
}

func run(only string, flags []string) error {
	chosen := slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool { return only != "growth" && !strings.Contains(w.grows, only) })
	if len(chosen) == 0 && only != "large" {
		return fmt.Errorf("there is no part %q; -help lists them", only)
	}
	goldrun, err := peer.BuildGoldrun()
	if err != nil {
		return err
	}
	defer goldrun.Close()
	if len(chosen) > 0 {
		err = printGrowth(goldrun, chosen, flags)
	}
	if err == nil && (only == "" || only == "large") {
		err = checkLarge(goldrun, flags)
	}
	return err
}

func checkLarge(goldrun *peer.Goldrun, flags []string) error {
	recipe := fixture.GoogleTestSamples()
	path, err := fixture.Compile(recipe.Name, recipe.Command...)
	if err != nil {
		return err
	}
	campaign, err := goldrun.Mutate(&peer.Subject{Program: path}, append([]string{"--function", "*", "--mutators", "default,COND,FLAG"}, flags...)...)
	if err != nil {
		return err
	}

	code := 0
	for _, function := range campaign.Functions {
		for _, instruction := range function.Instructions {
			code += len(instruction.Bytes)
		}
	}
	summary, memory := campaign.Summary, peakMemory(campaign)
	fmt.Printf("code         %d bytes in %d functions\n", code, len(campaign.Functions))
	fmt.Printf("mutants      %d, of which %d reached and %d undecided\n", summary.Mutants, summary.Scored()-summary.NotCovered, summary.Error)
	fmt.Printf("peak memory  %d MiB\n", memory>>20)
	fmt.Printf("time         %v, and %v of CPU\n", campaign.Elapsed.Round(time.Second), cpuTime(campaign).Round(time.Second))
	switch {
	case code < leastCode || summary.Mutants < leastMutants:
		return errors.New("the campaign is too small to show anything")
	case memory >= mostMemory:
		return errors.New("it took 2 GiB or more")
	}
	return nil
}
