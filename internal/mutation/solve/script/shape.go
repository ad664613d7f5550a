package script

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"goldrun/internal/objfile/ctype"
)

// Shape is a type as a test needs to know it: as the numbers and pointers that it is made of.
type Shape struct {
	// Declared is the type as it was written, and Plain is that without typedefs and qualifiers.
	Declared, Plain *ctype.Type
	Kind            ctype.Kind
	Size, Alignment int
	Const, Signed   bool
	// Key is equal for types that are the same, whichever file they come from.
	Key string
	// Target is what a pointer points to.
	Target *Shape
	// Leaves are by offset. A number or a pointer is its own one leaf.
	Leaves []Leaf
	// Choices, if set, are the only values that a number may have.
	Choices []uint64
	// Opaque is set for what a test can neither make nor look into.
	Opaque bool
	// ByValue is set for a pointer that stands for a structure which is passed or returned whole.
	ByValue bool
}

// Leaf is a number or a pointer within a type, or an array of them.
type Leaf struct {
	*Shape
	// Path is what follows the whole in an expression: ".limits[2].high".
	Path   string
	Offset int
	// Items is the length of an array, or 0.
	Items int
	// BitSize is 0 unless it is a bit field, which starts BitOffset bits into the byte at Offset.
	BitOffset, BitSize int
	// Fixed is set if a test cannot set it, and Unseen if it must not check it.
	Fixed, Unseen bool
}

// mostLeaves cuts long arrays of structures short.
const mostLeaves = 1024

// IsNumber reports whether values of the shape are integers or floating-point numbers.
func (s *Shape) IsNumber() bool { return ctype.Signed <= s.Kind && s.Kind <= ctype.Enum }

// IsPointer reports whether they are pointers, to functions too.
func (s *Shape) IsPointer() bool { return s.Kind == ctype.Pointer }

// IsFloat reports whether they are floating-point numbers.
func (s *Shape) IsFloat() bool { return s.Kind == ctype.Float }

// IsRecord reports whether they are structures or unions.
func (s *Shape) IsRecord() bool { return s.Kind == ctype.Struct || s.Kind == ctype.Union }

// IsChar reports whether an array of them is taken for a string.
func (s *Shape) IsChar() bool { return s.IsNumber() && s.Plain.Name == "char" }

// IsConstChar reports whether an array of them may be a string literal.
func (s *Shape) IsConstChar() bool { return s.IsChar() && s.Const }

// IsByte reports whether an array of them is text or raw data.
func (s *Shape) IsByte() bool {
	return s.Size == 1 && s.Choices == nil && !s.IsRecord() && s.Kind != ctype.Array
}

// IsCallback reports whether they are pointers to functions.
func (s *Shape) IsCallback() bool { return s.IsPointer() && s.Target.Kind == ctype.Function }

// Accepts reports whether C lets another pointer stand for one of this shape.
func (s *Shape) Accepts(other *Shape) bool {
	if !other.IsPointer() || other.Target.Const && !s.Target.Const {
		return false
	}
	return s.Target.Key == other.Target.Key || s.Target.Kind == ctype.Void && !other.IsCallback() && !other.ByValue
}

// Wrap cuts a number to the shape, and extends its sign.
func (s *Shape) Wrap(bits uint64) uint64 { return s.wrap(bits, 8*s.Size) }

func (s *Shape) wrap(bits uint64, width int) uint64 {
	spare := max(64-width, 0)
	if s.Signed {
		return uint64(int64(bits<<spare) >> spare)
	}
	return bits << spare >> spare
}

// Float returns the number that the bits of a floating-point value stand for.
func (s *Shape) Float(bits uint64) float64 {
	if s.Size == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// FromFloat undoes Float.
func (s *Shape) FromFloat(x float64) uint64 {
	if s.Size == 4 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// Same reports whether a test takes two values for equal. To it, all NaNs are one.
func (s *Shape) Same(a, b uint64) bool {
	if s.IsFloat() {
		x, y := s.Float(a), s.Float(b)
		return x == y || math.IsNaN(x) && math.IsNaN(y)
	}
	return a == b
}

// At returns the offset of a hop from where the pointer to this shape points, and its leaf, or nil.
func (s *Shape) At(hop Hop) (int, *Leaf) {
	if uint(hop.Leaf) >= uint(len(s.Leaves)) || uint(hop.Item) >= uint(s.Leaves[hop.Leaf].Count()) {
		return 0, nil
	}
	leaf := &s.Leaves[hop.Leaf]
	return hop.Element*s.Size + leaf.Offset + hop.Item*leaf.Size, leaf
}

// HopAt returns the hop to the pointer at an offset in an array of this shape, and its leaf, or nil.
func (s *Shape) HopAt(offset int) (Hop, *Leaf) {
	for i := range s.Leaves {
		leaf := &s.Leaves[i]
		if within := offset%s.Size - leaf.Offset; leaf.IsPointer() && within >= 0 && within < leaf.Count()*leaf.Size {
			return Hop{offset / s.Size, i, within / leaf.Size}, leaf
		}
	}
	return Hop{}, nil
}

// Count returns how many values the leaf holds.
func (l *Leaf) Count() int { return max(l.Items, 1) }

// Span returns the number of bytes that one of them touches.
func (l *Leaf) Span() int { return cmp.Or((l.BitOffset+l.BitSize+7)/8, l.Size) }

// Get reads a value from the bytes that start at its offset.
func (l *Leaf) Get(data []byte) uint64 {
	return l.wrap(littleEndian(data[:l.Span()])>>l.BitOffset, cmp.Or(l.BitSize, 8*l.Size))
}

// Put undoes Get.
func (l *Leaf) Put(data []byte, bits uint64) {
	if l.BitSize > 0 {
		mask := (uint64(1)<<l.BitSize - 1) << l.BitOffset
		bits = littleEndian(data[:l.Span()])&^mask | bits<<l.BitOffset&mask
	}
	for i := range l.Span() {
		data[i] = byte(bits >> (8 * i))
	}
}

func littleEndian(data []byte) (bits uint64) {
	for i, b := range data {
		bits |= uint64(b) << (8 * i)
	}
	return bits
}

// Shaper makes the shapes of one program. It is for one goroutine.
type Shaper struct {
	PointerSize int
	// IsOpaque tells the structures that are not for tests to know.
	IsOpaque func(*Shape) bool

	shapes map[*ctype.Type]*Shape
	// pointers lack their targets as yet, which may hold the structure that is being made.
	pointers []*Shape
}

// ShapeOf returns the same shape for the same type.
func (m *Shaper) ShapeOf(t *ctype.Type) *Shape {
	shape := m.shapeOf(t)
	for len(m.pointers) > 0 {
		pointer := m.pointers[0]
		m.pointers = m.pointers[1:]
		pointer.Target = m.shapeOf(pointer.Plain.Inner)
	}
	return shape
}

// passedShapeOf is ShapeOf for a parameter or a result. It returns nil for a class that may have its own way to be copied.
func (m *Shaper) passedShapeOf(t *ctype.Type) *Shape {
	switch shape := m.ShapeOf(t); {
	case shape.Kind == ctype.Void || shape.IsNumber() || shape.IsPointer():
		return shape
	case !shape.IsRecord() || shape.Opaque || shape.Plain.HasMethods:
		return nil
	}
	whole := m.ShapeOf(&ctype.Type{Kind: ctype.Pointer, Size: m.PointerSize, Inner: t, IsReference: true})
	whole.ByValue = true
	return whole
}

var namedLikeBool = regexp.MustCompile(`(?i)(^|_)bool(ean)?(_t)?$`)

func (m *Shaper) shapeOf(t *ctype.Type) *Shape {
	if known := m.shapes[t]; known != nil {
		return known
	}
	if m.shapes == nil {
		m.shapes = map[*ctype.Type]*Shape{}
	}
	plain := t.Plain()
	s := &Shape{Declared: t, Plain: plain, Kind: plain.Kind, Size: t.SizeOf(), Alignment: AlignmentOf(t), Const: t.IsConst(), Key: KeyOf(t)}
	m.shapes[t] = s
	s.Signed = plain.Kind == ctype.Signed
	switch {
	case s.Kind == ctype.Void: // as a target, it is raw data
		s.Size, s.Alignment = 1, 8
		s.Leaves = []Leaf{{Shape: m.shapeOf(rawByte)}}
	case s.IsPointer():
		s.Leaves, m.pointers = []Leaf{{Shape: s}}, append(m.pointers, s)
	case s.IsNumber():
		s.Leaves = []Leaf{{Shape: s}}
		s.findChoices()
	case s.Size == 0 || s.Kind == ctype.Function || s.IsRecord() && m.IsOpaque(s):
		s.Opaque = true
	default:
		m.addLeaves(s)
	}
	return s
}

var rawByte = &ctype.Type{Kind: ctype.Unsigned, Name: "unsigned char", Size: 1}

func (s *Shape) findChoices() {
	for _, enumerator := range s.Plain.Enumerators {
		s.Signed = s.Signed || enumerator.Value < 0
	}
	for _, enumerator := range s.Plain.Enumerators {
		s.Choices = append(s.Choices, s.Wrap(uint64(enumerator.Value)))
	}
	isBool := s.Kind == ctype.Bool
	for t := s.Declared; t != s.Plain && !s.IsFloat(); t = t.Inner {
		isBool = isBool || namedLikeBool.MatchString(t.Name)
	}
	if isBool && s.Choices == nil {
		s.Choices = []uint64{0, 1}
	}
}

func (m *Shaper) addLeaves(s *Shape) {
	add := func(part *Shape, path string, offset int, private bool) {
		for _, leaf := range part.Leaves[:min(len(part.Leaves), mostLeaves-len(s.Leaves))] {
			leaf.Path, leaf.Offset = path+leaf.Path, offset+leaf.Offset
			leaf.Fixed, leaf.Unseen = leaf.Fixed || private, leaf.Unseen || private
			s.Leaves = append(s.Leaves, leaf)
		}
	}
	if s.Kind == ctype.Array {
		element := m.shapeOf(s.Plain.Inner)
		if element.IsNumber() || element.IsPointer() {
			s.Leaves = []Leaf{{Shape: element, Items: s.Plain.Count}}
			return
		}
		for i := range min(s.Plain.Count, mostLeaves) {
			add(element, fmt.Sprintf("[%d]", i), i*element.Size, false)
		}
		return
	}
	members := s.Plain.Members
	if s.Kind == ctype.Union && len(members) > 0 {
		members = []ctype.Field{slices.MaxFunc(members, func(a, b ctype.Field) int { return a.Type.SizeOf() - b.Type.SizeOf() })}
	}
	for _, member := range members {
		part, path := m.shapeOf(member.Type), ""
		if member.Name != "" {
			path = "." + Identifier(member.Name)
		}
		switch offset := member.BitOffset / 8; {
		case member.BitOffset < 0 || member.BitOffset+cmp.Or(member.BitSize, 8*part.Size) > 8*s.Size:
		case member.BitSize == 0:
			add(part, path, offset, member.Private)
		case path != "" && part.IsNumber() && member.BitOffset%8+member.BitSize <= 64:
			s.Leaves = append(s.Leaves, Leaf{part, path, offset, 0, member.BitOffset % 8, member.BitSize, member.Private, member.Private})
		}
	}
}

// AlignmentOf returns what a type's address is a multiple of, unless it is packed.
func AlignmentOf(t *ctype.Type) int { return alignmentOf(t, 32) }

func alignmentOf(t *ctype.Type, depth int) int {
	plain := t.Plain()
	alignment := max(t.Alignment, plain.Alignment, 1)
	switch {
	case depth == 0:
	case plain.Kind == ctype.Array:
		alignment = max(alignment, alignmentOf(plain.Inner, depth-1))
	case plain.Kind == ctype.Struct || plain.Kind == ctype.Union:
		for _, member := range plain.Members {
			alignment = max(alignment, alignmentOf(member.Type, depth-1))
		}
	default:
		alignment = max(alignment, min(plain.Size&-plain.Size, 16))
	}
	return alignment
}

// KeyOf names a type without its qualifiers. A structure that has no name goes by that of its typedef.
func KeyOf(t *ctype.Type) string { return keyOf(t, 8) }

func keyOf(t *ctype.Type, depth int) string {
	alias := ""
	for ; t != t.Plain(); t = t.Inner {
		alias = cmp.Or(t.Name, alias)
	}
	switch {
	case depth == 0:
		return "?"
	case t.Kind == ctype.Void:
		return "void"
	case t.Kind == ctype.Pointer:
		return keyOf(t.Inner, depth-1) + "*"
	case t.Kind == ctype.Array:
		return fmt.Sprintf("%s[%d]", keyOf(t.Inner, depth-1), t.Count)
	case t.Kind == ctype.Function:
		var parameters []string
		for _, parameter := range t.Members {
			parameters = append(parameters, keyOf(parameter.Type, depth-1))
		}
		return keyOf(t.Inner, depth-1) + "(" + strings.Join(parameters, ",") + ")"
	}
	return cmp.Or(t.Name, alias, fmt.Sprintf("anonymous %d", t.Size))
}

var (
	notInName = regexp.MustCompile(`\W+`)
	// reserved are the names that C allows and C++ does not.
	reserved = strings.Fields(`and bool catch class concept delete explicit export false friend mutable namespace new not operator or
		private protected public requires template this throw true try typeid typename using virtual xor`)
)

// Identifier returns a name that C and C++ both take.
func Identifier(name string) string {
	if name = notInName.ReplaceAllString(strings.ReplaceAll(name, "~", "destroy_"), "_"); slices.Contains(reserved, name) {
		return name + "_"
	}
	return name
}
