package formula

import (
	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/prove/sat"
)

// Many goals hold two comparisons, such as x < 7 and x <= 7, that agree but for one value. Away from that value
// both get the same gate, and at it the value is known. Either case then mostly folds, where the whole would take
// a search through the bits of x.

// An order is a comparison as "low is less than high", or as the opposite of that.
type order struct {
	term.Term
	low, high       operand
	signed, negated bool
}

// An operand is a term, or else a number.
type operand struct {
	term.Term
	number uint64
}

// An alias is what a term is taken for in one case.
type alias struct {
	operand
	negated bool
}

// orderOf turns a comparison with a constant so that the constant is the high side.
func (s *Solver) orderOf(t term.Term) (o order, ok bool) {
	n := s.terms.Node(t)
	if n.Kind != ir.Compare || n.Args[0] == n.Args[1] {
		return o, false
	}
	o = order{Term: t, low: operand{Term: n.Args[0]}, high: operand{Term: n.Args[1]}}
	cond := ir.Cond(n.Imm)
	if not := cond.Not(); not == ir.Below || not == ir.Above || not == ir.Less || not == ir.Greater {
		cond, o.negated = not, true
	}
	switch o.signed = cond == ir.Less || cond == ir.Greater; cond {
	case ir.Below, ir.Less:
	case ir.Above, ir.Greater:
		o.low, o.high = o.high, o.low
	default:
		return o, false
	}
	greatest := ^uint64(0) >> (64 - s.terms.Type(n.Args[0]).Bits())
	mask := greatest
	if o.signed {
		greatest >>= 1
	}
	if number, fixed := s.terms.Constant(o.high.Term); fixed {
		o.high = operand{number: number & mask}
		return o, true
	}
	if number, fixed := s.terms.Constant(o.low.Term); fixed {
		o.low, o.high, o.negated = o.high, operand{number: (number + 1) & mask}, !o.negated
		return o, number&mask != greatest
	}
	return o, true
}

// cases returns what holds away from the one value for which two orders disagree, and what holds at it.
// The second term must be the later one. A term is only ever taken for an earlier one, which is not made of it.
func (s *Solver) cases(a, b order) (away, at map[term.Term]alias) {
	if a.signed != b.signed || s.terms.Type(a.Term) != s.terms.Type(b.Term) {
		return nil, nil
	}
	if a.high.Term != 0 && a.low == b.high && a.high == b.low {
		return map[term.Term]alias{b.Term: {operand{Term: a.Term}, a.negated == b.negated}},
			map[term.Term]alias{max(a.low.Term, a.high.Term): {operand: operand{Term: min(a.low.Term, a.high.Term)}}}
	}
	if a.low != b.low || a.high.Term != 0 || b.high.Term != 0 {
		return nil, nil
	}
	// With the sign bit flipped, signed numbers are in the order of unsigned ones.
	var sign uint64
	if a.signed {
		sign = 1 << (s.terms.Type(a.low.Term).Bits() - 1)
	}
	lower, higher := min(a.high.number^sign, b.high.number^sign), max(a.high.number^sign, b.high.number^sign)
	if higher-lower != 1 {
		return nil, nil
	}
	return map[term.Term]alias{b.Term: {operand{Term: a.Term}, a.negated != b.negated}},
		map[term.Term]alias{a.low.Term: {operand: operand{number: lower ^ sign}}}
}

// ordersIn returns those that a goal is made of, the nearest first.
func (s *Solver) ordersIn(goal term.Term) (orders []order) {
	const most = 64
	met, queue := map[term.Term]bool{0: true, goal: true}, []term.Term{goal}
	for i := 0; i < len(queue) && len(orders) < most; i++ {
		if o, ok := s.orderOf(queue[i]); ok {
			orders = append(orders, o)
		}
		for _, arg := range s.terms.Node(queue[i]).Args {
			if !met[arg] {
				met[arg], queue = true, append(queue, arg)
			}
		}
	}
	return orders
}

// isRefutedByCases splits a goal at the nearest such value. Neither case says that x has the value or lacks it,
// so each has too few rules, and only its refutation counts.
func (s *Solver) isRefutedByCases(goal term.Term, limit int) bool {
	isRefuted := func(aliases map[term.Term]alias) bool {
		e := newEncoding(s, min(limit, s.Budget), false)
		e.aliases = aliases
		answer, _ := e.satisfy(goal)
		s.Budget -= e.spent()
		return answer == sat.Unsatisfiable
	}
	orders := s.ordersIn(goal)
	for i, a := range orders {
		for _, b := range orders[:i] {
			earlier, later := a, b
			if later.Term < earlier.Term {
				earlier, later = later, earlier
			}
			if away, at := s.cases(earlier, later); away != nil {
				return s.Budget > 0 && s.Err == nil && isRefuted(at) && isRefuted(away)
			}
		}
	}
	return false
}
