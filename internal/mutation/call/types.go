package call

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Type is a kind of number. Values are carried as its bits, zero-extended.
type Type struct {
	Kind Kind
	Size int // in bytes; 0 for void
}

// Kind says how a number's bits are read.
type Kind uint8

// The kinds.
const (
	Unsigned Kind = iota
	Signed
	Float
	Bool
	// Integer is of either sign: all that the size of a symbol tells.
	Integer
)

// parseType reads a type's words, in our short spelling or as C has it where a long has so many bytes.
func parseType(words []string, long int) (Type, bool) {
	// C takes the words in any order, and compilers and debuggers write "long unsigned int".
	rank := map[string]int{"signed": -2, "unsigned": -2, "short": -1, "long": -1}
	words = slices.SortedStableFunc(slices.Values(words), func(a, b string) int { return rank[a] - rank[b] })
	name := strings.ToLower(strings.Join(words, " "))
	if name != "int" && name != "unsigned int" && name != "signed int" {
		name = strings.TrimSuffix(name, " int")
	}
	switch name {
	case "void":
		return Type{}, true
	case "bool", "_bool", "boolean", "boolean_t":
		return Type{Bool, 1}, true
	case "char", "unsigned char":
		return Type{Unsigned, 1}, true
	case "signed char":
		return Type{Signed, 1}, true
	case "unsigned short":
		return Type{Unsigned, 2}, true
	case "short", "signed short":
		return Type{Signed, 2}, true
	case "unsigned", "unsigned int":
		return Type{Unsigned, 4}, true
	case "unsigned long", "size_t", "uintptr_t":
		return Type{Unsigned, long}, true
	case "int", "signed", "signed int":
		return Type{Signed, 4}, true
	case "long", "signed long", "ssize_t", "ptrdiff_t", "intptr_t":
		return Type{Signed, long}, true
	case "unsigned long long":
		return Type{Unsigned, 8}, true
	case "long long", "signed long long":
		return Type{Signed, 8}, true
	case "float", "single":
		return Type{Float, 4}, true
	case "double", "real_t":
		return Type{Float, 8}, true
	case "long double": // which has 128 bits on a 64-bit guest
		return Type{Float, 8}, long == 4
	}
	name = strings.TrimSuffix(name, "_t")
	prefix := strings.TrimRight(name, "0123456789")
	kind, known := map[string]Kind{
		"u": Unsigned, "uint": Unsigned, "i": Signed, "s": Signed, "int": Signed, "sint": Signed, "f": Float, "float": Float, "real": Float,
	}[prefix]
	switch bits := name[len(prefix):]; {
	case known && (bits == "32" || bits == "64" || kind != Float && (bits == "8" || bits == "16")):
		size, _ := strconv.Atoi(bits)
		return Type{kind, size / 8}, true
	default:
		return Type{}, false
	}
}

func (t Type) String() string {
	switch {
	case t.Size == 0:
		return "void"
	case t.Kind == Bool:
		return "bool"
	case t.Kind == Integer:
		return fmt.Sprintf("a %d-bit integer", 8*t.Size)
	}
	return fmt.Sprintf("%c%d", "uif"[t.Kind], 8*t.Size)
}

func (t Type) mask() uint64 { return math.MaxUint64 >> (64 - 8*t.Size) }

// limits returns the range of an integer type.
func (t Type) limits() (least int64, most uint64) {
	switch t.Kind {
	case Bool:
		return 0, 1
	case Signed:
		return ^int64(t.mask() >> 1), t.mask() >> 1
	case Integer:
		return ^int64(t.mask() >> 1), t.mask()
	}
	return 0, t.mask()
}

// extend widens a value as the calling convention does.
func (t Type) extend(bits uint64) uint64 {
	if shift := 64 - 8*t.Size; t.Kind == Signed {
		return uint64(int64(bits<<shift) >> shift)
	}
	return bits
}

func (t Type) float(bits uint64) float64 {
	if t.Size == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func (t Type) fromFloat(x float64) uint64 {
	if t.Size == 4 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// append writes a value so that no two look alike, but for NaNs.
func (t Type) append(text []byte, bits uint64) []byte {
	switch t.Kind {
	case Float:
		return strconv.AppendFloat(text, t.float(bits), 'g', -1, 8*t.Size)
	case Signed:
		return strconv.AppendInt(text, int64(t.extend(bits)), 10)
	}
	return strconv.AppendUint(text, bits, 10)
}

func (t Type) format(bits uint64) string { return string(t.append(nil, bits)) }
