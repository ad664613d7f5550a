package source

import "strings"

// How tightly each binary operator binds. Rust puts the bitwise operators above its comparisons.
var (
	bindingsOfC    = bindings("|| or; && and; |; ^; &; == !=; < <= > >= <=>; << >>; + -; * / %")
	bindingsOfRust = bindings(".. ..=; ||; &&; == != < <= > >=; |; ^; &; << >>; + -; * / %")
)

func bindings(levels string) map[string]int {
	binding := map[string]int{}
	for level, operators := range strings.Split(levels, ";") {
		for operator := range strings.FieldsSeq(operators) {
			binding[operator] = level + 1
		}
	}
	return binding
}

// Binding says how tightly a binary operator binds. It is 0 for any other word.
func (f *Function) Binding(operator string) int {
	if f.IsRust {
		return bindingsOfRust[operator]
	}
	return bindingsOfC[operator]
}

// node makes one that ends with the latest token.
func (p *parser) node(kind Kind, first, at int, parts ...*Node) *Node {
	last := len(p.Tokens) - 1
	n := &Node{Kind: kind, Op: p.text(at), Args: parts, First: min(first, last), Last: min(max(p.at-1, first), last), At: min(at, last), ID: p.Nodes}
	p.Nodes++
	for _, part := range parts {
		part.Parent = n
	}
	return n
}

func (p *parser) leaf(kind Kind, at int) *Node {
	n := p.node(kind, at, at)
	n.Last = n.First
	return n
}

func (p *parser) expression() *Node {
	left := p.assignment()
	for at := p.at; !p.IsRust && p.take(","); at = p.at {
		left = p.node(Binary, left.First, at, left, p.assignment())
	}
	return left
}

func (p *parser) assignment() *Node {
	left := p.binary(1)
	switch at := p.at; {
	case p.is(at, "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="):
		p.at++
		return p.node(Assign, left.First, at, left, p.assignment())
	case !p.IsRust && p.take("?"):
		then := p.expression()
		p.lost = !p.take(":") || p.lost
		return p.node(Choice, left.First, at, left, then, p.assignment())
	}
	return left
}

func (p *parser) binary(least int) *Node {
	left := p.unary()
	for at := p.at; p.IsRust && p.take("as"); at = p.at {
		for p.is(p.at, "*", "const", "mut") {
			p.at++
		}
		for p.at++; p.is(p.at, "::"); {
			p.at += 2
		}
		left = p.node(Cast, left.First, at, left)
		left.TypeName = p.texts(at+1, p.at)
	}
	for p.Binding(p.text(p.at)) >= least {
		at := p.at
		if p.at++; p.is(at, "..") && p.is(p.at, "]", ")", "{", ",", ";") {
			return p.node(Opaque, left.First, at, left)
		}
		left = p.node(Binary, left.First, at, left, p.binary(p.Binding(p.text(at))+1))
		if plain := map[string]string{"and": "&&", "or": "||"}[left.Op]; plain != "" {
			left.Op = plain
		}
	}
	return left
}

func (p *parser) texts(first, end int) (texts []string) {
	for i := first; i < end; i++ {
		texts = append(texts, p.text(i))
	}
	return texts
}

func (p *parser) unary() *Node {
	first := p.at
	if p.depth++; p.depth > deepest {
		p.depth, p.lost, p.at = p.depth-1, true, p.past(first)
		return p.node(Opaque, first, first)
	}
	defer func() { p.depth-- }()
	prefixed := func(kind Kind) *Node {
		p.at++
		p.take("mut")
		return p.node(kind, first, first, p.unary())
	}
	switch {
	case p.is(first, "-", "+", "!", "~", "*", "&"):
		return prefixed(Unary)
	case p.IsRust:
		return p.postfix(p.rustPrimary())
	case p.is(first, "not"):
		n := prefixed(Unary)
		n.Op = "!"
		return n
	case p.is(first, "++", "--"):
		return prefixed(Step)
	case p.is(first, "throw", "__extension__") && !p.is(first+1, ";"):
		return prefixed(Opaque)
	case p.is(first, "new", "delete"):
		return p.allocation()
	case p.is(first, "sizeof") && p.isTypeIn(first+1):
		p.at = p.past(first + 1)
		n := p.node(Size, first, first)
		n.TypeName = p.texts(first+2, p.at-1)
		return n
	case p.is(first, "sizeof"):
		return prefixed(Size)
	case p.isCast(first):
		p.at = p.past(first)
		n := p.node(Cast, first, first, p.unary())
		n.TypeName = p.texts(first+1, p.past(first)-1)
		return n
	}
	return p.postfix(p.primary())
}

func (p *parser) allocation() *Node {
	first := p.at
	p.at++
	if p.is(first, "delete") {
		if p.is(p.at, "[") {
			p.at += 2
		}
		return p.node(Opaque, first, first, p.unary())
	}
	var parts []*Node
	for p.is(p.at, "(", "[", "{", "::") || p.isName(p.at) {
		if p.is(p.at, "(", "[", "{") {
			parts = append(parts, p.list()...)
		} else {
			p.at = p.pastName(p.at)
		}
	}
	return p.node(Opaque, first, first, parts...)
}

// isTypeIn reports whether brackets surely hold a type.
func (p *parser) isTypeIn(opening int) bool {
	if !p.is(opening, "(") {
		return false
	}
	closing, next := p.past(opening)-1, p.pastName(opening+1)
	name := p.text(next - 1)
	return p.isTypeWord(opening+1) && !p.is(opening+2, "(") || p.is(closing-1, "*", "&", "const") ||
		next == closing && next > opening+1 && (name == ">" || strings.HasSuffix(name, "_t") || p.isType(name))
}

func (p *parser) isCast(opening int) bool {
	if !p.is(opening, "(") {
		return false
	}
	after := p.past(opening)
	next := p.text(after)
	startsOperand := next != "" && (!Word{Text: next}.IsSign() && !p.is(after, "and", "or") || strings.ContainsAny(next[:1], `"'~`) || next == "!")
	return p.isTypeIn(opening) || startsOperand && p.pastName(opening+1) == after-1
}

func (p *parser) primary() *Node {
	first := p.at
	switch text := p.text(first); {
	case text == "(" && p.is(first+1, "{"):
		p.at++
		p.statement()
		p.at = p.past(first)
		return p.node(Opaque, first, first+1)
	case text == "(":
		return p.group()
	case text == "{":
		return p.node(List, first, first, p.list()...)
	case text == "[": // a lambda, whose body is a function of its own
		p.at = p.past(p.find(first, "{", ";"))
		return p.node(Opaque, first, first)
	case text == "." && p.isName(first+1): // a designator
		p.at = p.find(first, "=", ",") + 1
		return p.assignment()
	case strings.HasSuffix(text, "_cast") && p.pastTemplate(first+1) != 0:
		p.at = p.pastTemplate(first + 1)
		name := p.texts(first+2, p.at-1)
		n := p.node(Cast, first, first, p.group())
		n.TypeName = name
		return n
	case p.isTypeWord(first) && p.is(first+1, "("):
		p.at++
		n := p.node(Cast, first, first, p.group())
		n.TypeName = []string{text}
		return n
	case p.isTypeWord(first): // an argument of va_arg or the like
		p.at = p.find(first, ",", ";")
		return p.node(Opaque, first, first)
	case text == "::" || p.isName(first) && !strings.HasPrefix(p.text(first+1), `"`):
		return p.name()
	}
	return p.literal()
}

func (p *parser) literal() *Node {
	first, text := p.at, p.text(p.at)
	isString := func(i int) bool { return strings.HasPrefix(p.text(i), `"`) }
	switch {
	case isString(first) || isString(first+1) && p.isName(first):
		for isString(p.at) || p.isName(p.at) && !p.is(p.at, "as") {
			p.at++
		}
		return p.node(String, first, first)
	case text == "." && p.text(first+1) != "" && p.text(first + 1)[0] <= '9':
		p.at += 2
		n := p.node(Literal, first, first)
		n.Op = "0." + p.text(first+1)
		return n
	case text != "" && (text[0] == '\'' || !Word{Text: text}.IsSign()):
		p.at++
		return p.node(Literal, first, first)
	}
	if p.lost = true; !p.is(first, ")", "]", "}", ";", ",") {
		p.at = p.past(first)
	}
	return p.node(Opaque, first, first)
}

func (p *parser) name() *Node {
	first, last := p.at, p.at
	for p.take("::") || p.at == first {
		if last = p.at; p.isName(p.at) {
			p.at++
		}
		p.skipTemplate()
	}
	return p.node(Name, first, last)
}

func (p *parser) skipTemplate() {
	if !p.is(p.at, "<") || p.IsRust && !p.is(p.at-1, "::") {
		return
	}
	if end := p.pastTemplate(p.at); end != 0 && p.is(end, "(", "::", "{") {
		p.at = end
	}
}

func (p *parser) group() *Node {
	first := p.at
	parts := p.list()
	switch {
	case len(parts) == 0 || len(parts) > 1 && p.IsRust:
		return p.node(List, first, first, parts...)
	case len(parts) > 1:
		for _, right := range parts[1:] {
			parts[0] = p.node(Binary, parts[0].First, right.First-1, parts[0], right)
			parts[0].Last = right.Last
		}
	}
	return p.node(Group, first, first, parts[0])
}

// list reads the expressions in any brackets.
func (p *parser) list() (parts []*Node) {
	end, inHead := p.past(p.at)-1, p.inHead
	p.inHead = false
	for p.at++; p.at < end; {
		stop := p.find(p.at, ",", ";")
		if p.IsRust && p.isName(p.at) && p.is(p.at+1, ":") {
			p.at += 2
		}
		if p.is(stop-1, "*") { // a type, as an argument of va_arg or the like
			p.at = stop - 1
			parts = append(parts, p.leaf(Opaque, p.at))
		} else {
			parts = append(parts, p.assignment())
			p.lost = p.lost || p.at < stop
		}
		p.at = p.find(p.at, ",", ";") + 1
	}
	p.at, p.inHead = end+1, inHead
	return parts
}

func (p *parser) call(callee *Node, opening int) *Node {
	p.at = opening
	return p.node(Call, callee.First, opening, append([]*Node{callee}, p.list()...)...)
}

func (p *parser) postfix(n *Node) *Node {
	for {
		switch at := p.at; {
		case p.is(at, "("), p.is(at, "{") && n.Kind == Name && !p.inHead:
			n = p.call(n, at)
		case p.is(at, "["):
			indexes := p.list()
			if n = p.node(Index, n.First, at, append([]*Node{n}, indexes...)...); len(indexes) != 1 {
				n.Kind = Opaque
			}
		case p.is(at, ".", "->") && at+1 < len(p.Tokens):
			p.at += 2
			p.take("::")
			p.skipTemplate()
			n = p.node(Member, n.First, at, n)
			n.Op = p.text(at + 1)
		case p.is(at, "++", "--"):
			p.at++
			n = p.node(Step, n.First, at, n)
		case p.IsRust && p.take("?"):
			n = p.node(Opaque, n.First, at, n)
		default:
			return n
		}
	}
}
