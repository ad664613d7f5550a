package emit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"goldrun/internal/mutation/scope"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/objfile/ctype"
)

// declarations gathers what a file needs ahead of its tests, each thing after those that it is made of.
type declarations struct {
	headers            map[string]bool
	types, externals   []string
	tags               map[*ctype.Type]string
	declared, complete map[string]bool
	enumerators        map[string]string // the name that each has here, by its enum's tag and its own name
	spellings          map[string]string // of functions and globals, by symbol
	// taken has the names that no variable of a test may have.
	taken map[string]bool
}

func newDeclarations() *declarations {
	d := &declarations{
		headers: map[string]bool{"stddef.h": true}, tags: map[*ctype.Type]string{}, declared: map[string]bool{},
		complete: map[string]bool{}, enumerators: map[string]string{}, spellings: map[string]string{}, taken: map[string]bool{},
	}
	for name := range strings.FieldsSeq("i main failures free malloc memset strcmp printf fork isnan errno stdin stdout stderr fail skip linux unix") {
		d.taken[name] = true
	}
	return d
}

// unique returns a name that is not taken, and takes it.
func unique(taken map[string]bool, wanted string) string {
	name := wanted
	for n := 2; taken[name]; n++ {
		name = fmt.Sprint(wanted, "_", n)
	}
	taken[name] = true
	return name
}

var standardType = regexp.MustCompile(`^(u?int(8|16|32|64|ptr|max)_t|size_t|ptrdiff_t)$`)

// spell returns a declaration of a name, or with none the type alone.
func (d *declarations) spell(t *ctype.Type, name string) string {
	switch t.Kind {
	case ctype.Pointer:
		if inner := d.visible(t.Inner); inner.Kind == ctype.Array || inner.Kind == ctype.Function {
			return d.spell(inner, "(*"+name+")")
		}
		return d.spell(t.Inner, "*"+name)
	case ctype.Array:
		d.define(t.Inner)
		return d.spell(t.Inner, fmt.Sprintf("%s[%d]", name, t.Count))
	case ctype.Function:
		return d.spell(unqualified(t.Inner), name+"("+d.parameters(t, func(i int) string { return script.Identifier(t.Members[i].Name) })+")")
	case ctype.Const, ctype.Volatile:
		return d.spellQualified(t, name)
	case ctype.Other:
		return fmt.Sprintf("unsigned char %s[%d]", name, t.Size)
	}
	if visible := d.visible(t); visible != t {
		return d.spell(visible, name)
	}
	return strings.TrimSpace(d.name(t) + " " + name)
}

func (d *declarations) spellQualified(t *ctype.Type, name string) string {
	word := map[ctype.Kind]string{ctype.Const: "const ", ctype.Volatile: "volatile "}[t.Kind]
	switch inner := d.visible(t.Inner); inner.Kind {
	case ctype.Pointer:
		return d.spell(inner, word+name)
	case ctype.Array:
		return d.spell(&ctype.Type{Kind: ctype.Array, Count: inner.Count, Inner: &ctype.Type{Kind: t.Kind, Inner: inner.Inner}}, name)
	case t.Kind:
		return d.spell(inner, name)
	default:
		return word + d.spell(inner, name)
	}
}

func (d *declarations) parameters(function *ctype.Type, nameOf func(index int) string) string {
	var list []string
	for i, parameter := range function.Members {
		list = append(list, d.spell(unqualified(parameter.Type), nameOf(i)))
	}
	if function.Variadic && list != nil {
		list = append(list, "...")
	}
	return cmp.Or(strings.Join(list, ", "), "void")
}

// visible looks through the typedefs that the file's own headers may have too.
func (d *declarations) visible(t *ctype.Type) *ctype.Type {
	for t.Kind == ctype.Typedef && !standardType.MatchString(t.Name) && (scope.IsSystemHeader(t.File) || t.File == "" || script.Identifier(t.Name) != t.Name) {
		if t.Inner.Name == "" && d.tags[t.Inner] == "" && t.Name != "" {
			d.tags[t.Inner] = script.Identifier(t.Name) + "_copy"
		}
		t = t.Inner
	}
	return t
}

// unqualified returns the type of a variable that can be given a value.
func unqualified(t *ctype.Type) *ctype.Type {
	if !t.IsConst() {
		return t
	}
	if t.Kind == ctype.Array {
		return &ctype.Type{Kind: ctype.Array, Count: t.Count, Inner: unqualified(t.Inner)}
	}
	return unqualified(t.Inner)
}

var wordOrder = strings.NewReplacer(
	"long long unsigned int", "unsigned long long", "long unsigned int", "unsigned long", "short unsigned int", "unsigned short",
	"long long int", "long long", "long int", "long", "short int", "short", "_Bool", "bool")

// name declares a type that has one, as far as a pointer to it needs.
func (d *declarations) name(t *ctype.Type) string {
	switch t.Kind {
	case ctype.Void:
		return "void"
	case ctype.Typedef:
		return d.typedef(t)
	case ctype.Enum:
		return d.enum(t)
	case ctype.Struct, ctype.Union:
		name := d.record(t)
		if !d.declared[name] {
			d.declared[name], d.types = true, append(d.types, name+";")
		}
		return name
	case ctype.Bool:
		d.headers["stdbool.h"] = true
	}
	if standardType.MatchString(t.Name) {
		d.headers["stdint.h"] = true
	}
	return wordOrder.Replace(t.Name)
}

func (d *declarations) typedef(t *ctype.Type) string {
	if standardType.MatchString(t.Name) {
		d.headers["stdint.h"] = true
		return t.Name
	}
	inner := t.Inner
	for inner.Kind == ctype.Const || inner.Kind == ctype.Volatile {
		inner = inner.Inner
	}
	if inner.Name == "" && d.tags[inner] == "" {
		d.tags[inner] = t.Name
	}
	if !d.declared[t.Name] {
		if inner.Kind == ctype.Struct || inner.Kind == ctype.Union {
			d.declared[d.record(inner)] = true // the typedef does that
		}
		d.declared[t.Name], d.taken[t.Name] = true, true
		text := "typedef " + d.spell(t.Inner, t.Name) + ";"
		d.types = append(d.types, text)
	}
	return t.Name
}

func (d *declarations) tag(t *ctype.Type) string {
	switch {
	case d.tags[t] != "":
	case t.Name == "":
		d.tags[t] = unique(d.taken, "unnamed")
	case scope.IsSystemHeader(t.File):
		d.tags[t] = script.Identifier(t.Name) + "_copy"
	default:
		d.tags[t] = script.Identifier(t.Name)
	}
	return d.tags[t]
}

func (d *declarations) record(t *ctype.Type) string {
	if t.Kind == ctype.Union {
		return "union " + d.tag(t)
	}
	return "struct " + d.tag(t)
}

// enum gives an integer type instead where C has no enum of that size.
func (d *declarations) enum(t *ctype.Type) string {
	tag, least, isNegative := d.tag(t), 1, slices.ContainsFunc(t.Enumerators, func(e ctype.Enumerator) bool { return e.Value < 0 })
	for _, e := range t.Enumerators {
		for ; least < 8 && (isNegative && e.Value>>(8*least-1) != e.Value>>63 || !isNegative && e.Value>>(8*least) != 0); least *= 2 {
		}
	}
	name, attribute := "enum "+tag, ""
	if t.Size < 4 && t.Size == least {
		attribute = "__attribute__((packed)) "
	} else if t.Size != max(least, 4) || len(t.Enumerators) == 0 {
		d.headers["stdint.h"] = true
		name = fmt.Sprintf("%sint%d_t", map[bool]string{false: "u"}[isNegative], 8*t.Size)
	}
	if d.declared["enum "+tag] || len(t.Enumerators) == 0 {
		return name
	}
	d.declared["enum "+tag] = true
	var items []string
	for i, e := range t.Enumerators {
		item := unique(d.taken, script.Identifier(e.Name))
		if d.enumerators[tag+"."+e.Name] = item; i == 0 && e.Value != 0 || i > 0 && e.Value != t.Enumerators[i-1].Value+1 {
			item += fmt.Sprint(" = ", e.Value)
		}
		items = append(items, item)
	}
	d.types = append(d.types, "enum "+attribute+tag+" "+braced(items, "")+";")
	return name
}

// define makes a type complete, so that it has a size and fields.
func (d *declarations) define(t *ctype.Type) {
	for ; t != t.Plain() || t.Kind == ctype.Array; t = t.Inner {
		if t.Kind == ctype.Typedef && d.visible(t) == t {
			d.typedef(t)
		}
	}
	if t.Kind != ctype.Struct && t.Kind != ctype.Union || t.Incomplete || d.complete[d.record(t)] {
		return
	}
	name := d.record(t)
	d.complete[name], d.declared[name] = true, true
	text := name + " " + d.fields(t, "") + ";"
	if last := len(d.types) - 1; last >= 0 && d.types[last] == name+";" {
		d.types = d.types[:last]
	}
	d.types = append(d.types, text)
}

// fields spells every gap, unless the compiler would lay the structure out as it is anyway.
func (d *declarations) fields(t *ctype.Type, indent string) string {
	var text strings.Builder
	isNatural, end, gaps := hasNaturalLayout(t), 0, 0
	line := func(format string, args ...any) { fmt.Fprintf(&text, indent+"    "+format+";\n", args...) }
	skipTo := func(bit int) {
		if spare := min(-end&7, bit-end); !isNatural && spare > 0 {
			line("unsigned char : %d", spare)
			end += spare
		}
		if !isNatural && bit-end >= 8 {
			gaps++
			line("unsigned char gap_%d[%d]", gaps, (bit-end)/8)
			end += (bit - end) &^ 7
		}
		if !isNatural && bit > end {
			line("unsigned char : %d", bit-end)
		}
	}
	for _, member := range t.Members {
		if t.Kind == ctype.Struct && member.BitOffset < end || member.Name == "" && member.BitSize > 0 {
			continue
		}
		if skipTo(member.BitOffset); member.Name == "" && member.Type.Plain().Members != nil {
			plain := member.Type.Plain()
			line("%s %s", map[bool]string{true: "union", false: "struct"}[plain.Kind == ctype.Union], d.fields(plain, indent+"    "))
		} else if d.define(member.Type); member.BitSize > 0 {
			line("%s : %d", d.spell(unqualified(member.Type), script.Identifier(member.Name)), member.BitSize)
		} else {
			line("%s", d.spell(unqualified(member.Type), script.Identifier(member.Name)))
		}
		if t.Kind == ctype.Struct {
			end = member.BitOffset + cmp.Or(member.BitSize, 8*member.Type.SizeOf())
		}
	}
	if skipTo(8 * t.Size); isNatural {
		return "{\n" + text.String() + indent + "}"
	}
	return fmt.Sprintf("{\n%s%s} __attribute__((packed, aligned(%d)))", text.String(), indent, min(script.AlignmentOf(t), t.Size&-t.Size))
}

// hasNaturalLayout is false of a structure that is packed, over-aligned or has fields without names.
func hasNaturalLayout(t *ctype.Type) bool {
	roundUp := func(x, to int) int { return (x + to - 1) / to * to }
	end, size := 0, 0
	for _, member := range t.Members {
		unit, width := 8*script.AlignmentOf(member.Type), cmp.Or(member.BitSize, 8*member.Type.SizeOf())
		start := roundUp(end, unit)
		if member.BitSize > 0 && end/unit == (end+width-1)/unit {
			start = end
		}
		isUsual := member.Type.Alignment == 0 && member.Type.Plain().Kind != ctype.Other && (member.Name != "" || member.BitSize == 0)
		if start != member.BitOffset || !isUsual {
			return false
		}
		if size = max(size, start+width); t.Kind == ctype.Struct {
			end = size
		}
	}
	return t.Alignment == 0 && roundUp(size, 8*script.AlignmentOf(t)) == 8*t.Size
}

// braced puts a list on one line, or on several if it is long.
func braced(items []string, indent string) string {
	const width = 96
	if whole := strings.Join(items, ", "); len(indent)+len(whole) < width-24 {
		return "{" + whole + "}"
	}
	text, line := "{\n", indent+"   "
	for _, item := range items {
		if len(line)+len(item) > width {
			text, line = text+line+"\n", indent+"   "
		}
		line += " " + item + ","
	}
	return text + line + "\n" + indent + "}"
}

// external declares a function or a variable once, and returns what it is called here.
func (d *declarations) external(symbol, spelling string, declare func(name string) string) string {
	if name, known := d.spellings[symbol]; known {
		return name
	}
	name, label := symbol, ""
	if symbol != spelling || script.Identifier(symbol) != symbol {
		name, label = unique(d.taken, script.Identifier(spelling)), fmt.Sprintf(" __asm__(%q)", symbol)
	}
	d.spellings[symbol], d.taken[name] = name, true
	text := declare(name) + label + ";"
	d.externals = append(d.externals, text)
	return name
}

func (d *declarations) function(f *script.Function) string {
	if f.OfLibrary {
		d.headers["stdlib.h"] = true
		return f.Name
	}
	if f.Stub != script.NoStub && f.Stub != script.StandIn {
		return f.Name
	}
	return d.external(cmp.Or(f.Family, f).Name, f.Spelling, func(name string) string {
		for _, parameter := range append(slices.Clip(f.Parameters), script.Parameter{Shape: f.Result}) {
			if parameter.ByValue {
				d.define(parameter.Target.Declared)
			}
		}
		return d.spell(f.Type, name)
	})
}

func (d *declarations) global(g *script.Global) string {
	if g.OfStub {
		return g.Name
	}
	return d.external(g.Name, g.Spelling, func(name string) string {
		d.define(g.Pointer.Target.Declared)
		return "extern " + d.spell(g.Pointer.Target.Declared, name)
	})
}
