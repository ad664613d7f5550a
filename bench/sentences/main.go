// Command sentences checks what reports say of the source, on libraries that are not ours. It applies
// each sampled diff, builds the library again, runs its tests under QEMU and compares the verdicts.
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
	libraries := flag.String("libraries", "stb_sprintf,stb_c_lexer,stb_rect_pack", "those of Debian's libstb-dev that have a driver in testdata")
	names := flag.String("compilers", "clang,gcc", "those to build with")
	levels := flag.String("levels", "-O0,-Os,-O2,-O3,-O2 -flto", "the compilers' flags")
	size := flag.Int("sample", 60, "diffs to check in each build; 0 only counts")
	seed := flag.Uint64("seed", 1, "of the sample")
	flag.Parse()
	if err := run(strings.Split(*libraries, ","), strings.Split(*names, ","), strings.Split(*levels, ","), *size, *seed); err != nil {
		log.Fatal(err)
	}
}

func run(libraries, names, levels []string, size int, seed uint64) error {
	goldrun, err := peer.BuildGoldrun()
	if err != nil {
		return err
	}
	defer goldrun.Close()
	var total figures
	var spreads []string
	fmt.Println("| Library | Build | Mutants | With a diff | Same verdict | Varies by build | Repeats | Score |\n|---|---|--:|--:|--:|--:|--:|--:|")
	for _, name := range libraries {
		l, err := newLibrary(goldrun, name)
		if err != nil {
			return err
		}
		var scores []float64
		for _, compiler := range names {
			if compilers[compiler] == "" {
				return fmt.Errorf("%q is no compiler here; choose from clang and gcc", compiler)
			}
			for _, level := range levels {
				f, err := l.study(compilers[compiler]+" "+level, size, seed)
				if err != nil {
					return fmt.Errorf("%s, %s %s: %w", name, compiler, level, err)
				}
				fmt.Printf("| %s | %s %s | %v |\n", name, compiler, level, f)
				if level != "-O0" {
					total.add(f)
				}
				if !strings.Contains(level, "-flto") {
					scores = append(scores, percent(f.detected, f.mutants))
				}
			}
		}
		if scores != nil {
			spreads = append(spreads, fmt.Sprintf("%s %.1f", name, slices.Max(scores)-slices.Min(scores)))
		}
	}
	fmt.Printf("| all | optimised | %v |\n", total)
	fmt.Println("\nPoints between the highest and the lowest score, without -flto:", strings.Join(spreads, ", "))
	return nil
}

// figures are counts of mutants. varying are those that disagree, but agree with the source as their own compiler builds it.
type figures struct{ mutants, withDiff, checked, agreed, varying, survivors, repeats, detected int }

func (f *figures) add(other figures) {
	*f = figures{
		f.mutants + other.mutants, f.withDiff + other.withDiff, f.checked + other.checked, f.agreed + other.agreed,
		f.varying + other.varying, f.survivors + other.survivors, f.repeats + other.repeats, f.detected + other.detected,
	}
}

func (f figures) String() string {
	share := func(part, whole int) string { return fmt.Sprintf("%.1f%%", percent(part, whole)) }
	return fmt.Sprintf("%d | %s | %d of %d | %d | %s | %s", f.mutants, share(f.withDiff, f.mutants), f.agreed, f.checked, f.varying,
		share(f.repeats, f.survivors), share(f.detected, f.mutants))
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
