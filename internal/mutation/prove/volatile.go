package prove

import (
	"iter"
	"regexp"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/objfile"
	"goldrun/internal/objfile/ctype"
	"goldrun/internal/source"
)

// volatility says which of a function's accesses may be volatile, whatever the types of their pointers say.
type volatility struct {
	// frame is set if it has a volatile variable, and elsewhere if it may make a plain pointer volatile.
	frame, elsewhere bool
	// none is set if nothing that its source names leads to anything volatile.
	none bool
}

func (c *code) volatilityOf(f *function) volatility {
	scope, types := f.Object.ScopeAt(f.Start), c.typesOf(f.Object)
	if scope == nil {
		return volatility{elsewhere: true}
	}
	found, seen := volatility{none: true}, map[*ctype.Type]bool{}
	for _, local := range types.Locals(scope) {
		found.frame, found.none = found.frame || hasVolatile(local), found.none && !leadsToVolatile(local, seen)
		if plain := local.Plain(); plain.Kind == ctype.Pointer && hasVolatile(plain.Inner) {
			// It may have been given a plain pointer, unless it is to a structure that the caller gave.
			found.elsewhere = found.elsewhere || isQualified(plain.Inner) || !takesPointerTo(f.signature, plain.Inner)
		}
	}
	// A cast leaves no trace but in the source.
	for _, body := range scope.Bodies {
		syntax := f.Object.Syntax(body, scope.Unit)
		if syntax == nil {
			return volatility{frame: found.frame, elsewhere: true}
		}
		for use := range namesIn(syntax.Tokens) {
			meanings := scope.Lookup(body, use.Text, use.Site.Line)
			if len(meanings) == 0 || use.isMember {
				found.elsewhere, found.none = found.elsewhere || use.mayCast(), found.none && use.isHarmless()
			}
			for _, meaning := range meanings {
				t := types.Named(meaning)
				isCast := meaning.Kind == objfile.NamesType && (hasVolatile(t) || t.Plain().Kind == ctype.Pointer && hasVolatile(t.Plain().Inner))
				found.elsewhere, found.none = found.elsewhere || isCast, found.none && !leadsToVolatile(t, seen)
			}
		}
	}
	found.none = found.none && !found.elsewhere && f.Symbol == f.Name // C++ reaches objects by names that are not looked up
	return found
}

func takesPointerTo(signature, target *ctype.Type) bool {
	return signature != nil && slices.ContainsFunc(signature.Members, func(parameter ctype.Field) bool {
		plain := parameter.Type.Plain()
		return plain.Kind == ctype.Pointer && plain.Inner.Plain() == target.Plain()
	})
}

// leadsToVolatile follows pointers too. It passes over the types that it has seen.
func leadsToVolatile(t *ctype.Type, seen map[*ctype.Type]bool) bool {
	if t == nil || seen[t] {
		return false
	}
	seen[t] = true
	return t.Kind == ctype.Volatile || leadsToVolatile(t.Inner, seen) ||
		t.Kind != ctype.Function && slices.ContainsFunc(t.Members, func(member ctype.Field) bool { return leadsToVolatile(member.Type, seen) })
}

// A use is a name in a function's body, whose macros have been expanded as far as they were found.
type use struct {
	source.Token
	isMember, isCalled, isLabel bool
	// isFollowed says that the result of the call is used as a pointer, and isPointed that a cast makes a pointer to it.
	isFollowed, isPointed bool
}

func namesIn(tokens []source.Token) iter.Seq[use] {
	isAt := func(i int, texts ...string) bool {
		return 0 <= i && i < len(tokens) && slices.Contains(texts, tokens[i].Text)
	}
	afterBrackets := func(i int) int {
		for depth := 0; i < len(tokens); i++ {
			if depth += int(ir.Truth(isAt(i, "("))) - int(ir.Truth(isAt(i, ")"))); depth == 0 {
				break
			}
		}
		for i++; isAt(i, ")"); i++ {
		}
		return i
	}
	return func(yield func(use) bool) {
		body := slices.IndexFunc(tokens, func(token source.Token) bool { return token.Text == "{" })
		for i := max(body, 0); i < len(tokens); i++ {
			if !(source.Word{Text: tokens[i].Text}).IsName() {
				continue
			}
			made := use{Token: tokens[i], isMember: isAt(i-1, ".", "->"), isCalled: isAt(i+1, "(")}
			made.isLabel = isAt(i-1, "goto") || isAt(i+1, ":") && isAt(i-1, ";", "{", "}", ":")
			made.isPointed = isAt(i+1, "*") && isAt(i+2, ")", ">")
			made.isFollowed = made.isCalled && (isAt(i-1, "*") || isAt(i-1, "(") && isAt(i-2, "*") || isAt(afterBrackets(i+1), "->", "[", "."))
			if !yield(made) {
				return
			}
		}
	}
}

var (
	saysVolatile = regexp.MustCompile(`^_*(volatile|asm|Atomic|IO|I|O|IOM|IM|OM)_*$|^_*(atomic|sync|c11_atomic)_|_volatile$`)
	macroName    = regexp.MustCompile(`^_*[A-Z][A-Z0-9_]+$`)
	plainWord    = regexp.MustCompile(`^(void|char|short|int|long|signed|unsigned|float|double|const|_Bool|bool|u?int(\d+|ptr)_t|s?size_t|ptrdiff_t|` +
		`if|else|for|while|do|switch|case|default|break|continue|return|goto|sizeof|static|struct|union|enum|register|` +
		`true|false|NULL|EOF|NAN|INFINITY|HUGE_VAL|[A-Z0-9]+_(MAX|MIN|EPSILON|BIT)|U?INT\d+_C|__(func|FILE|LINE)__)$`)
)

// mayCast is for a name that debug information lacks.
func (u use) mayCast() bool {
	if u.isMember || plainWord.MatchString(u.Text) {
		return false
	}
	return saysVolatile.MatchString(u.Text) || u.isPointed || u.isCalled && macroName.MatchString(u.Text)
}

// isHarmless reports whether such a name is sure not to stand for anything volatile.
func (u use) isHarmless() bool {
	return u.isMember || u.isLabel || plainWord.MatchString(u.Text) || u.isCalled && !u.isFollowed
}
