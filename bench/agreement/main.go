// Command agreement checks goldrun's verdicts against QEMU, for covered mutants drawn by a seed
// from every class. A mutant that a patch expresses is patched in; on 32-bit ARM, any other is assembled.
//
//	go run ./bench/agreement [-arch arm|aarch64] [-only REGEXP] [-seed N] [-mutants N]
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
)

func main() {
	arch := flag.String("arch", "arm", "the programs' architecture: arm or aarch64")
	seed := flag.Uint64("seed", 1, "draws the sample")
	mutants := flag.Int("mutants", 3000, "about how many mutants to compare")
	only := regexp.MustCompile("")
	flag.TextVar(only, "only", only, "a regular expression for the names of the programs")
	flag.Parse()
	result, err := check(*arch, only, *seed, *mutants)
	if err == nil {
		result.print(os.Stdout)
		err = result.acceptable()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench/agreement:", err)
		os.Exit(1)
	}
}

func (t *tally) print(w io.Writer) {
	fmt.Fprintf(w, "%-10s %8s %9s %11s\n", "class", "patched", "assembled", "exceptions")
	for _, class := range classes {
		counts := t.byClass[class]
		fmt.Fprintf(w, "%-10s %8d %9d %11d\n", class, counts.patched, counts.assembled, counts.exceptions)
	}
	fmt.Fprintf(w, "%d mutants, %d exceptions; of the %d that both detect, %d are detected in the same way\n",
		t.compared, len(t.exceptions), t.detected, t.sameWay)
	for _, e := range t.exceptions {
		fmt.Fprintln(w, " ", e)
	}
}

func (t *tally) acceptable() error {
	for _, e := range t.exceptions {
		if e.cause == "" {
			return fmt.Errorf("no cause was found for %v", e)
		}
	}
	if 200*len(t.exceptions) >= max(t.compared, 400) {
		return fmt.Errorf("%d exceptions in %d mutants is not fewer than 1 in 200", len(t.exceptions), t.compared)
	}
	return nil
}
