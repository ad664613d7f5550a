package table

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/mutator"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/program"
)

const header = "mutant,class,mutator,address,object\n"

func open(t testing.TB, name, command string) *program.Object {
	t.Helper()
	object, err := program.Open(fixture.Build(t, name, command))
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func bounds(t testing.TB, name string) *program.Object {
	return open(t, name, "arm-linux-gnueabi-gcc -static -marm testdata/check-bounds/main.c testdata/check-bounds/check_bounds.S")
}

func read(t *testing.T, text string, objects ...*program.Object) []mutation.Mutant {
	t.Helper()
	mutants, err := Read("table.csv", text, objects)
	if err != nil {
		t.Fatal(err)
	}
	return mutants
}

func TestAWrittenTableReadsBackAsTheSameMutants(t *testing.T) {
	const sample = " -g -static internal/mutation/mutator/testdata/sample.c"
	objects := []*program.Object{open(t, "thumb", "arm-linux-gnueabihf-gcc -O2"+sample), open(t, "=arm", "arm-linux-gnueabi-gcc -O0"+sample)}
	// The C library has several statics named _Unwind_SetGR.
	var written []mutation.Mutant
	for i := range objects { // apart, since a table does not know what another program lacks of a fault
		selection, err := scope.Choose(objects[i:i+1], nil, scope.Options{Functions: []string{"withdraw", "scale", "less", "main", "_Unwind_SetGR"}})
		if err != nil {
			t.Fatal(err)
		}
		written = append(written, mutator.Generate(selection.Targets, mutator.All)...)
	}
	var out bytes.Buffer
	if err := Write(&out, apart(written)); err != nil {
		t.Fatal(err)
	}
	again := read(t, out.String(), objects...)
	if len(again) != len(written) || len(written) < 1000 {
		t.Fatalf("%d mutants read back as %d", len(written), len(again))
	}
	for i := range written {
		written[i].Traits = nil // a table says itself what is joined
		if !reflect.DeepEqual(written[i], again[i]) {
			t.Fatalf("%+v reads back as %+v", written[i], again[i])
		}
	}
}

func TestThePapersTable(t *testing.T) {
	data, err := os.ReadFile(fixture.Path("testdata/check-bounds/table.csv"))
	if err != nil {
		t.Fatal(err)
	}
	object, clean := bounds(t, "bounds"), string(data)
	want := read(t, clean, object)
	if complexOne := want[7]; len(want) != 11 || complexOne.Name != "if-true" || len(complexOne.Edits) != 2 {
		t.Fatalf("got %d mutants, the eighth being %+v", len(want), complexOne)
	}
	if after := want[1].Edits[0].After; !bytes.Equal(after, []byte{0x02, 0x30, 0x93, 0xe0}) {
		t.Errorf("add-first gives % x", after)
	}
	for form, text := range map[string]string{
		"the paper's signs": strings.NewReplacer("<->", " ↔ ", "->", "→", "!", "¬").Replace(clean),
		"a German Excel":    "\ufeffTable V;;;\r\n" + strings.NewReplacer(",", ";", "\n", "\r\n").Replace(clean) + ";;;\r\nchecked by hand;;;\r\n",
		"lower case":        strings.ToLower(clean),
		"no classes":        strings.NewReplacer("OPRD", "", "OPTR", "", "COND", "", "FLAG", "", "ADDW", "").Replace(clean),
		"other offsets":     strings.NewReplacer("+0x24", " + 36", "check_bounds+0x34", "<check_bounds+0X34>").Replace(clean),
	} {
		if got := read(t, text, object); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the mutants differ", form)
		}
	}
}

func TestARowAppliesToEveryObjectThatHasItsSymbol(t *testing.T) {
	first, second := bounds(t, "first"), bounds(t, "second")
	got := read(t, header+"both,,MI->NV,check_bounds+0x28\none,,MI->AL,check_bounds+0x28,second\n", first, second)
	if len(got) != 3 || got[0].ID != got[1].ID || got[0].Edits[0].Object != first || got[1].Edits[0].Object != second || got[2].Edits[0].Object != second {
		t.Errorf("got %+v", got)
	}
}

func TestTwoNamesForOneEditStayTwoMutants(t *testing.T) {
	got := read(t, header+"a,,MI->NV,check_bounds+0x28\nb,,mi->nv,check_bounds+40\n", bounds(t, "first"))
	if len(got) != 2 || got[1].ID != got[0].ID+"-2" {
		t.Errorf("got %+v", got)
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	objects := []*program.Object{bounds(t, "first"), bounds(t, "second")}
	for rows, want := range map[string]string{
		",COND,MI->NV,check_bounds+0x28":       "line 2: the mutant cell is empty",
		"a,COND,,check_bounds+0x28":            "line 2: the mutator cell is empty",
		"a,COND,MI->NV":                        "line 2: the address cell is empty",
		"a;COND;MI->NV;check_bounds+0x28":      "line 2: the row is one cell",
		"a,CND,MI->NV,check_bounds+0x28":       `line 2: "CND" is no class`,
		"a,OPTR,MI->NV,check_bounds+0x28":      `the class is OPTR, but "MI->NV" reads as a mutator of COND`,
		"a,COND,skip,check_bounds+0x28":        `line 2: "skip": it is no mutator`,
		"a,COND,MI->NV,check_bound+0x28":       `there is no symbol "check_bound" in first, second`,
		"a,COND,MI->NV,10528":                  `"10528" is no address; write it like 0x10524`,
		"a,COND,MI->NV,0x4":                    "0x4 is no address in first, second",
		"a,COND,MI->NV,0x10528":                "say which in a column named object",
		"a,COND,MI->NV,check_bounds+0x28,last": `the object "last" is not among first, second`,
		"a,COND,MI->NV,x\x1b[2J":               `"x\x1b[2J"`,
		"\na,COND,MI->NV,check_bounds+0x28,first\na,COND,EQ->NV,check_bounds+0x38,first": "line 4: EQ->NV at check_bounds+0x38 in first: the instruction there is `bmi",
		"a,COND,MI->NV,check_bounds+0x28,first\na,COND,MI->NV,check_bounds+0x38,second":  "must be in one object",
		strings.Repeat("a,COND,MI->NV,nowhere\n", 13):                                    "and 3 more rows like these",
	} {
		if _, err := Read("t.csv", header+rows, objects); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "t.csv: line") {
			t.Errorf("%q: got %v, want %q", rows, err, want)
		}
	}
	if _, err := Read("t.csv", "mutant,class,address\n", objects); err == nil || !strings.Contains(err.Error(), "no header row with the columns") {
		t.Errorf("a missing column gives %v", err)
	}
}

// apart makes each mutant the only copy of its fault.
func apart(mutants []mutation.Mutant) (faults [][]*mutation.Mutant) {
	for i := range mutants {
		faults = append(faults, []*mutation.Mutant{&mutants[i]})
	}
	return faults
}
