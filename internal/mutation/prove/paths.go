package prove

import (
	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

// A path is the condition under which control gets somewhere, as a decision diagram over the code's tests.
// Equal conditions over the same tests are the same path, so after an if and its else the path is what it was.
type path int32

const (
	never path = iota
	always
)

// A fork is a path that starts with a test. The newest test comes first, so that one more costs one fork.
type fork struct {
	test    term.Term
	yes, no path
}

type paths struct {
	*terms
	forks   []fork
	index   map[fork]path
	choices map[[3]path]path
	ofTerm  map[term.Term]path
	asTerm  map[path]term.Term
}

const mostChoices = 400_000

func newPaths(g *terms) *paths {
	return &paths{
		terms: g, forks: make([]fork, 2), index: map[fork]path{}, choices: map[[3]path]path{},
		ofTerm: map[term.Term]path{}, asTerm: map[path]term.Term{never: g.False, always: g.True},
	}
}

func (p *paths) fork(test term.Term, yes, no path) path {
	if yes == no {
		return yes
	}
	f := fork{test, yes, no}
	found, known := p.index[f]
	if !known {
		found = path(len(p.forks))
		p.forks, p.index[f] = append(p.forks, f), found
	}
	return found
}

func (p *paths) not(x path) path    { return p.choose(x, never, always) }
func (p *paths) and(x, y path) path { return p.choose(x, y, never) }
func (p *paths) or(x, y path) path  { return p.choose(x, always, y) }
func (p *paths) xor(x, y path) path { return p.choose(x, p.not(y), y) }

// without returns x and not y.
func (p *paths) without(x, y path) path { return p.choose(y, never, x) }

// branches returns a path for either outcome of a test that is no older than its first.
func (p *paths) branches(x path, test term.Term) (yes, no path) {
	if f := p.forks[x]; f.test == test {
		return f.yes, f.no
	}
	return x, x
}

func (p *paths) choose(x, yes, no path) path {
	if yes == x {
		yes = always
	}
	if no == x {
		no = never
	}
	switch {
	case x == always, yes == no:
		return yes
	case x == never:
		return no
	case yes == always && no == never:
		return x
	}
	return p.remembered([3]path{x, yes, no}, func() path {
		test := max(p.forks[x].test, p.forks[yes].test, p.forks[no].test)
		x1, x0 := p.branches(x, test)
		yes1, yes0 := p.branches(yes, test)
		no1, no0 := p.branches(no, test)
		return p.fork(test, p.choose(x1, yes1, no1), p.choose(x0, yes0, no0))
	})
}

func (p *paths) remembered(key [3]path, compute func() path) path {
	found, known := p.choices[key]
	if !known {
		if len(p.choices) > mostChoices {
			giveUp(Effort)
		}
		found = compute()
		p.choices[key] = found
	}
	return found
}

// given returns a simpler path that equals x wherever known holds.
func (p *paths) given(x, known path) path {
	switch {
	case x == known:
		return always
	case x <= always, known <= always:
		return x
	}
	return p.remembered([3]path{x, known, -1}, func() path {
		test := max(p.forks[x].test, p.forks[known].test)
		x1, x0 := p.branches(x, test)
		switch known1, known0 := p.branches(known, test); {
		case x1 == x0:
			return p.given(x, p.or(known1, known0))
		case known1 == never:
			return p.given(x0, known0)
		case known0 == never:
			return p.given(x1, known1)
		default:
			return p.fork(test, p.given(x1, known1), p.given(x0, known0))
		}
	})
}

// truth returns a path as a truth value.
func (p *paths) truth(x path) term.Term {
	t, known := p.asTerm[x]
	if known {
		return t
	}
	switch f := p.forks[x]; {
	case f.no == never:
		t = p.Both(f.test, p.truth(f.yes))
	case f.yes == never:
		t = p.Both(p.Not(f.test), p.truth(f.no))
	default:
		t = p.Choose(f.test, p.truth(f.yes), p.truth(f.no))
	}
	p.asTerm[x], p.ofTerm[t] = t, x
	return t
}

// when returns the path on which a term is not 0.
func (p *paths) when(t term.Term) path {
	x, known := p.ofTerm[t]
	if !known {
		x = p.takeApart(t)
		p.ofTerm[t] = x
	}
	return x
}

func (p *paths) takeApart(t term.Term) path {
	n := p.Node(t)
	x, y := n.Args[0], n.Args[1]
	switch {
	case n.Kind == ir.Const:
		return path(ir.Truth(n.Imm != 0))
	case n.Kind == ir.Compare:
		return p.compare(ir.Cond(n.Imm), x, y)
	case n.Kind == ir.Select && (p.isTruth(t) || p.choosesConstant(t)):
		return p.choose(p.when(x), p.when(y), p.when(n.Args[2]))
	case n.Kind == ir.And && p.isTruth(x) && (p.isTruth(y) || p.Kind(y) == ir.Const && p.Node(y).Imm&1 == 1):
		return p.and(p.when(x), p.when(y))
	case n.Kind == ir.Or && p.isTruth(t):
		return p.or(p.when(x), p.when(y))
	case n.Kind == ir.Xor && p.isTruth(t):
		return p.xor(p.when(x), p.when(y))
	case n.Kind == ir.Convert && p.isTruth(x):
		return p.when(x)
	}
	return p.fork(p.equals(t, 0), never, always)
}

func (p *paths) choosesConstant(t term.Term) bool {
	n := p.Node(t)
	return n.Kind == ir.Select && (p.Kind(n.Args[1]) == ir.Const || p.Kind(n.Args[2]) == ir.Const)
}

func (p *paths) compare(cond ir.Cond, x, y term.Term) path {
	constant, fixed := p.Constant(y)
	switch {
	case cond&1 == 1:
		return p.not(p.when(p.Compare(cond.Not(), x, y)))
	case cond == ir.Equal && fixed && constant == 0:
		return p.not(p.when(x))
	case fixed && p.choosesConstant(x):
		n := p.Node(x)
		return p.choose(p.when(n.Args[0]), p.when(p.Compare(cond, n.Args[1], y)), p.when(p.Compare(cond, n.Args[2], y)))
	}
	return p.fork(p.Compare(cond, x, y), always, never)
}

// on returns a term without the choices that a path has made already.
func (p *paths) on(known path, t term.Term) term.Term {
	for n := p.Node(t); n.Kind == ir.Select && known != always; n = p.Node(t) {
		test, met := p.ofTerm[n.Args[0]]
		if !met {
			break
		}
		switch p.and(known, test) {
		case known:
			t = n.Args[1]
		case never:
			t = n.Args[2]
		default:
			return t
		}
	}
	return t
}
