package sat

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

// DIMACS returns the clauses that were added, with the assumptions as further ones.
func (s *Solver) DIMACS(assumptions ...Literal) []byte {
	var text []byte
	count := 0
	write := func(literals ...Literal) {
		for _, l := range literals {
			number := int64(l.variable()+1) * int64(1-2*(l&1))
			text = append(strconv.AppendInt(text, number, 10), ' ')
		}
		text, count = append(text, "0\n"...), count+1
	}
	if s.contradictory {
		write()
	}
	for _, units := range [][]Literal{s.trail, assumptions} {
		for _, l := range units {
			write(l)
		}
	}
	for c := clause(0); int(c) < len(s.arena); c += headerSize + clause(s.arena[c]) {
		if s.arena[c+1] == given {
			write(s.literals(c)...)
		}
	}
	return append(fmt.Appendf(nil, "p cnf %d %d\n", len(s.levels), count), text...)
}

// SolveWithCaDiCaL is Solve by the program at path.
func (s *Solver) SolveWithCaDiCaL(ctx context.Context, path string, limit int, assumptions ...Literal) (Answer, error) {
	const undecided, satisfiable, unsatisfiable = 0, 10, 20 // its exit codes
	var output, complaints bytes.Buffer
	command := exec.CommandContext(ctx, path, "-q", "-c", strconv.Itoa(limit))
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(s.DIMACS(assumptions...)), &output, &complaints
	err := command.Run()
	switch code := command.ProcessState.ExitCode(); {
	case ctx.Err() != nil:
		return Undecided, ctx.Err()
	case code == undecided:
		return Undecided, nil
	case code == unsatisfiable && strings.Contains(output.String(), "s UNSATISFIABLE"):
		return Unsatisfiable, nil
	case code == satisfiable && s.readModel(output.String()):
		return Satisfiable, nil
	}
	return Undecided, fmt.Errorf("%s did not answer as CaDiCaL does (%w): %s", path, err, bytes.TrimSpace(complaints.Bytes()))
}

func (s *Solver) readModel(output string) (ended bool) {
	s.model = make([]bool, len(s.levels))
	for line := range strings.Lines(output) {
		numbers, isValues := strings.CutPrefix(line, "v ")
		if !isValues {
			continue
		}
		for field := range strings.FieldsSeq(numbers) {
			number, err := strconv.Atoi(field)
			if err != nil || number > len(s.model) {
				return false
			}
			if ended = number == 0; number > 0 {
				s.model[number-1] = true
			}
		}
	}
	return ended
}
