package prove

import (
	"regexp"
	"slices"

	"goldrun/internal/objfile"
	"goldrun/internal/objfile/ctype"
	"goldrun/internal/source"
)

// volatility says which of a function's accesses may be volatile, whatever the types of their objects say.
type volatility struct{ frame, elsewhere bool }

func (c *code) volatilityOf(f *function) (found volatility) {
	scope, types := f.Object.ScopeAt(f.Start), c.typesOf(f.Object)
	if scope == nil {
		return volatility{elsewhere: true}
	}
	for _, local := range types.Locals(scope) {
		found.frame = found.frame || hasVolatile(local)
		if plain := local.Plain(); plain.Kind == ctype.Pointer && hasVolatile(plain.Inner) {
			// It may have been given a plain pointer, unless it is to a structure that the caller gave.
			found.elsewhere = found.elsewhere || isQualified(plain.Inner) || !takesPointerTo(f.signature, plain.Inner)
		}
	}
	// A cast leaves no trace but in the source.
	for _, body := range scope.Bodies {
		syntax := f.Object.Syntax(body, scope.Unit)
		found.elsewhere = found.elsewhere || syntax == nil || mayCastToVolatile(syntax, func(name source.Token) (*ctype.Type, bool) {
			meanings := scope.Lookup(body, name.Text, name.Site.Line)
			if len(meanings) == 0 || meanings[0].Kind != objfile.NamesType {
				return nil, len(meanings) > 0
			}
			return types.Named(meanings[0]), true
		})
	}
	return found
}

func takesPointerTo(signature, target *ctype.Type) bool {
	return signature != nil && slices.ContainsFunc(signature.Members, func(parameter ctype.Field) bool {
		plain := parameter.Type.Plain()
		return plain.Kind == ctype.Pointer && plain.Inner.Plain() == target.Plain()
	})
}

var (
	saysVolatile = regexp.MustCompile(`^_*(volatile|asm|Atomic|IO|I|O|IOM|IM|OM)_*$|^_*(atomic|sync|c11_atomic)_|_volatile$`)
	macroName    = regexp.MustCompile(`^_*[A-Z][A-Z0-9_]+$`)
	plainType    = regexp.MustCompile(`^(void|char|short|int|long|signed|unsigned|float|double|const|_Bool|bool|u?int\d+_t|size_t)$`)
)

// mayCastToVolatile reads a function whose macros have been expanded, as far as they were found. lookUp says
// whether a name is known, and gives the type if it is that of one.
func mayCastToVolatile(f *source.Function, lookUp func(source.Token) (*ctype.Type, bool)) bool {
	isAt := func(i int, text string) bool { return i < len(f.Tokens) && f.Tokens[i].Text == text }
	inBody := false
	for i, token := range f.Tokens {
		if inBody = inBody || token.Text == "{"; !inBody || !(source.Word{Text: token.Text}).IsName() {
			continue
		}
		named, isKnown := lookUp(token)
		castsToPointer := isAt(i+1, "*") && (isAt(i+2, ")") || isAt(i+2, ">"))
		switch {
		case named != nil && (hasVolatile(named) || named.Plain().Kind == ctype.Pointer && hasVolatile(named.Plain().Inner)):
			return true
		case isKnown:
		case saysVolatile.MatchString(token.Text):
			return true
		case castsToPointer && !plainType.MatchString(token.Text):
			return true
		case isAt(i+1, "(") && macroName.MatchString(token.Text):
			return true
		}
	}
	return false
}
