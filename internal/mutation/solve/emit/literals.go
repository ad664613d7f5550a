package emit

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/objfile/ctype"
	"goldrun/internal/terminal"
)

// number spells a value so that C and C++ both take it without a warning.
func (d *declarations) number(shape *script.Shape, bits uint64) string {
	switch signed := int64(bits); {
	case shape.IsPointer():
		return "NULL"
	case shape.IsFloat():
		return d.float(shape, shape.Float(bits))
	case shape.Kind == ctype.Enum:
		return d.enumerator(shape, bits)
	case shape.Kind == ctype.Bool && bits <= 1:
		d.headers["stdbool.h"] = true
		return strconv.FormatBool(bits == 1)
	case shape.IsChar() && ' ' <= bits && bits <= '~':
		return strconv.QuoteRune(rune(bits))
	case !shape.Signed && bits > math.MaxUint32:
		return fmt.Sprintf("%#xull", bits)
	case !shape.Signed && bits > math.MaxInt32:
		return fmt.Sprintf("%#xu", bits)
	case signed == math.MinInt64, signed == math.MinInt32:
		return "(" + d.number(shape, bits+1) + " - 1)"
	case signed != int64(int32(signed)):
		return fmt.Sprintf("%dll", signed)
	default:
		return fmt.Sprint(signed)
	}
}

func (d *declarations) float(shape *script.Shape, x float64) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		d.headers["math.h"] = true
		return strings.NewReplacer("+Inf", "INFINITY", "Inf", "INFINITY", "NaN", "NAN").Replace(fmt.Sprint(x))
	}
	text := strconv.FormatFloat(x, 'g', -1, 8*shape.Size)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	if shape.Size == 4 {
		text += "f"
	}
	return text
}

func (d *declarations) enumerator(shape *script.Shape, bits uint64) string {
	name := d.spell(unqualified(shape.Declared), "")
	if index := slices.Index(shape.Choices, bits); index >= 0 {
		if known := d.enumerators[d.tag(shape.Plain)+"."+shape.Plain.Enumerators[index].Name]; known != "" {
			return known
		}
	}
	return fmt.Sprintf("(%s)%d", name, int64(bits))
}

// quote spells a string, on several lines if it is long.
func quote(text []byte, indent string) string {
	const width = 88
	var spelled strings.Builder
	spelled.WriteByte('"')
	lineStart := 0
	for i, c := range text {
		if spelled.Len()-lineStart > width && len(text)-i > 8 {
			spelled.WriteString("\"\n" + indent + "    \"")
			lineStart = spelled.Len()
		}
		switch escape := strings.IndexByte("\n\t\r\b\f\"\\", c); {
		case escape >= 0:
			spelled.WriteString(`\` + `ntrbf"\`[escape:escape+1])
		case c == '?' && i > 0 && text[i-1] == '?': // a trigraph
			spelled.WriteString(`\?`)
		case c < ' ' || c > '~':
			fmt.Fprintf(&spelled, `\%03o`, c)
		default:
			spelled.WriteByte(c)
		}
	}
	return spelled.String() + `"`
}

// initialiser spells the numbers of an array, less the zeros at its end.
func (d *declarations) initialiser(leaf *script.Leaf, data []byte, indent string) string {
	used := bytes.TrimRight(data, "\x00")
	isText := !bytes.ContainsFunc(used, func(c rune) bool { return c > '~' || c < ' ' && !strings.ContainsRune("\n\t\r", c) })
	if leaf.IsByte() && len(used) < len(data) && (leaf.IsChar() || isText && len(used) > 1) {
		return quote(used, indent)
	}
	var items []string
	for offset := 0; offset < max(len(used), 1); offset += leaf.Size {
		switch bits := leaf.Get(data[offset:]); {
		case leaf.IsByte() && !leaf.Signed && !leaf.IsChar() && bits > 9:
			items = append(items, fmt.Sprintf("0x%02x", bits))
		default:
			items = append(items, d.number(leaf.Shape, bits))
		}
	}
	return braced(items, indent)
}

// firstValue spells all of a variable, field by field. Its pointers are left NULL.
func (d *declarations) firstValue(shaper *script.Shaper, t *ctype.Type, data []byte) string {
	shape := shaper.ShapeOf(t)
	var items []string
	switch plain := shape.Plain; {
	case shape.IsPointer():
		return "NULL"
	case shape.IsNumber():
		return d.number(shape, shape.Leaves[0].Get(data))
	case shape.Kind == ctype.Array:
		for i := range plain.Count {
			items = append(items, d.firstValue(shaper, plain.Inner, data[i*plain.Inner.SizeOf():]))
		}
	default:
		for i, member := range plain.Members {
			if member.BitSize > 0 {
				field := script.Leaf{Shape: shaper.ShapeOf(member.Type), BitOffset: member.BitOffset % 8, BitSize: member.BitSize}
				items = append(items, d.number(field.Shape, field.Get(data[member.BitOffset/8:])))
			} else if i == 0 || shape.Kind == ctype.Struct {
				items = append(items, d.firstValue(shaper, member.Type, data[member.BitOffset/8:]))
			}
		}
	}
	return braced(items, "")
}

// comment makes any text safe between /* and */.
func comment(text string) string {
	return strings.NewReplacer("*/", "* /", "/*", "/ *", "??", "? ?").Replace(terminal.Printable(text))
}
