package written

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/objfile"
	"goldrun/internal/source"
)

// This file words the faults that leave something out: a clause, an assignment, a call or a case.

// Widest returns the largest clause that has one value if this one has, and that value.
func (c *Clause) Widest(value bool) (*Clause, bool) {
	for c.Outer != nil && value == c.Outer.Deciding() && !c.Outer.Acts() {
		c, value = c.Outer, value != c.Outer.IsNegated
	}
	return c, value
}

// Settle gives a clause one value. It still does what it did.
func (c *Clause) Settle(value bool) (Change, bool) {
	change, ok := c.settle(value)
	change.IsSettled, change.Value, change.IsEndless = true, value, value && c.Kind == source.Loop
	return change, ok
}

func (c *Clause) settle(value bool) (Change, bool) {
	e := c.Expr
	span, ok := e.written(nil)
	if !ok {
		return Change{}, false
	}
	// Of `if (!(condition))` in a macro, the fault is in the use.
	for inner, innerValue := e, value; inner.Is(source.Unary, "!"); {
		inner, innerValue = inner.Parts[0], !innerValue
		if use, isWritten := inner.written(nil); isWritten && span.IsWithin(use.Frame) {
			sentence := fmt.Sprintf("`%s` is always %t", quote(use.Text()), innerValue)
			return c.settled(use, innerValue, sentence), true
		}
	}
	subject := map[source.Construct]string{source.If: "the `if` condition", source.Loop: "the loop condition", source.Conditional: "the `?:` condition"}[c.Kind]
	switch text := span.Text(); {
	case c.Outer != nil && value != c.Outer.Deciding():
		return c.settled(span, value, fmt.Sprintf("`%s` is left out of the condition", shortened(text))), true
	case subject == "" || c.sharesLine(span):
		subject = "`" + shortened(text) + "`"
	}
	return c.settled(span, value, fmt.Sprintf("%s is always %t", subject, value)), true
}

// shortened keeps the start of a text that is too long to quote.
func shortened(text string) string {
	if text = strings.ReplaceAll(text, "`", "?"); len(text) > 2*longestQuote {
		return strings.ToValidUTF8(text[:longestQuote], "") + "..."
	}
	return text
}

// sharesLine reports whether a reader could take a condition for another.
func (c *Clause) sharesLine(span source.Span) bool {
	s := c.Statement()
	isRival := func(other *Clause) bool {
		return other != c && other.Kind == c.Kind && other.Expr.Site().Line == c.Expr.Site().Line
	}
	near := s.Body.Statements[max(s.Index-2, 0):min(s.Index+3, len(s.Body.Statements))]
	return span.Macro != "" || slices.ContainsFunc(near, func(other *Statement) bool { return slices.ContainsFunc(other.Conditions, isRival) })
}

func (c *Clause) settled(span source.Span, value bool, sentence string) Change {
	e, isRust := c.Expr, c.Expr.Body().IsRust
	truth := map[bool]string{false: "0", true: "1"}[value]
	if isRust {
		truth = strconv.FormatBool(value)
	}
	text := truth
	if c.Acts() {
		text = fmt.Sprintf("(%s, %s)%s", span.Text(), truth, map[bool]string{true: ".1"}[isRust])
	}
	first, last := span, span
	first.Last, last.First = span.First, span.Last
	isHead := c.Kind == source.If || c.Kind == source.Loop
	switch change := e.change(span, text, sentence); {
	case span.Words[span.First].Line == span.Words[span.Last].Line:
		return change
	case isHead && !isRust && span.Macro == "" && span.Words[span.Last].Text == e.Body().Tokens[e.Last].Text:
		return e.change(last, last.Text()+", "+truth, sentence) // of several lines, the last can say it
	case !c.Acts() && value && (c.Outer == nil || e.outermost() != e.Node):
		return e.change(first, truth+" || "+first.Text(), sentence)
	case !c.Acts() && !value && c.Joiner != "||":
		return e.change(first, truth+" && "+first.Text(), sentence)
	default:
		return change
	}
}

// WithoutAssignment leaves out the store of an assignment, and keeps all else that it does.
func (e *Expr) WithoutAssignment() (Change, bool) {
	span, ok := e.written(nil)
	if !ok {
		return Change{}, false
	}
	target := e.Parts[0]
	name, hasName := target.text(span.Frame, 0)
	if !hasName { // it is all of a macro
		sentence := fmt.Sprintf("`%s` is left out", shortened(span.Text()))
		if !e.IsDiscarded() || slices.ContainsFunc(e.Parts, (*Expr).Acts) {
			return e.vaguely(span, sentence), true
		}
		return e.without(span, nil, sentence), true
	}
	sentence := fmt.Sprintf("the assignment to `%s` is left out", quote(name))
	value, hasValue := e.Parts[len(e.Parts)-1].text(span.Frame, math.MaxInt)
	switch {
	case e.Kind == source.Declare || !hasValue:
	case e.IsDiscarded():
		return e.without(span, e.Parts, sentence), true
	case e.Op == "=" && target.Acts():
		return e.change(span, fmt.Sprintf("((void)(%s), %s)", name, value), sentence), true
	case e.Op == "=", e.Kind == source.Step && !e.IsPrefix():
		return e.change(span, value, sentence), true
	case e.Kind == source.Step:
		return e.change(span, fmt.Sprintf("(%s %s 1)", name, e.Operator()), sentence), true
	default:
		return e.change(span, fmt.Sprintf("(%s %s %s)", name, e.Operator(), value), sentence), true
	}
	return e.vaguely(span, sentence), true
}

// without leaves out an expression whose value is not used, and still works out those of some parts that act.
func (e *Expr) without(span source.Span, parts []*Expr, sentence string) Change {
	var kept []string
	for _, part := range parts {
		text, isWritten := part.text(span.Frame, 0)
		switch {
		case !part.Acts():
		case !isWritten:
			return e.vaguely(span, sentence)
		case part.Is(source.Unary, "*") && part.Parts[0].Kind == source.Step:
			kept = append(kept, strings.TrimPrefix(text, "*"))
		default:
			kept = append(kept, "(void)("+text+")")
		}
	}
	text, first := strings.Join(kept, ", "), span
	first.Last = span.First
	switch isRust, isStatement := e.Body().IsRust, e.Outer == nil && e.Statement.Keyword < 0 && span.Words.Is(span.Last+1, ";"); {
	case isRust && kept != nil:
		text = "drop((" + strings.ReplaceAll(text, "(void)", "") + "))"
	case span.Words[span.First].Line != span.Words[span.Last].Line && kept == nil && isStatement && !isRust:
		return e.change(first, "if (1) {} else "+first.Text(), sentence)
	case kept == nil && !isStatement:
		text = map[bool]string{false: "(void)0", true: "()"}[isRust]
	case len(kept) > 1 && !isStatement:
		text = "(" + text + ")"
	}
	return e.change(span, text, sentence)
}

// WithoutCall leaves out a call whose value is not used, and still works out its arguments. name is that of
// the function, or "" if the call goes through a pointer.
func (e *Expr) WithoutCall(name string) (Change, bool) {
	span, ok := e.written(nil)
	if !ok {
		return Change{}, false
	}
	sentence := fmt.Sprintf("the call to %s is left out", name)
	if name == "" {
		callee, _ := e.Parts[0].text(nil, 0)
		sentence = fmt.Sprintf("the call through `%s` is left out", quote(callee))
	}
	returnsNothing := e.Outer == nil && e.Statement.Role == source.Returns && e.Body().Subprogram.Result().Is(objfile.TypeVoid)
	if !e.IsDiscarded() && !returnsNothing {
		return e.vaguely(span, sentence), true
	}
	return e.without(span, e.Parts, sentence), true
}

// Cases returns the labels of a switch.
func (s *Statement) Cases() (labels []*Statement) {
	for _, other := range s.Body.Statements[s.Index+1:] {
		if !other.isUnder(s) {
			break
		}
		owner := other.Parent
		for owner.Role != source.Switches {
			owner = owner.Parent
		}
		if other.Role == source.Labels && owner == s {
			labels = append(labels, other)
		}
	}
	return labels
}

func (s *Statement) isUnder(outer *Statement) bool {
	return s.Parent != nil && (s.Parent == outer || s.Parent.isUnder(outer)) || s.Keyword >= 0 && s.Keyword == outer.Keyword
}

// WithoutCase leaves out a label, so that its value takes the default.
func (s *Statement) WithoutCase() (Change, bool) {
	span, ok := s.Body.Written(s.First, s.Last, nil)
	value, _ := s.Root.text(nil, 0)
	if !ok {
		return Change{}, false
	}
	sentence := fmt.Sprintf("the `switch` misses the case for `%s`", quote(value))
	if s.Body.IsRust {
		return s.Root.change(span, value+" if false =>", strings.Replace(sentence, "switch", "match", 1)), true
	}
	return s.Root.change(span, "", sentence), true
}

// WithoutStatement leaves out all of one such as "*p++ = c", with its step.
func (e *Expr) WithoutStatement() (Change, bool) {
	span, ok := e.written(nil)
	steps := e.Parts[0].Has(func(part *Expr) bool { return part.Kind == source.Step })
	if !ok || !steps || !e.IsDiscarded() || e.Kind != source.Assign {
		return Change{}, false
	}
	sentence := fmt.Sprintf("`%s` is left out", shortened(span.Text()))
	if e.Parts[1].Acts() {
		value, _ := e.Parts[1].text(span.Frame, 0)
		sentence = fmt.Sprintf("`%s` behaves as `%s`", shortened(span.Text()), shortened(value))
	}
	return e.without(span, e.Parts[1:], sentence), true
}
