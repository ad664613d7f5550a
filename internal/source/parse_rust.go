package source

import (
	"bytes"
	"path"
	"unicode/utf8"
)

// IsRust reports whether a file's name is one that Rust source has.
func IsRust(file string) bool { return path.Ext(file) == ".rs" }

// RustWordsOf returns a file's text without its comments and lifetimes.
func RustWordsOf(text []byte) Words { return scanWords(withoutMark(text), 1, 1, nextRustToken, true) }

// nextRustToken is nextToken for what Rust spells differently: lifetimes, ranges, and strings of several lines.
func nextRustToken(text []byte) (size int, word string) {
	starts := func(prefix string) bool { return bytes.HasPrefix(text, []byte(prefix)) }
	_, runeSize := utf8.DecodeRune(text[1:])
	switch hashes := len(text) - 1 - len(bytes.TrimLeft(text[1:], "#")); {
	case starts("..="):
		size = 3
	case starts(".."), starts("=>"):
		size = 2
	case starts("b'"):
		size, _ = nextToken(text[1:])
		size++
	case starts("'") && !starts(`'\`) && !bytes.HasPrefix(text[1+runeSize:], []byte("'")):
		name, _ := cutName(text[1:])
		return min(1+len(name), len(text)), ""
	case starts("r") && bytes.HasPrefix(text[1+hashes:], []byte(`"`)):
		end := bytes.Index(text[2+hashes:], append([]byte(`"`), text[1:1+hashes]...))
		return min(3+2*hashes+max(end, 0), len(text)), `""`
	case starts(`"`):
		for size = 1; size < len(text) && text[size] != '"'; size++ {
			if text[size] == '\\' {
				size++
			}
		}
		if size = min(size+1, len(text)); bytes.Contains(text[:size], []byte("\n")) {
			return size, `""`
		}
	case '0' <= text[0] && text[0] <= '9':
		size, _ = nextToken(text)
		if dot := bytes.IndexByte(text[:size], '.'); dot >= 0 && dot+1 < size && (text[dot+1] < '0' || text[dot+1] > '9') {
			size = dot
		}
	default:
		return nextToken(text)
	}
	return size, string(text[:size])
}

// rustBlock reads statements in braces. The expression that ends them has a role of its own.
func (p *parser) rustBlock(last Role) {
	end, inHead := p.past(p.at)-1, p.inHead
	p.inHead = false
	for p.at++; p.at < end; {
		first, stop := p.at, p.find(p.at, ";")
		role := Effect
		if stop >= end {
			role = last
		}
		switch {
		case p.is(first, "#"):
			p.at = p.past(p.find(first, "["))
		case p.is(first, ";", ":"):
			p.at++
		case p.is(first, "fn", "struct", "enum", "impl", "use", "static", "const", "type", "mod", "pub", "macro_rules"):
			p.at = p.past(p.find(first, ";", "{"))
		case p.is(first, "let"):
			p.record(Effect, first, func() *Node { return p.rustLet(stop) })
		case p.is(first, "if", "while", "for", "loop", "match", "unsafe", "{"):
			p.rustControl(role)
		default:
			p.record(role, first, func() *Node { return p.until(stop) })
		}
	}
	p.at, p.inHead = end+1, inHead
}

func (p *parser) rustLet(stop int) *Node {
	first := p.at + 1
	if p.is(first, "mut") {
		first++
	}
	at := p.find(first, "=", ";")
	if p.at = at + 1; at >= stop {
		return nil
	}
	kind := Opaque
	if p.isName(first) && p.is(first+1, "=", ":") {
		kind = Name
	}
	n := p.node(Declare, first, at, p.leaf(kind, first), p.expression())
	if p.take("else") {
		p.rustBlock(Effect)
	}
	p.at = stop + 1
	return n
}

// rustControl reads an expression that ends in a block. role is that of the value which it gives.
func (p *parser) rustControl(role Role) {
	keyword := p.at
	if p.depth++; p.depth > deepest {
		p.depth, p.at = p.depth-1, p.past(keyword)
		return
	}
	defer func() { p.depth-- }()
	if !p.is(keyword, "if", "while", "for", "match") {
		p.at = p.find(keyword, "{")
		p.rustBlock(role)
		return
	}
	head := p.rustHead()
	p.controlled(head, func() {
		switch {
		case p.is(keyword, "match"):
			p.rustArms(role)
		case p.is(keyword, "if"):
			if p.rustBlock(role); p.take("else") {
				head.Else = p.at - 1
				p.rustControl(role)
			}
		default:
			p.rustBlock(Effect)
		}
	})
}

func (p *parser) rustHead() *Statement {
	keyword := p.at
	role := map[string]Role{"if": Decides, "while": Repeats, "match": Switches}[p.text(keyword)]
	hasPattern := p.is(keyword, "for") || p.is(keyword+1, "let")
	if p.at++; hasPattern {
		role, p.at = Effect, p.find(p.at, "in", "=")+1
	}
	s := p.record(role, keyword, func() *Node {
		inHead := p.inHead
		p.inHead = true
		root := p.expression()
		p.lost, p.inHead = p.lost || hasPattern && !p.is(keyword, "for") || !p.is(p.at, "{"), inHead
		p.at = p.find(p.at, "{")
		return root
	})
	s.Keyword = keyword
	return s
}

func (p *parser) rustArms(role Role) {
	end := p.past(p.at) - 1
	for p.at++; p.at < end; p.take(",") {
		first, arrow, guard := p.at, p.find(p.at, "=>"), p.find(p.at, "if", "=>")
		p.record(Labels, first, func() *Node { return p.until(guard) }).Obscure = true
		if guard < arrow {
			p.record(Decides, guard, func() *Node { return p.until(arrow) })
		}
		if p.is(p.at, "{") {
			p.rustBlock(role)
		} else if p.at < end {
			p.record(role, p.at, func() *Node { return p.until(p.find(p.at, ",")) })
		}
	}
	p.at = end + 1
}

func (p *parser) rustPrimary() *Node {
	first := p.at
	switch {
	case p.is(first, "if", "while", "for", "loop", "match", "unsafe", "{"):
		p.rustControl(Returns)
		return p.node(Opaque, first, first)
	case p.is(first, "return", "break", "continue", ".."):
		if p.at++; !p.is(p.at, ";", "}", ",", "]", ")") {
			p.record(Returns, first, p.assignment)
		}
		return p.node(Opaque, first, first)
	case p.is(first, "|", "||", "move"): // a closure
		if p.take("move"); p.take("|") {
			p.at = p.find(p.at, "|")
		}
		p.at++
		p.record(Returns, p.at, p.assignment)
		return p.node(Opaque, first, first)
	case p.is(first, "("):
		return p.group()
	case p.is(first, "["):
		return p.node(List, first, first, p.list()...)
	case p.isName(first) && p.is(first+1, "!") && p.is(first+2, "(", "[", "{"):
		n := p.call(p.leaf(Name, first), first+2)
		n.Op = "!"
		return n
	case p.isName(first) && p.text(first)[len(p.text(first))-1] != '\'':
		return p.name()
	}
	return p.literal()
}
