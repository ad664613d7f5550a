package source

import (
	"slices"
	"sort"
)

// A Function is the statements of one function of C, C++ or Rust. It does not change once it is parsed.
type Function struct {
	File   string
	IsRust bool
	Tokens []Token
	// Statements are in the order of their first tokens.
	Statements []*Statement
	// Nodes counts the nodes, whose IDs are below it.
	Nodes int

	owners []*Statement // of each token, the innermost
	end    int          // the brace that closes the body
}

// A Statement is one whole expression with the words that say what it is for, such as "if (a && b)".
type Statement struct {
	Role Role
	// Root is nil if there is no expression.
	Root        *Node
	First, Last int
	// Keyword is the index of the word that starts an if, a loop or a switch.
	Keyword int
	// Parent is the if, loop or switch that controls it.
	Parent *Statement
	// Else is the index of that word, for an if that has it.
	Else int
	// Next has what may run after it, and Otherwise what does if it is a condition that is false. Both may
	// hold junctions, which the function does not list. They mean nothing in Rust.
	Next, Otherwise []*Statement
	// Obscure is set if a part could not be read.
	Obscure bool
}

// IsInElse reports whether a statement that an if controls runs when that is false.
func (s *Statement) IsInElse(of *Statement) bool { return of.Else != 0 && s.First > of.Else }

// A Role says what a statement does with its expression.
type Role uint8

// The roles.
const (
	Effect Role = iota // it is worked out for what it does
	Decides
	Repeats
	Switches
	Labels // it is that of a case
	Returns
)

// A Node is an expression.
type Node struct {
	Kind Kind
	// Op is the operator, or the text of a name, a member or a literal.
	Op   string
	Args []*Node
	// First and Last are its tokens, and At that of its operator.
	First, Last, At int
	// TypeName has the tokens of a cast's type, or of sizeof's.
	TypeName  []string
	Parent    *Node
	Statement *Statement
	ID        int
}

// Kind says what a node is.
type Kind uint8

// The kinds of node.
const (
	Opaque  Kind = iota // anything else; it may have parts
	Name                // perhaps the last of a qualified one
	Literal             // a number or a character
	String
	Group   // in brackets
	Unary   // - + ! ~ * &
	Step    // ++ and --
	Binary  // with && and || and the comma
	Assign  // = and its compounds
	Declare // a name, and its first value
	Choice  // ?:
	Call    // the callee, and then its arguments
	Index
	Member // of the only part
	Cast
	Size // sizeof
	List // in braces
)

// Bare returns an expression without its brackets.
func (n *Node) Bare() *Node {
	for n.Kind == Group {
		n = n.Args[0]
	}
	return n
}

// Is reports whether a node is of a kind, and has one of some operators.
func (n *Node) Is(kind Kind, operators ...string) bool {
	return n != nil && n.Kind == kind && slices.Contains(operators, n.Op)
}

// IsPrefix tells ++i from i++.
func (n *Node) IsPrefix() bool { return n.At == n.First }

// Walk visits a node and, if visit returns true, its parts.
func (n *Node) Walk(visit func(*Node) bool) {
	if n != nil && visit(n) {
		for _, part := range n.Args {
			part.Walk(visit)
		}
	}
}

// Has reports whether a node or a part of it passes a test.
func (n *Node) Has(test func(*Node) bool) bool {
	return n != nil && (test(n) || slices.ContainsFunc(n.Args, func(part *Node) bool { return part.Has(test) }))
}

// Contains reports whether another node is this one, or a part of it.
func (n *Node) Contains(other *Node) bool { return n.First <= other.First && other.Last <= n.Last }

// Covers reports whether a position lies in the function.
func (f *Function) Covers(at Position) bool {
	return at.File == f.File && f.Tokens[0].Site.Line <= at.Line && at.Line <= f.Tokens[f.end].Site.Line
}

// TokensAt returns those that the line table may mean by a position: a word, a macro's expansion or, without
// a column, a line.
func (f *Function) TokensAt(at Position) (first, end int) {
	after := func(p Position) int {
		return sort.Search(len(f.Tokens), func(i int) bool { return Compare(f.Tokens[i].Site, p) > 0 })
	}
	if at.Column == 0 {
		return after(at), after(Position{Line: at.Line + 1})
	}
	if end = after(at); end == 0 {
		return 0, 0
	}
	site := f.Tokens[end-1].Site
	return after(Position{Line: site.Line, Column: site.Column - 1}), end
}

// StatementsAt returns those that code at a position may come of. Compilers place all of a for loop's
// head at its keyword, and the value that is returned at the last brace.
func (f *Function) StatementsAt(at Position) (found []*Statement) {
	first, end := f.TokensAt(at)
	for i := first; i < end; i++ {
		if owner := f.owners[i]; owner != nil && !slices.Contains(found, owner) {
			found = append(found, owner)
		}
	}
	if end == first+1 && (first == f.end || f.Tokens[first].Text == "for" || f.Tokens[first].Text == "do") {
		for _, s := range f.Statements {
			if (s.Keyword == first || first == f.end && s.Role == Returns) && !slices.Contains(found, s) {
				found = append(found, s)
			}
		}
	}
	return found
}

// Site returns where the line table would place a token.
func (f *Function) Site(token int) Position {
	site := f.Tokens[token].Site
	site.File = f.File
	return site
}

// Same reports whether two expressions have the same tokens.
func (f *Function) Same(a, b *Node) bool {
	return slices.EqualFunc(f.Tokens[a.First:a.Last+1], f.Tokens[b.First:b.Last+1], func(x, y Token) bool { return x.Text == y.Text })
}

func parseFunction(file *File, tokens []Token, isType func(string) bool) *Function {
	f := &Function{File: file.Path, IsRust: IsRust(file.Path), Tokens: tokens, owners: make([]*Statement, len(tokens))}
	p := newParser(f, isType)
	if !p.function() {
		return nil
	}
	slices.Reverse(f.Statements) // one that holds another is recorded after it
	slices.SortStableFunc(f.Statements, func(a, b *Statement) int { return a.First - b.First })
	for _, s := range f.Statements {
		for i := s.First; i <= s.Last; i++ {
			f.owners[i] = s
		}
		s.Root.Walk(func(n *Node) bool {
			n.Statement = s
			return true
		})
	}
	return f
}
