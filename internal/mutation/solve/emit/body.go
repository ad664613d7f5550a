package emit

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/objfile/ctype"
)

// body writes the statements of one test.
type body struct {
	*declarations
	*Test
	checker *checker
	isCxx   bool
	indent  string
	lines   []string

	variables []script.Variable
	names     []string
	// uses counts the places that start from each variable.
	uses  []int
	local map[string]bool
	// declares is set once it has a variable of its own.
	declares bool
}

func newBody(d *declarations, test *Test, checker *checker, isCxx bool, indent string) *body {
	b := &body{declarations: d, Test: test, checker: checker, isCxx: isCxx, indent: indent, variables: test.Variables(test.Script)}
	b.names, b.uses = make([]string, len(b.variables)), make([]int, len(b.variables))
	use := func(id script.ID, step int) {
		if index := script.Find(b.variables, id, step); index >= 0 {
			b.uses[index]++
		}
	}
	for i, step := range test.Script {
		b.declareStep(step)
		step.Touches(func(id script.ID, makes bool) {
			if !makes {
				use(id, i)
			}
		})
		for _, claims := range test.checksAfter(i) {
			use(claims[0].Check.Place.Variable, i)
			use(claims[0].Check.Other.Variable, i)
		}
	}
	b.local = maps.Clone(d.taken)
	return b
}

// declareStep comes ahead of all naming, so that no variable hides a function or a type.
func (b *body) declareStep(step *script.Step) {
	if f := b.Function(step.Call); f != nil {
		b.function(f)
	}
	for _, slot := range b.Slots(step) {
		if slot.Object != nil {
			b.define(slot.Target.Declared)
		}
	}
}

// checksAfter returns the claims that have a check after a step, grouped by that check.
func (t *Test) checksAfter(step int) (groups [][]Claim) {
	for _, claim := range t.Claims {
		if claim.Step != step || claim.Ending != "" {
			continue
		}
		if index := slices.IndexFunc(groups, func(group []Claim) bool { return reflect.DeepEqual(group[0].Check, claim.Check) }); index >= 0 {
			groups[index] = append(groups[index], claim)
		} else {
			groups = append(groups, []Claim{claim})
		}
	}
	// A pointer is checked before what it points to.
	slices.SortStableFunc(groups, func(a, b []Claim) int {
		x, y := &a[0].Check, &b[0].Check
		return cmp.Or(len(x.Place.Hops)-len(y.Place.Hops), int(x.Relation)-int(y.Relation))
	})
	return groups
}

func (b *body) line(format string, args ...any) {
	b.lines = append(b.lines, b.indent+fmt.Sprintf(format, args...))
}

func (b *body) catches(claims []Claim) {
	var faults []string
	for _, claim := range claims {
		if claim.Fault != "" && claim.Ending != "" {
			faults = append(faults, comment(claim.Fault+" (the mutant "+claim.Ending+")"))
		} else if claim.Fault != "" {
			faults = append(faults, comment(claim.Fault))
		}
	}
	if faults != nil {
		b.line("/* Catches %s */", strings.Join(faults, "\n"+b.indent+"       and "))
	}
}

func (b *body) write() []string {
	for i, step := range b.Script {
		if step.Set != nil {
			place, shape := b.place(step.Set, i)
			b.line("%s = %s;", place, b.value(step.Args[0], shape, i))
		} else {
			b.writeCall(i)
		}
	}
	return b.lines
}

func (b *body) writeCall(index int) {
	step := b.Script[index]
	f, call := b.Function(step.Call), b.call(index)
	crashes := slices.DeleteFunc(slices.Clone(b.Claims), func(c Claim) bool { return c.Step != index || c.Ending == "" })
	groups, result := b.checksAfter(index), script.Find(b.variables, step.Result, index)
	if step.Again > 0 {
		times := step.Again
		if result < 0 || b.uses[result] == 0 {
			times++
		}
		b.catches(crashes)
		if times > 1 {
			b.line("for (int i = 0; i < %d; i++)\n%s    %s;", times, b.indent, call)
		} else {
			b.line("%s;", call)
		}
		if crashes = nil; times > step.Again {
			call = ""
		}
	}
	isUsed := result >= 0 && b.uses[result] > 0
	isCheckedOnce := isUsed && b.uses[result] == 1 && len(groups) > 0 && groups[0][0].Check.Place.Variable == step.Result &&
		len(groups[0][0].Check.Place.Hops) == 0 && !f.Result.IsFloat() && !f.Result.ByValue
	switch {
	case isCheckedOnce:
		b.names[result], groups[0] = call, slices.Concat(groups[0], crashes)
	case isUsed:
		b.catches(crashes)
		b.line("%s = %s;", b.spell(unqualified(f.Type.Inner), b.christen(result, resultName(f))), call)
	case call != "":
		b.catches(crashes)
		b.line("%s;", call)
	}
	for _, claims := range groups {
		b.catches(claims)
		b.line("%s;", b.check(&claims[0].Check))
	}
}

// call declares the objects of a step, and returns its expression.
func (b *body) call(index int) string {
	step := b.Script[index]
	slots := b.Slots(step)
	for _, slot := range slots {
		if slot.Object != nil && !b.isLiteral(slot.Value, slot.Shape, index) {
			b.declare(slot, index)
		}
	}
	for _, slot := range slots {
		if slot.Object != nil && !isArrayOfNumbers(slot.Target) {
			b.assignFields(slot, index)
		}
	}
	var args []string
	f := b.Function(step.Call)
	for i, parameter := range f.Parameters {
		args = append(args, b.argument(step.Args[i], parameter.Shape, index, i >= len(f.Type.Members)))
	}
	return b.function(f) + "(" + strings.Join(args, ", ") + ")"
}

func resultName(f *script.Function) string {
	switch {
	case !f.Result.IsPointer() || f.Result.ByValue:
		return "result"
	case f.Result.Target.IsChar():
		return "text"
	case f.Result.Target.IsRecord():
		return strings.TrimSuffix(strings.ToLower(script.Identifier(f.Result.Target.Key)), "_t")
	}
	return "pointer"
}

func (b *body) christen(variable int, wanted string) string {
	b.names[variable], b.declares = unique(b.local, script.Identifier(wanted)), true
	return b.names[variable]
}

func (b *body) isLiteral(v *script.Value, pointer *script.Shape, step int) bool {
	return pointer.Target.IsConstChar() && b.uses[script.Find(b.variables, v.Object.ID, step)] == 0
}

func isArrayOfNumbers(target *script.Shape) bool {
	return target.IsNumber() || target.Kind == ctype.Void
}

// isSingle reports whether an object is declared as one value, and not as an array.
func isSingle(object *script.Object, target *script.Shape) bool {
	return len(object.Data) == target.Size && !target.IsByte()
}

func (b *body) declare(slot script.Slot, step int) {
	const largestOnStack = 256
	object, target := slot.Object, slot.Target
	wanted := cmp.Or(slot.Name, "data")
	if wanted == "this" {
		wanted = "object"
	}
	name, element := b.christen(script.Find(b.variables, object.ID, step), wanted), unqualified(target.Declared)
	if !isSingle(object, target) {
		name += fmt.Sprintf("[%d]", len(object.Data)/target.Size)
	}
	declaration := b.spell(element, name)
	if target.Kind == ctype.Void {
		declaration = "unsigned char " + name + " __attribute__((aligned(8)))"
	}
	if len(object.Data) > largestOnStack {
		declaration = "static " + declaration
	}
	switch {
	case target.IsNumber() && isSingle(object, target):
		b.line("%s = %s;", declaration, b.number(target, target.Leaves[0].Get(object.Data)))
	case isArrayOfNumbers(target):
		b.line("%s = %s;", declaration, b.initialiser(&target.Leaves[0], object.Data, b.indent))
	case target.IsPointer() && isSingle(object, target):
		b.line("%s = NULL;", declaration)
	case len(object.Data) > largestOnStack:
		b.line("%s;", declaration)
	case !isPlainRecord(target.Plain):
		b.headers["string.h"] = true
		name, _, _ = strings.Cut(name, "[")
		b.line("%s;\n%smemset(&%s, 0, sizeof %[3]s);", declaration, b.indent, name)
	case b.isCxx:
		b.line("%s = {};", declaration)
	default:
		b.line("%s = {0};", declaration)
	}
}

// isPlainRecord is false where an initialiser might leave some bytes as they were.
func isPlainRecord(t *ctype.Type) bool {
	switch t = t.Plain(); t.Kind {
	case ctype.Array:
		return isPlainRecord(t.Inner)
	case ctype.Struct:
		return len(t.Members) > 0 && !slices.ContainsFunc(t.Members, func(m ctype.Field) bool { return !isPlainRecord(m.Type) })
	}
	return t.Kind != ctype.Union
}

func (b *body) assignFields(slot script.Slot, step int) {
	object, target := slot.Object, slot.Target
	assign := func(hop script.Hop, value script.Value) {
		place, shape := b.place(&script.Place{Variable: object.ID, Hops: []script.Hop{hop}}, step)
		b.line("%s = %s;", place, b.value(value, shape, step))
	}
	for element := range len(object.Data) / target.Size {
		for index := range target.Leaves {
			leaf := &target.Leaves[index]
			for item := 0; item < leaf.Count() && !leaf.IsPointer(); item++ {
				if bits := leaf.Get(object.Data[element*target.Size+leaf.Offset+item*leaf.Size:]); bits != 0 {
					assign(script.Hop{Element: element, Leaf: index, Item: item}, script.Value{Bits: bits})
				}
			}
		}
	}
	for _, pointer := range object.Pointers {
		hop, _ := target.HopAt(pointer.Offset)
		assign(hop, pointer.Value)
	}
}

// argument spells out the type of a further argument, which no prototype gives it.
func (b *body) argument(v script.Value, shape *script.Shape, step int, isFurther bool) string {
	text := b.value(v, shape, step)
	switch object, isAddress := strings.CutPrefix(parenthesised(text), "&"); {
	case shape.ByValue && isAddress:
		return object
	case shape.ByValue:
		return "*" + parenthesised(text)
	case isFurther && (text == "NULL" || v.Ref != nil || shape.IsNumber() && !shape.IsFloat() && shape.Size == 8):
		return "(" + b.spell(shape.Declared, "") + ")" + parenthesised(text)
	}
	return text
}

// value spells what is passed for a shape.
func (b *body) value(v script.Value, shape *script.Shape, step int) string {
	switch {
	case v.Function != "":
		return b.function(b.Function(v.Function))
	case v.Object != nil && b.isLiteral(&v, shape, step):
		return quote(bytes.TrimSuffix(v.Object.Data, []byte{0}), b.indent)
	case v.Object != nil:
		text, _ := b.place(&script.Place{Variable: v.Object.ID}, step)
		return text
	case v.Ref == nil:
		return b.number(shape, v.Bits)
	}
	text, found := b.place(v.Ref, step)
	text, isSameType := b.offset(text, found, v.Bits)
	if !shape.IsPointer() || isSameType && shape.Accepts(found) && found.Target.Kind != ctype.Void || shape.Target.Key == "void" && shape.Accepts(found) {
		return text
	}
	return fmt.Sprintf("(%s)%s", b.spell(unqualified(shape.Declared), ""), parenthesised(text))
}

// offset adds bytes to a pointer.
func (b *body) offset(pointer string, shape *script.Shape, bytes uint64) (text string, isSameType bool) {
	switch {
	case bytes == 0:
		return pointer, true
	case shape.Target.Kind != ctype.Void && !shape.Target.Opaque && int(bytes)%shape.Target.Size == 0:
		b.define(shape.Target.Declared)
		return fmt.Sprintf("%s + %d", pointer, int(bytes)/shape.Target.Size), true
	}
	return fmt.Sprintf("(char *)%s + %d", pointer, int(bytes)), false
}

func parenthesised(text string) string {
	if strings.Contains(text, " + ") {
		return "(" + text + ")"
	}
	return text
}

func (b *body) place(place *script.Place, step int) (text string, shape *script.Shape) {
	// isValue says that text is not the pointer, but the one thing that it points to.
	isValue, isDeclared := true, true
	if global := b.Global(place.Global); global != nil {
		text, shape = b.global(global), global.Pointer
	} else {
		index := script.Find(b.variables, place.Variable, step)
		variable := b.variables[index]
		text, shape, isDeclared = b.names[index], variable.Shape, variable.Object != nil
		isValue = isDeclared && isSingle(variable.Object, shape.Target)
	}
	for _, hop := range place.Hops {
		_, leaf := shape.Target.At(hop)
		switch b.define(shape.Target.Declared); {
		case isValue:
			text += leaf.Path
		case shape.Target.Kind == ctype.Void && !isDeclared:
			text = fmt.Sprintf("((const unsigned char *)%s)[%d]", text, hop.Element)
		case hop.Element == 0 && !isDeclared && strings.HasPrefix(leaf.Path, "."):
			text += "->" + leaf.Path[1:]
		default:
			text += fmt.Sprintf("[%d]%s", hop.Element, leaf.Path)
		}
		if shape, isValue, isDeclared = leaf.Shape, false, false; leaf.Items > 0 {
			text += fmt.Sprintf("[%d]", hop.Item)
		}
	}
	if isValue {
		text = "&" + text
	}
	return text, shape
}

// sides returns what a check looks at, and what it expects.
func (b *body) sides(check *script.Check) (got, want string, shape *script.Shape) {
	got, shape = b.place(&check.Place, check.Step)
	switch check.Relation {
	case script.Equals:
		want = b.number(shape, check.Want)
	case script.NotNull:
		want = "not NULL"
	case script.PointsAt:
		other, found := b.place(&check.Other, check.Step)
		other, isSameType := b.offset(other, found, check.Want)
		if want = other; !isSameType || found.Target.Key != shape.Target.Key || found.Target.Kind == ctype.Void {
			want = "(const void *)" + parenthesised(other)
		}
	case script.ArraySpells:
		got = strings.TrimSuffix(got, "[0]")
		fallthrough
	default:
		want = quote(check.Text, b.indent)
	}
	return got, want, shape
}

func (b *body) check(check *script.Check) string {
	got, want, shape := b.sides(check)
	fill := func(template string) string { return strings.NewReplacer("GOT", got, "WANT", want).Replace(template) }
	holds := func(condition string) string {
		return fill(strings.Replace(b.checker.holds, "CONDITION", condition, 1))
	}
	var special, condition string
	switch {
	case check.Relation == script.Spells || check.Relation == script.ArraySpells:
		special, condition = b.checker.text, "strcmp(GOT, WANT) == 0"
		b.headers["string.h"] = b.headers["string.h"] || special == ""
	case check.Relation == script.NotNull:
		special, condition = b.checker.notNull, "GOT != NULL"
	case check.Relation == script.Equals && shape.IsPointer():
		special, condition = b.checker.null, "GOT == NULL"
	case want == "NAN":
		condition = "isnan(GOT)"
	case shape.IsPointer() || shape.IsFloat() || shape.Size > 4:
		condition = "GOT == WANT"
	case !shape.Signed && shape.Size == 4 && shape.Kind != ctype.Enum:
		if special, condition = b.checker.unsigned, "GOT == WANT"; special != "" && b.isCxx && !strings.HasSuffix(want, "u") {
			want += "u"
		}
	default:
		special, condition = b.checker.integer, "GOT == WANT"
	}
	if special != "" {
		return fill(special)
	}
	return holds(condition)
}
