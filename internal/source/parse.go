package source

import "slices"

// A parser reads as much of a function as faults are in. It knows no declarations but the names of types,
// and goes on at the next statement after what it cannot read.
type parser struct {
	*Function
	flow
	isType  func(name string) bool
	at      int
	depth   int
	control *Statement // that of the statements being read
	lost    bool       // in the present statement
	// inHead is set in the condition of Rust's if, where a brace starts no structure.
	inHead bool
}

// deepest bounds the nesting of statements and expressions.
const deepest = 500

func newParser(f *Function, isType func(string) bool) *parser {
	if isType == nil {
		isType = func(string) bool { return false }
	}
	return &parser{Function: f, isType: isType}
}

func (p *parser) text(index int) string {
	if index < 0 || index >= len(p.Tokens) {
		return ""
	}
	return p.Tokens[index].Text
}

func (p *parser) is(index int, texts ...string) bool { return slices.Contains(texts, p.text(index)) }

func (p *parser) isName(index int) bool { return p.text(index) != "" && p.Tokens[index].isName() }

func (p *parser) take(text string) bool {
	if p.text(p.at) != text {
		return false
	}
	p.at++
	return true
}

// past returns the index after a token, or after the bracket that closes it.
func (p *parser) past(index int) int {
	if index >= len(p.Tokens) {
		return len(p.Tokens)
	}
	return max(index, p.Tokens[index].partner) + 1
}

// find returns the first of some tokens that is in no further brackets, or else the bracket that closes around them.
func (p *parser) find(from int, texts ...string) int {
	for from < len(p.Tokens) && !p.is(from, texts...) && p.Tokens[from].partner >= from {
		from = p.past(from)
	}
	return from
}

// function reports whether there is a body.
func (p *parser) function() bool {
	for p.at < len(p.Tokens) && !p.is(p.at, "{") {
		if p.is(p.at, ":") && !p.IsRust {
			p.initialisers()
		} else {
			p.at = p.past(p.at)
		}
	}
	if p.end = p.past(p.at) - 1; p.end <= p.at {
		return false
	}
	if p.IsRust {
		p.rustBlock(Returns)
	} else {
		p.statement()
	}
	return true
}

// initialisers reads those of a constructor.
func (p *parser) initialisers() {
	for p.take(":") || p.take(",") {
		first := p.at
		p.at = p.find(p.at, "(", "{")
		p.record(Effect, first, func() *Node {
			if p.at != first+1 {
				return p.node(Opaque, first, p.at, p.list()...)
			}
			target, at := p.leaf(Name, first), p.at
			values := p.list()
			if len(values) != 1 {
				return p.node(Opaque, first, at, values...)
			}
			return p.node(Declare, first, at, target, values[0])
		})
	}
}

// record adds a statement that starts at first, and ends where read stops.
func (p *parser) record(role Role, first int, read func() *Node) *Statement {
	s, outer := &Statement{Role: role, First: first, Keyword: -1, Parent: p.control}, p.lost
	p.lost = false
	s.Root = read()
	p.arrive(s)
	s.Last, s.Obscure, p.lost = min(max(p.at-1, first), len(p.Tokens)-1), p.lost, outer
	p.Statements = append(p.Statements, s)
	return s
}

// until reads an expression or a declaration, and goes on after the token at end.
func (p *parser) until(end int) (root *Node) {
	switch {
	case p.at >= end:
	case !p.IsRust && p.startsDeclaration():
		root = p.declaration(end)
	default:
		root = p.expression()
	}
	p.lost, p.at = p.lost || p.at != end, end+1
	return root
}

func (p *parser) controlled(by *Statement, read func()) {
	outer := p.control
	p.control = by
	read()
	p.control = outer
}

func (p *parser) statement() {
	first := p.at
	if p.depth++; p.depth > deepest || first >= len(p.Tokens) {
		p.depth, p.at = p.depth-1, p.past(first)
		return
	}
	defer func() { p.depth-- }()
	switch word := p.text(first); {
	case word == "{":
		end := p.past(first)
		for p.at++; p.at < end-1; {
			p.statement()
		}
		p.at = end
	case word == "}":
		p.at++
	case word == "if":
		p.ifStatement()
	case word == "switch":
		head := p.head(Switches)
		p.jump(nil)
		p.leave(head, p.within(p.turn, head, func() { p.controlled(head, p.statement) }))
	case word == "while":
		head := p.head(Repeats)
		p.loopBody(head, head)
	case word == "for" && p.is(first+1, "("):
		p.loopBody(p.forHead())
	case word == "do":
		p.doStatement()
	case word == "case":
		p.at++
		p.chosen()
		p.record(Labels, first, func() *Node { return p.until(p.find(p.at, ":", ";")) })
	case p.isName(first) && p.is(first+1, ":"):
		if word == "default" {
			p.chosen()
		} else {
			p.arrive(p.label(word))
		}
		if p.at += 2; !p.is(p.at, "}") {
			p.statement()
		}
	case word == "try" || word == "else":
		p.at++
		p.statement()
	case word == "catch":
		p.at = p.past(first + 1)
	case word == "break" || word == "continue" || word == "goto":
		p.jump(p.destination(first))
		p.at = p.find(first, ";") + 1
	case p.is(first, "typedef", "using", "static_assert", "_Static_assert", "asm", "__asm", "__asm__", ";"):
		p.at = p.find(first, ";") + 1
	case word == "return":
		p.at++
		p.record(Returns, first, func() *Node { return p.until(p.find(p.at, ";")) })
		p.jump(nil)
	case p.isName(first) && p.is(first+1, "(") && p.lacksSemicolon(p.past(first+1)):
		p.record(Effect, first, func() *Node { return p.call(p.leaf(Name, first), first+1) }).Obscure = true
	default:
		p.record(Effect, first, func() *Node { return p.until(p.find(first, ";")) })
	}
}

func (p *parser) ifStatement() {
	head := p.head(Decides)
	p.controlled(head, p.statement)
	afterThen := p.ends
	p.ends = []*[]*Statement{&head.Otherwise}
	if p.take("else") {
		head.Else = p.at - 1
		p.controlled(head, p.statement)
	}
	p.ends = append(p.ends, afterThen...)
}

func (p *parser) loopBody(head, turn *Statement) {
	exit := p.within(turn, p.chooser, func() { p.controlled(head, p.statement) })
	p.jump(turn)
	p.leave(head, exit)
}

func (p *parser) doStatement() {
	keyword, top, turn := p.at, p.arrive(&Statement{}), &Statement{}
	p.at++
	exit := p.within(turn, p.chooser, p.statement)
	if p.arrive(turn); p.is(p.at, "while") {
		head := p.head(Repeats)
		head.Keyword = keyword
		p.take(";")
		p.jump(top)
		p.leave(head, exit)
	}
}

// destination returns that of a break, a continue or a goto.
func (p *parser) destination(keyword int) *Statement {
	switch p.text(keyword) {
	case "break":
		return p.exit
	case "continue":
		return p.turn
	}
	return p.label(p.text(keyword + 1))
}

// lacksSemicolon reports whether a statement starts after a call, as one does after a macro that is not known.
func (p *parser) lacksSemicolon(next int) bool { return p.is(next, "{") || p.isName(next) }

// head reads "if (...)" and the like.
func (p *parser) head(role Role) *Statement {
	keyword := p.at
	s := p.record(role, keyword, func() *Node {
		p.at = p.find(keyword, "(", ";")
		end := p.past(p.at) - 1
		p.at++
		if semicolon := p.find(p.at, ";"); semicolon < end {
			p.record(Effect, p.at, func() *Node { return p.until(semicolon) })
		}
		return p.until(end)
	})
	s.Keyword = keyword
	return s
}

// forHead returns the loop's condition, and what ends each turn.
func (p *parser) forHead() (condition, turn *Statement) {
	keyword := p.at
	end := p.past(keyword+1) - 1
	part := func(role Role, first, end int) *Statement {
		s := p.record(role, first, func() *Node { return p.until(end) })
		s.Keyword = keyword
		return s
	}
	p.at += 2
	if p.find(p.at, ";") >= end { // over a range
		p.at = p.find(p.at, ":") + 1
		s := part(Effect, keyword, end)
		s.Obscure = true
		return s, s
	}
	part(Effect, keyword, p.find(p.at, ";"))
	condition = part(Repeats, p.at, p.find(p.at, ";"))
	p.jump(nil)
	p.controlled(condition, func() { turn = part(Effect, p.at, end) })
	p.arrive(condition)
	return condition, turn
}

func (p *parser) isTypeWord(index int) bool {
	return p.is(index, "void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "bool", "_Bool", "struct", "union", "enum",
		"class", "const", "volatile", "static", "extern", "register", "auto", "constexpr", "typename", "typeof", "__typeof__", "decltype", "thread_local")
}

// pastName returns the index after a name with its qualifiers and the arguments of its templates.
func (p *parser) pastName(index int) int {
	for {
		if p.is(index, "::") {
			index++
		}
		if !p.isName(index) {
			return index
		}
		if index++; p.is(index, "<") {
			index = max(index, p.pastTemplate(index))
		}
		if !p.is(index, "::") {
			return index
		}
	}
}

// pastTemplate returns the index after the > that closes a <, if what lies between may be types. Otherwise it returns 0.
func (p *parser) pastTemplate(opening int) int {
	const longest = 64
	depth := 0
	for i := opening; i < opening+longest; i = p.past(i) {
		switch text := p.text(i); {
		case text == "<":
			depth++
		case text == ">" || text == ">>":
			if depth -= len(text); depth <= 0 {
				return i + 1
			}
		case text == "", Word{Text: text}.IsSign() && !p.is(i, "::", ",", "*", "&", "(", "["):
			return 0
		}
	}
	return 0
}

func (p *parser) startsDeclaration() bool {
	if p.isTypeWord(p.at) {
		return true
	}
	if p.is(p.at, "sizeof", "new", "delete", "throw", "not", "__extension__") {
		return false
	}
	next := p.pastName(p.at)
	if next == p.at || p.isName(next) && !p.is(next, "and", "or") {
		return next != p.at
	}
	name := next
	for p.is(name, "*", "&", "const") {
		name++
	}
	return name > next && p.isName(name) && (p.is(name+1, "=") || p.is(p.at-1, ";", "{", "}") && p.is(name+1, ";", ",", "[") && !p.is(p.find(name, ";")+1, ")"))
}

// declaration returns what gives variables their first values, or nil.
func (p *parser) declaration(end int) *Node {
	first, isStatic := p.at, false
	var parts []*Node
	for name := -1; p.at < end; {
		at := p.at
		switch {
		case p.is(at, "=") && name >= 0:
			p.at++
			target := p.leaf(Name, name)
			parts = append(parts, p.node(Declare, name, at, target, p.assignment()))
		case p.is(at, "(", "{") && name == at-1 && name > first && !p.is(at+1, "*") && !p.is(name-1, "struct", "union", "enum"):
			parts = append(parts, p.node(Opaque, name, at, p.list()...))
		case p.is(at, "<") && p.pastTemplate(at) != 0:
			p.at = p.pastTemplate(at)
		case p.is(at, "__attribute__"):
			p.at = p.past(at + 1)
		default:
			if p.isName(at) && !p.isTypeWord(at) {
				name = at
			}
			isStatic, p.at = isStatic || p.is(at, "static", "constexpr"), p.past(at)
		}
	}
	switch {
	case isStatic || len(parts) == 0:
		return nil
	case len(parts) == 1:
		return parts[0]
	}
	return p.node(List, first, first, parts...)
}
