// Command solve measures 'goldrun solve': how many undetected mutants it settles, in what time, and whether each
// new test, compiled and run under QEMU with the mutant patched in, kills what it claims.
package main

import (
	"flag"
	"fmt"
	"log"
	"slices"
	"strings"

	"goldrun/bench/peer"
)

func main() {
	only := flag.String("subjects", "", "study only these, joined by commas")
	effort := flag.String("effort", "1", "of solving")
	flag.Parse()
	if err := run(strings.Split(*only, ","), *effort); err != nil {
		log.Fatal(err)
	}
}

func run(only []string, effort string) error {
	goldrun, err := peer.BuildGoldrun()
	if err != nil {
		return err
	}
	defer goldrun.Close()
	var total audit
	var survivors int
	var seconds float64
	for _, wanted := range subjects() {
		if only[0] != "" && !slices.Contains(only, wanted.name) {
			continue
		}
		s, err := solve(goldrun, wanted, "--effort", effort)
		if err != nil {
			return err
		}
		a, err := s.audit()
		if err != nil {
			return err
		}
		total = audit{total.patched + a.patched, total.translated + a.translated, append(total.failures, a.failures...)}
		survivors, seconds = survivors+s.print(a), seconds+s.elapsed.Seconds()
	}
	claims := total.patched + total.translated
	peer.Target("new tests that kill what they claim", fmt.Sprintf("%d of %d", claims-len(total.failures), claims), "all", total.failures == nil)
	perHundreds := seconds * 500 / float64(max(survivors, 1))
	peer.Target("time to solve 500 undetected mutants", fmt.Sprintf("%.0f s", perHundreds), "a minute, on two cores", perHundreds <= 60)
	return nil
}

// print returns the number of mutants that were undetected.
func (s *study) print(a audit) (undetected int) {
	counts := s.solved.Solved
	settled := counts.Assertions + counts.Inputs + counts.Proofs
	undetected = settled + counts.Unknown
	fmt.Printf("\n%s: %d undetected; %d assertions, %d inputs, %d proofs; %d tests; %.1f s, %.1f s of CPU\n",
		s.name, undetected, counts.Assertions, counts.Inputs, counts.Proofs, counts.Tests, s.elapsed.Seconds(), s.cpu.Seconds())
	fmt.Printf("  claims: %d patched under QEMU, %d in goldrun for want of a patch, %d wrong\n", a.patched, a.translated, len(a.failures))
	for _, failure := range a.failures {
		fmt.Println(failure)
	}
	for _, reason := range s.solved.Reasons() {
		fmt.Printf("  %4d  %s\n", reason.Count, reason.Reason)
	}
	figure := fmt.Sprintf("%d of %d (%.0f%%)", settled, undetected, 100*float64(settled)/float64(max(undetected, 1)))
	peer.Target("undetected mutants settled: "+s.name, figure, fmt.Sprint(s.least, "%"), 100*settled >= s.least*undetected)
	return undetected
}
