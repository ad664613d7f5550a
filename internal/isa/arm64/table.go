package arm64

import (
	"embed"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// table/README.md describes a row.
//
//go:embed table/*.txt
var tableFiles embed.FS

// Row is one encoding of one mnemonic.
type Row struct {
	// Name is its syntax, as in "add Rd, Rn, Rm.shift".
	Name        string
	Op          string
	Mask, Value uint32
	Needs       Features
	Vector      bool

	fields     *fieldMasks
	operands   []reader
	conditions []func(f *fields) bool
}

// fieldMasks has the bits of each field, by its letter.
type fieldMasks ['z' - 'A' + 1]uint32

func (m *fieldMasks) of(letter byte) uint32 { return m[letter-'A'] }

// Rows returns the encodings, in the order in which they are tried.
var Rows = sync.OnceValue(func() (rows []*Row) {
	files, _ := tableFiles.ReadDir("table")
	for _, file := range files {
		text, _ := tableFiles.ReadFile("table/" + file.Name())
		for line := range strings.Lines(string(text)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				rows = parseLine(rows, line, !strings.HasPrefix(file.Name(), "base"))
			}
		}
	}
	return rows
})

func parseLine(rows []*Row, line string, vector bool) []*Row {
	columns := append(strings.Split(line, " | "), "")
	pattern := strings.ReplaceAll(columns[0], " ", "")
	if len(columns) < 4 || len(pattern) != 32 {
		panic("arm64: a row needs 32 bits, an extension and a syntax: " + line)
	}
	row := Row{Vector: vector, fields: new(fieldMasks)}
	for i := range pattern {
		switch bit := uint32(1) << (31 - i); pattern[i] {
		case '0', '1':
			row.Mask, row.Value = row.Mask|bit, row.Value|bit*uint32(pattern[i]-'0')
		default:
			row.fields[pattern[i]-'A'] |= bit
		}
	}
	for _, condition := range strings.Fields(columns[3]) {
		row.conditions = append(row.conditions, row.parseCondition(condition))
	}
	return row.expand(rows, strings.TrimSpace(columns[1])+" "+strings.TrimSpace(columns[2]))
}

// expand adds a row for each way to take the choices, such as {o:add,sub}, in its extension and syntax.
func (r Row) expand(rows []*Row, text string) []*Row {
	before, rest, hasChoice := strings.Cut(text, "{")
	if !hasChoice {
		r.parseSyntax(text)
		return append(rows, &r)
	}
	choice, after, _ := strings.Cut(rest, "}")
	letters, list, _ := strings.Cut(choice, ":")
	options := strings.Split(list, ",")
	for value, option := range options {
		mask, chosen := r.place(letters, uint32(value))
		if len(options) != 1<<bits.OnesCount32(mask) {
			panic("arm64: a choice needs an option for each value of its fields: " + text)
		}
		if option != "-" && (chosen^r.Value)&mask&r.Mask == 0 {
			narrowed := r
			narrowed.Mask, narrowed.Value = r.Mask|mask, r.Value|chosen
			rows = narrowed.expand(rows, before+option+after)
		}
	}
	return rows
}

// place returns the bits of some fields, and what they are if the fields, side by side, hold a value.
func (r *Row) place(letters string, value uint32) (mask, placed uint32) {
	for i := len(letters) - 1; i >= 0; i-- {
		field := r.fields.of(letters[i])
		mask, placed = mask|field, placed|deposit(value, field)
		value >>= bits.OnesCount32(field)
	}
	return mask, placed
}

func (r *Row) parseSyntax(text string) {
	needs, syntax, _ := strings.Cut(text, " ")
	for name := range strings.SplitSeq(strings.ToLower(needs), "+") {
		r.Needs |= 1 << slices.Index(featureNames, name)
	}
	op, operands, _ := strings.Cut(syntax, " ")
	r.Name, r.Op = syntax, op
	for token := range strings.SplitSeq(operands, ", ") {
		if token != "" {
			r.operands = append(r.operands, readerOf(token))
		}
	}
}

// parseCondition reads "n=m", "sq!=110", or the name of a condition in Go.
func (r *Row) parseCondition(text string) func(*fields) bool {
	for _, conditions := range []map[string]func(*fields) bool{namedConditions, vectorConditions} {
		if named := conditions[text]; named != nil {
			return named
		}
	}
	left, right, _ := strings.Cut(text, "=")
	left, differs := strings.CutSuffix(left, "!")
	if value, err := strconv.ParseUint(right, 2, 32); err == nil {
		return func(f *fields) bool { return (f.join(left) == uint32(value)) != differs }
	}
	if len(left) != 1 || len(right) != 1 {
		panic(fmt.Sprintf("arm64: %q is no condition of a row", text))
	}
	return func(f *fields) bool { return (f.get(left[0]) == f.get(right[0])) != differs }
}

// fields gives the fields of some bits to a row's readers.
type fields struct {
	masks *fieldMasks
	raw   uint32
	// known has the bits that the encoder has chosen, and wanted is the first other field that was read.
	known  uint32
	wanted byte
}

// get returns a field, which is 0 if the row lacks it.
func (f *fields) get(letter byte) uint32 {
	mask := f.masks.of(letter)
	if mask&^f.known != 0 && f.wanted == 0 {
		f.wanted = letter
	}
	return extract(f.raw, mask)
}

// width returns the number of bits in a field.
func (f *fields) width(letter byte) int { return bits.OnesCount32(f.masks.of(letter)) }

// signed returns a field with its sign extended.
func (f *fields) signed(letter byte) int64 {
	spare := 64 - f.width(letter)
	return int64(f.get(letter)) << spare >> spare
}

// join returns several fields side by side, the first highest.
func (f *fields) join(letters string) (value uint32) {
	for i := range len(letters) {
		value = value<<f.width(letters[i]) | f.get(letters[i])
	}
	return value
}

// lowestRun returns the position and the length of the lowest ones in a mask.
func lowestRun(mask uint32) (position, length int) {
	position = bits.TrailingZeros32(mask)
	return position, bits.TrailingZeros32(^(mask >> position))
}

// extract gathers the bits under a mask.
func extract(raw, mask uint32) (value uint32) {
	for done := 0; mask != 0; {
		position, length := lowestRun(mask)
		run := uint32(1)<<length - 1
		value |= raw >> position & run << done
		mask, done = mask&^(run<<position), done+length
	}
	return value
}

// deposit is the reverse of extract.
func deposit(value, mask uint32) (raw uint32) {
	for mask != 0 {
		position, length := lowestRun(mask)
		run := uint32(1)<<length - 1
		raw |= value & run << position
		mask, value = mask&^(run<<position), value>>length
	}
	return raw
}

// bucketShift leaves the highest bits, which mostly say what kind of instruction it is.
const bucketShift = 21

var buckets = sync.OnceValue(func() *[1 << (32 - bucketShift)][]*Row {
	var byBits [1 << (32 - bucketShift)][]*Row
	for _, row := range Rows() {
		free := ^row.Mask >> bucketShift
		for value := range uint32(1) << bits.OnesCount32(free) {
			bucket := row.Value>>bucketShift | deposit(value, free)
			byBits[bucket] = append(byBits[bucket], row)
		}
	}
	return &byBits
})

// Decode reads an instruction. If a CPU with those features rejects the bits, only Raw is set.
func Decode(raw uint32, features Features) Inst {
	f := fields{raw: raw}
	for _, row := range buckets()[raw>>bucketShift] {
		if raw&row.Mask != row.Value {
			continue
		}
		if in, fits := row.decode(&f); fits && row.Op != "reserved" && features.Has(row.Needs) {
			return in
		} else if fits {
			break
		}
	}
	return Inst{Raw: raw}
}

func (r *Row) decode(f *fields) (in Inst, fits bool) {
	f.masks = r.fields
	if !r.holds(f) {
		return in, false
	}
	in.Row, in.Raw, in.Op, in.Vector = r, f.raw, r.Op, r.Vector
	for i, read := range r.operands {
		if in.Args[i] = read(f); in.Args[i].Kind == Absent {
			return in, false
		}
	}
	return in, true
}

func (r *Row) holds(f *fields) bool {
	for _, holds := range r.conditions {
		if !holds(f) {
			return false
		}
	}
	return true
}

// Random draws an instance of the row. It fails if the row has none on a CPU.
func (r *Row) Random(source *rand.Rand, features Features) (Inst, bool) {
	const attempts = 2000 // an alias may need two registers to be the same, and more
	for attempt := 0; attempt < attempts && features.Has(r.Needs) && r.Op != "reserved"; attempt++ {
		free := source.Uint32()
		if attempt%32 == 31 { // or its alias may leave it only the constant 0
			free &^= r.fields.of('i')
		}
		if in := Decode(r.Value|free&^r.Mask, features); in.Row == r {
			return in, true
		}
	}
	return Inst{}, false
}

// SharesLine reports whether two rows come from one line of the table.
func (r *Row) SharesLine(other *Row) bool { return r.fields == other.fields }

// Field returns the value of a field of the instruction's row, or 0 if that has none by the letter.
func (in *Inst) Field(letter byte) uint32 { return extract(in.Raw, in.Row.fields.of(letter)) }

// WithField returns the instruction's bits with another value in a field.
func (in *Inst) WithField(letter byte, value uint32) uint32 {
	mask := in.Row.fields.of(letter)
	return in.Raw&^mask | deposit(value, mask)
}
