package written

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/objfile"
	"goldrun/internal/source"
)

// A Change is a fault as an edit to the source.
type Change struct {
	Sentence string
	// Diff is nil if the edit does not lie within one line, or may not compile.
	Diff *mutation.Diff
	// Place is where the words that change are written, which may be in the definition of a macro.
	Place source.Position
	// Expr is what changes.
	Expr *Expr
	// IsSettled is set if it gives a clause Value, and IsEndless if that makes the condition of a loop true.
	IsSettled, Value, IsEndless bool
}

// longestQuote is the most source text that a sentence quotes at once.
const longestQuote = 56

func quote(text string) string {
	if len(text) > longestQuote || strings.Contains(text, "`") {
		return "..."
	}
	return text
}

// outermost returns the expression with its brackets.
func (e *Expr) outermost() *source.Node {
	node := e.Node
	for node.Parent != nil && node.Parent.Kind == source.Group {
		node = node.Parent
	}
	return node
}

// written returns the words of an expression. Where brackets of a macro's are all that is beside it, they are the macro's use.
func (e *Expr) written(within *source.Frame) (source.Span, bool) {
	span, ok := e.Body().Written(e.First, e.Last, within)
	for node := e.Parent; node != nil && node.Kind == source.Group; node = node.Parent {
		if outer, isWritten := e.Body().Written(node.First, node.Last, within); isWritten && (!ok || span.IsWithin(outer.Frame)) {
			span, ok = outer, true
		}
	}
	return span, ok
}

// text spells an expression as it is written in a frame, with brackets if an operator that binds so tightly needs them.
func (e *Expr) text(within *source.Frame, tightness int) (string, bool) {
	span, ok := e.written(within)
	if !ok {
		return "...", false
	}
	isLoose := e.Kind == source.Binary && e.Body().Binding(e.Op) < tightness || (e.Kind == source.Choice || e.Kind == source.Assign) && tightness > 0
	if isLoose && span.First != span.Last {
		return "(" + span.Text() + ")", true
	}
	return span.Text(), true
}

// change puts a text in place of some words.
func (e *Expr) change(span source.Span, text, sentence string) Change {
	change := e.vaguely(span, sentence)
	first, last := span.Words[span.First], span.Words[span.Last]
	if first.Line == last.Line && !span.Guessed && last.Text != `""` {
		change.Diff = &mutation.Diff{Line: first.Line, Column: first.Column, Length: last.Column + len(last.Text) - first.Column, Text: text}
		if span.File != e.Body().File {
			change.Diff.File = span.File
		}
	}
	return change
}

// vaguely is a change that has no diff.
func (e *Expr) vaguely(span source.Span, sentence string) Change {
	if span.Macro != "" {
		sentence = fmt.Sprintf("in `%s`, %s", span.Macro, sentence)
	}
	return Change{Sentence: sentence, Place: span.Place(), Expr: e}
}

// Change words a fault. It reports false if the words that would change are not written in one place.
func (f Fault) Change() (Change, bool) {
	switch e := f.Expr; f.Kind {
	case OtherNumber:
		return e.otherNumber(f.Number)
	case Settled:
		return e.Clause.Settle(f.Number != 0)
	case MovedLimit:
		return e.movedLimit(f.Number)
	}
	return f.otherOperator()
}

func behavesAs(old, text string) string {
	return fmt.Sprintf("`%s` behaves as `%s`", old, text)
}

func (f Fault) otherOperator() (Change, bool) {
	e, b := f.Expr, f.Expr.Body()
	sign, ok := b.Written(e.At, e.At, nil)
	if !ok {
		return Change{}, false
	}
	operator, tightness := f.Operator, b.Binding(f.Operator)
	left, hasLeft := e.Parts[0].text(sign.Frame, b.Binding(e.Op))
	switch {
	case e.Kind == source.Unary:
		left, _ = e.Parts[0].text(sign.Frame, math.MaxInt)
		return e.change(sign, "", behavesAs(e.Op+quote(left), quote(left))), true
	case e.Kind == source.Step && e.IsPrefix():
		return e.change(sign, operator+operator, behavesAs(e.Op+quote(left), operator+operator+quote(left))), true
	case e.Kind == source.Step:
		left, _ = e.Parts[0].text(sign.Frame, math.MaxInt)
		return e.change(sign, operator+operator, behavesAs(quote(left)+e.Op, quote(left)+operator+operator)), true
	}
	right, hasRight := e.Parts[1].text(sign.Frame, b.Binding(e.Op)+1)
	if e.Kind == source.Assign {
		right, _ = e.Parts[1].text(sign.Frame, 0)
		operator += "="
	}
	old := strings.Join([]string{quote(left), e.Op, quote(right)}, " ")
	if f.Kind != Reversed && (e.Kind == source.Assign || tightness == b.Binding(e.Op)) {
		if sign.Last+1 < len(sign.Words) && sign.Words.Adjoins(sign.Last+1) && sign.Words.Is(sign.Last+1, "-", "+", "--", "++", "&", "*") {
			return e.change(sign, operator+" ", behavesAs(old, quote(left)+" "+operator+" "+quote(right))), true
		}
		return e.change(sign, operator, behavesAs(old, quote(left)+" "+operator+" "+quote(right))), true
	}
	whole, isWhole := b.Written(e.First, e.Last, sign.Frame)
	if !hasLeft || !hasRight || !isWhole {
		return Change{}, false
	}
	return f.rewritten(whole, old), true
}

// rewritten spells a binary operation anew.
func (f Fault) rewritten(whole source.Span, old string) Change {
	e, b := f.Expr, f.Expr.Body()
	first, second, tightness := e.Parts[0], e.Parts[1], b.Binding(f.Operator)
	if f.Kind == Reversed {
		first, second = second, first
	}
	left, _ := first.text(whole.Frame, tightness)
	right, _ := second.text(whole.Frame, tightness+1)
	text, shown := first.guarded(left, whole)+" "+f.Operator+" "+second.guarded(right, whole), quote(left)+" "+f.Operator+" "+quote(right)
	switch outer := e.Parent; {
	case e.Kind == source.Assign:
		text, shown = right+" = "+text, quote(right)+" = "+shown
	case outer != nil && outer.Kind == source.Binary && outer.Op != "," && tightness != b.Binding(e.Op):
		text = "(" + text + ")"
	}
	change := e.change(whole, text, behavesAs(old, shown))
	if e.Kind == source.Assign && second.Acts() {
		change.Diff = nil
	}
	return change
}

// guarded gives an operand's text back the brackets that a macro has around a parameter, which may stand for any expression.
func (e *Expr) guarded(text string, whole source.Span) string {
	span, ok := e.written(whole.Frame)
	if !ok || span.Macro == "" || span.First != span.Last || span.First <= whole.First || span.Last >= whole.Last {
		return text
	}
	if span.Words.Is(span.First-1, "(") && span.Words.Is(span.Last+1, ")") {
		return "(" + text + ")"
	}
	return text
}

func (e *Expr) movedLimit(step int64) (Change, bool) {
	sign, ok := e.Body().Written(e.At, e.At, nil)
	limit := e.limit()
	span, isWritten := limit.written(sign.Frame)
	if !ok || !isWritten || e.IsFloating() {
		return Change{}, false
	}
	moved, _ := limit.text(sign.Frame, e.Body().Binding("+"))
	moved += map[int64]string{-1: " - 1", 1: " + 1"}[step]
	if limit.isPlainNumber(span) {
		moved = limit.spell(span, limit.Number+step)
	}
	left, _ := e.Parts[0].text(sign.Frame, e.Body().Binding(e.Op))
	right, _ := e.Parts[1].text(sign.Frame, e.Body().Binding(e.Op))
	old, shown := quote(left)+" "+e.Op+" "+quote(right), quote(left)+" "+e.Op+" "+quote(moved)
	if limit == e.Parts[0] {
		shown = quote(moved) + " " + e.Op + " " + quote(right)
	}
	return e.change(span, moved, behavesAs(old, shown)), true
}

// isPlainNumber reports whether a constant is written as one number, with any sign.
func (e *Expr) isPlainNumber(span source.Span) bool {
	last := span.Words[span.Last]
	isNumber := !last.IsName() && !last.IsSign() || strings.HasSuffix(last.Text, "'")
	return e.IsKnown && isNumber && (span.First == span.Last || span.First+1 == span.Last && span.Words.Is(span.First, "-"))
}

// spell writes a number as the constant that it replaces is written.
func (e *Expr) spell(span source.Span, number int64) string {
	old := span.Words[span.Last].Text
	switch isPlain := e.isPlainNumber(span); {
	case old == "true" || old == "false":
		return strconv.FormatBool(number != 0)
	case isPlain && strings.HasSuffix(old, "'") && 0 <= number && number <= '~' && number != '`':
		return old[:strings.IndexByte(old, '\'')] + strconv.QuoteRune(rune(number))
	case isPlain && strings.HasPrefix(strings.ToLower(old), "0x") && (number >= 0 || e.Number < math.MinInt32), number > 100_000 && !isPlain:
		return fmt.Sprintf("%#x", uint64(number))
	}
	return strconv.FormatInt(number, 10)
}

// suffix returns the letters that give a number the type of the constant that it replaces.
func (e *Expr) suffix(span source.Span) string {
	if number, _ := source.ParseNumber(span.Words[span.Last].Text, e.Body().IsRust); e.isPlainNumber(span) || e.Body().IsRust {
		return number.Suffix
	}
	switch {
	case e.Type == nil || isPointer(e.Type):
	case e.Type.Is(objfile.TypeFloat):
		return map[uint64]string{4: "f"}[e.Type.Size]
	case e.Type.Is(objfile.TypeUnsigned):
		return map[uint64]string{4: "u", 8: "ull"}[e.Type.Size]
	case e.Type.Size == 8:
		return "ll"
	}
	return ""
}

// withConstant puts a text in place of a constant. shown is that text without its type, and value the old value.
func (e *Expr) withConstant(span source.Span, text, shown, value string) Change {
	old := strings.TrimSuffix(span.Text(), e.suffix(span))
	if !e.isPlainNumber(span) && span.Text() != "true" && span.Text() != "false" {
		old = fmt.Sprintf("`%s` (%s)", quote(span.Text()), value)
	}
	if text[0] == '-' && span.First > 0 && span.Words.Is(span.First-1, "-") {
		text = "(" + text + ")"
	}
	return e.change(span, text, isa.ConstantSentence(old, shown))
}

// OtherNumber is the fault of a constant whose value the code shows, where the source does not.
func (e *Expr) OtherNumber(old, number int64) (Change, bool) {
	known := *e
	known.Number = old
	change, ok := known.otherNumber(number)
	change.Expr = e
	return change, ok
}

func (e *Expr) otherNumber(number int64) (Change, bool) {
	span, ok := e.written(nil)
	if !ok {
		return Change{}, false
	}
	if e.Is(source.Unary, "~") && e.Parts[0].IsKnown && number == e.Parts[0].Number {
		return Fault{Expr: e, Kind: Dropped}.otherOperator()
	}
	shown, value := e.spell(span, number), e.spell(source.Span{Frame: &source.Frame{Words: source.Words{{Text: "x"}}}}, e.Number)
	text, wanted := shown+e.suffix(span), e.wantedType()
	isPointer := wanted.Is(objfile.TypePointer) || slices.Contains([]string{"NULL", "nullptr"}, span.Text())
	isNamed := !e.isPlainNumber(span) && shown != "true" && shown != "false"
	if isPointer {
		text = "(void *)" + text
	}
	change := e.withConstant(span, text, shown, value)
	if e.Body().IsRust && number < 0 && e.Outer != nil && e.Outer.Type.Is(objfile.TypeUnsigned) {
		change.Diff = nil
	}
	// Only C lets a number stand for any pointer or enumerator.
	if !e.Body().isC() && (isPointer || isNamed && e.Has(func(part *Expr) bool { return part.Kind == source.Name }) && e.isHandedOn()) {
		change.Diff = nil
	}
	return change, true
}

// OtherFloat changes a floating-point constant, or a whole number that is taken for one.
func (e *Expr) OtherFloat(value float64, size int) (Change, bool) {
	span, ok := e.written(nil)
	if !ok || math.IsInf(value, 0) || math.IsNaN(value) {
		return Change{}, false
	}
	shown := strconv.FormatFloat(value, 'g', -1, 8*size)
	text := shown
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	if e.Type.Is(objfile.TypeFloat) {
		text += e.suffix(span)
	}
	return e.withConstant(span, text, shown, strconv.FormatFloat(e.AsFloat(), 'g', -1, 8*size)), true
}

func (b *Body) isC() bool { return b.Subprogram.Home().IsC() }

func (e *Expr) isHandedOn() bool {
	consumer, _ := e.Consumer()
	return consumer == nil || consumer.Operator() == "" || consumer.Compares()
}

// wantedType returns that to which a constant is converted, if an assignment or a return shows it.
func (e *Expr) wantedType() *objfile.Type {
	switch consumer, _ := e.Consumer(); {
	case e.Type.Is(objfile.TypePointer):
	case consumer == nil && e.Statement.Role == source.Returns:
		return e.Body().Subprogram.Result()
	case consumer != nil && consumer.Assigns() && consumer.Operator() == "":
		return consumer.Type
	}
	return e.Type
}
