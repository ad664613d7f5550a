package circuit

import (
	"context"
	"slices"

	"goldrun/internal/mutation/prove/sat"
)

// Search looks for inputs that make bits true. What it learns for one bit serves the next.
type Search struct {
	circuit *Circuit
	solver  sat.Solver
	// literals has, by gate, 1 more than its literal, or 0 while the solver has not met it.
	literals []sat.Literal
}

// Search starts one. The circuit may grow meanwhile.
func (c *Circuit) Search() *Search {
	s := &Search{circuit: c}
	never := s.solver.Variable(false)
	s.solver.Add(never.Not())
	s.literals = []sat.Literal{never + 1}
	return s
}

// Conflicts returns the effort so far.
func (s *Search) Conflicts() int { return s.solver.Conflicts() }

// Satisfy searches for a number of conflicts at most.
func (s *Search) Satisfy(goal Bit, limit int) (sat.Answer, Values) {
	return s.withValues(s.solver.Solve(limit, s.encode(goal)))
}

// SatisfyWithCaDiCaL is Satisfy by the program at path.
func (s *Search) SatisfyWithCaDiCaL(ctx context.Context, path string, goal Bit, limit int) (sat.Answer, Values, error) {
	answer, err := s.solver.SolveWithCaDiCaL(ctx, path, limit, s.encode(goal))
	answer, values := s.withValues(answer)
	return answer, values, err
}

func (s *Search) withValues(answer sat.Answer) (sat.Answer, Values) {
	if answer != sat.Satisfiable {
		return answer, nil
	}
	return answer, s.circuit.Evaluate(func(gate int32) bool {
		if s.literals[gate] == 0 {
			return s.circuit.likely[gate]
		}
		return s.solver.Holds(s.literals[gate] - 1)
	})
}

func (s *Search) encode(b Bit) sat.Literal {
	s.solver.Reserve(s.circuit.Len() - len(s.literals))
	s.literals = append(s.literals, make([]sat.Literal, s.circuit.Len()-len(s.literals))...)
	return s.literal(b)
}

func (s *Search) literal(b Bit) sat.Literal {
	if s.literals[b.gate()] == 0 {
		s.literals[b.gate()] = s.define(b.gate()) + 1
	}
	return (s.literals[b.gate()] - 1) ^ sat.Literal(b&1)
}

func (s *Search) define(number int32) sat.Literal {
	g, add := s.circuit.gates[number], s.solver.Add
	a, b, c := s.literal(g.a), s.literal(g.b), s.literal(g.c)
	out := s.solver.Variable(s.circuit.likely[number])
	switch g.kind {
	case and:
		add(out.Not(), a)
		add(out.Not(), b)
		add(out, a.Not(), b.Not())
	case xor:
		add(out.Not(), a, b)
		add(out.Not(), a.Not(), b.Not())
		add(out, a.Not(), b)
		add(out, a, b.Not())
	case choice, majority:
		for flip := range sat.Literal(2) {
			if g.kind == choice {
				add(out.Not()^flip, a.Not(), b^flip)
				add(out.Not()^flip, a, c^flip)
			} else {
				add(out.Not()^flip, a^flip, b^flip)
				add(out.Not()^flip, a^flip, c^flip)
			}
			add(out.Not()^flip, b^flip, c^flip)
		}
	}
	return out
}

// cone returns the inputs and the other gates that a bit depends on, in order.
func (c *Circuit) cone(goal Bit) (inputs, gates []int32) {
	needed := make([]bool, goal.gate()+1)
	needed[goal.gate()] = true
	for i := goal.gate(); i > 0; i-- {
		if g := c.gates[i]; needed[i] && g.kind == input {
			inputs = append(inputs, i)
		} else if needed[i] {
			gates = append(gates, i)
			needed[g.a.gate()], needed[g.b.gate()], needed[g.c.gate()] = true, true, true
		}
	}
	slices.Reverse(inputs)
	slices.Reverse(gates)
	return inputs, gates
}

// laneBits are the low bits of a lane's number, for the 64 lanes of a word.
var laneBits = [...]uint64{
	0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc, 0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00, 0xffff0000ffff0000, 0xffffffff00000000,
}

// Enumerate tries all inputs of a bit, 64 at a time, if that computes no more than a number of gates.
func (c *Circuit) Enumerate(goal Bit, limit int) (sat.Answer, Values) {
	inputs, gates := c.cone(goal)
	counted := max(len(inputs)-len(laneBits), 0)
	if len(gates) >= limit>>counted {
		return sat.Undecided, nil
	}
	lanes := make([]uint64, goal.gate()+1)
	read := func(b Bit) uint64 { return lanes[b.gate()] ^ -uint64(b&1) }
	for round := range uint64(1) << counted {
		for i, number := range inputs {
			if i < len(laneBits) {
				lanes[number] = laneBits[i]
			} else {
				lanes[number] = -(round >> (i - len(laneBits)) & 1)
			}
		}
		for _, number := range gates {
			g := &c.gates[number]
			lanes[number] = g.kind.apply(read(g.a), read(g.b), read(g.c))
		}
		if found := read(goal); found != 0 {
			return sat.Satisfiable, c.Evaluate(func(gate int32) bool {
				if slices.Contains(inputs, gate) {
					return lanes[gate]&found&-found != 0
				}
				return c.likely[gate]
			})
		}
	}
	return sat.Unsatisfiable, nil
}
