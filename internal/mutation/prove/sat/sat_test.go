package sat_test

import (
	"bytes"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"goldrun/internal/mutation/prove/sat"
)

// randomClauses are at the ratio where about half of all such sets can be satisfied.
func randomClauses(random *rand.Rand, variables int) (*sat.Solver, [][]sat.Literal) {
	solver, clauses := &sat.Solver{}, make([][]sat.Literal, variables*426/100)
	for range variables {
		solver.Variable(random.IntN(2) == 0)
	}
	for i := range clauses {
		for range 3 {
			clauses[i] = append(clauses[i], sat.Literal(random.IntN(2*variables)))
		}
		solver.Add(clauses[i]...)
	}
	return solver, clauses
}

func checkSolution(t *testing.T, solver *sat.Solver, clauses [][]sat.Literal) {
	for _, clause := range clauses {
		if !slices.ContainsFunc(clause, solver.Holds) {
			t.Fatalf("the solution breaks %v", clause)
		}
	}
}

func TestAnswersAreThoseOfZ3(t *testing.T) {
	random, counts := rand.New(rand.NewPCG(1, 2)), map[sat.Answer]int{}
	for range 25 {
		solver, clauses := randomClauses(random, 20+random.IntN(170))
		for _, assumptions := range [][]sat.Literal{{2, 5}, nil} {
			z3 := exec.Command("z3", "-dimacs", "-in")
			z3.Stdin = bytes.NewReader(solver.DIMACS(assumptions...))
			said, err := z3.Output()
			if err != nil {
				t.Fatal(err)
			}
			answer := solver.Solve(1_000_000, assumptions...)
			if !strings.HasPrefix(strings.ToLower(string(said)), "s "+answer.String()) {
				t.Fatalf("the answer is %v, and z3 says %.20s", answer, said)
			}
			if counts[answer]++; answer == sat.Satisfiable {
				checkSolution(t, solver, append(clauses, slices.Collect(slices.Chunk(assumptions, 1))...))
			}
		}
	}
	if counts[sat.Satisfiable] < 5 || counts[sat.Unsatisfiable] < 5 {
		t.Errorf("the questions are one-sided: %v", counts)
	}
}

// pigeons says that one more of them than there are holes each have a hole to themselves.
func pigeons(holes int) *sat.Solver {
	solver, nests := &sat.Solver{}, make([][]sat.Literal, holes+1)
	for i := range nests {
		for hole := range holes {
			nests[i] = append(nests[i], solver.Variable(false))
			for _, earlier := range nests[:i] {
				solver.Add(earlier[hole].Not(), nests[i][hole].Not())
			}
		}
		solver.Add(nests[i]...)
	}
	return solver
}

func TestTheLimitIsOfConflicts(t *testing.T) {
	first, second := pigeons(7), pigeons(7)
	if answer := first.Solve(200); answer != sat.Undecided || first.Conflicts() > 201 {
		t.Errorf("%v after %d conflicts", answer, first.Conflicts())
	}
	second.Solve(200)
	for _, solver := range []*sat.Solver{first, second} {
		if answer := solver.Solve(1_000_000); answer != sat.Unsatisfiable {
			t.Errorf("the answer is %v", answer)
		}
	}
	if first.Conflicts() != second.Conflicts() {
		t.Errorf("one search took %d conflicts, and its twin %d", first.Conflicts(), second.Conflicts())
	}
}

func TestCaDiCaLAnswersAlike(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		solver, clauses := randomClauses(random, 60)
		want := solver.Solve(1_000_000, 7)
		answer, err := solver.SolveWithCaDiCaL(t.Context(), "cadical", 1_000_000, 7)
		if err != nil || answer != want {
			t.Fatalf("CaDiCaL says %v, not %v: %v", answer, want, err)
		}
		if answer == sat.Satisfiable {
			checkSolution(t, solver, append(clauses, []sat.Literal{7}))
		}
	}
	if answer, err := pigeons(11).SolveWithCaDiCaL(t.Context(), "cadical", 10); answer != sat.Undecided || err != nil {
		t.Errorf("within 10 conflicts it says %v: %v", answer, err)
	}
	for _, other := range []string{"false", "no-such-solver"} {
		if _, err := pigeons(2).SolveWithCaDiCaL(t.Context(), other, 10); err == nil {
			t.Errorf("%s passes for CaDiCaL", other)
		}
	}
}
