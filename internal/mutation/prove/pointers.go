package prove

import (
	"goldrun/internal/objfile/ctype"

	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

// A pointer is what debug information says of an address. Machine code does not show which accesses are
// volatile, so an access counts as plain only if a pointer accounts for it.
type pointer struct {
	// to is nil if nothing is known.
	to     *ctype.Type
	offset int64
	// exact says that the address is offset bytes into one such object. Otherwise an index has been added.
	exact bool
}

// plainBytes stands for the type of the frame and of string literals.
var plainBytes = &ctype.Type{Kind: ctype.Other, Size: 8}

// describe notes the type of a value that has been passed, returned or loaded.
func (c *comparison) describe(value term.Term, t *ctype.Type) {
	if t == nil || t.Plain().Kind != ctype.Pointer || c.Type(value) != c.word || c.Kind(value) == ir.Const {
		return
	}
	declared, known := pointer{to: t.Plain().Inner, exact: true}, c.pointerOf(value)
	if known.to == nil || known.to.Plain().Kind == ctype.Void || hasVolatile(declared.to) {
		c.pointers[value] = declared
	}
}

func (c *comparison) pointerOf(t term.Term) pointer {
	if p, described := c.pointers[t]; described {
		return p
	}
	var p pointer
	switch n := c.Node(t); n.Kind {
	case ir.Add, ir.Sub:
		x, y := c.pointerOf(n.Args[0]), c.pointerOf(n.Args[1])
		constant, fixed := c.Constant(n.Args[1])
		switch {
		case fixed && x.to != nil:
			p = pointer{x.to, x.offset + c.word.Signed(constant), x.exact}
		case y.to == nil:
			p = pointer{to: x.to, offset: x.offset}
		case x.to == nil && n.Kind == ir.Add:
			p = pointer{to: y.to, offset: y.offset}
		}
	case ir.Select:
		p = c.either(n.Args[1], n.Args[2])
	default:
		return p
	}
	c.pointers[t] = p
	return p
}

// either returns what holds for both of two values.
func (c *comparison) either(x, y term.Term) pointer {
	null := c.address(0)
	switch {
	case x == null:
		return c.pointerOf(y)
	case y == null:
		return c.pointerOf(x)
	}
	return c.pointerOf(x).or(c.pointerOf(y))
}

func (p pointer) or(q pointer) pointer {
	switch {
	case p.to == nil || q.to == nil:
		return pointer{}
	case p == q:
		return p
	case p.to.Plain() == q.to.Plain() && (hasVolatile(p.to) || !hasVolatile(q.to)):
		if q.to.IsConst() && !hasVolatile(p.to) {
			p.to = q.to
		}
		return pointer{p.to, p.offset, p.exact && q.exact && p.offset == q.offset}
	case p.isPlain(1) && q.isPlain(1) && !hasVolatile(p.to) && !hasVolatile(q.to):
		return pointer{to: plainBytes}
	}
	return pointer{}
}

// heritage is pointerOf for a value that a loop goes on from, which may also lead into the frame or a variable.
func (c *comparison) heritage(t term.Term) pointer {
	if c.originOf(t)&fromFrame != 0 {
		return pointer{to: plainBytes}
	}
	if address, fixed := c.Constant(t); fixed {
		if found, ok := c.objectIn(c.object, nil, ir.Address(address)); ok && found.typ != nil {
			return pointer{to: found.typ, offset: int64(ir.Address(address) - found.Start)}
		}
	}
	return c.pointerOf(t)
}

// isInside reports whether an access is sure to lie within the one object that the pointer leads to.
func (p pointer) isInside(size int) bool {
	return p.exact && p.offset >= 0 && p.offset+int64(size) <= int64(p.to.SizeOf())
}

// isPlain reports whether an access is sure not to be volatile.
func (p pointer) isPlain(size int) bool {
	if p.to == nil {
		return false
	}
	switch t := p.to.Plain(); {
	case t.Kind == ctype.Void, t.Kind == ctype.Function, t.Incomplete:
		return false
	case p.isInside(size):
		return !isVolatileAt(p.to, int(p.offset), size)
	case isScalar(t) && size > t.Size, !isScalar(t) && p.exact: // the pointer has been cast
		return false
	}
	return !hasVolatile(p.to)
}

// field returns the type of the number or pointer that an access is of, or nil.
func (p pointer) field(size int) *ctype.Type {
	if p.to == nil || p.to.SizeOf() == 0 {
		return nil
	}
	whole := int64(p.to.SizeOf())
	return fieldAt(p.to, int((p.offset%whole+whole)%whole), size)
}

func fieldAt(t *ctype.Type, offset, size int) *ctype.Type {
	switch t = t.Plain(); {
	case t.Kind == ctype.Array && t.Inner.SizeOf() > 0:
		return fieldAt(t.Inner, offset%t.Inner.SizeOf(), size)
	case t.Kind == ctype.Struct:
		for _, member := range t.Members {
			if within := offset - member.BitOffset/8; member.BitSize == 0 && within >= 0 && within < member.Type.SizeOf() {
				return fieldAt(member.Type, within, size)
			}
		}
	case isScalar(t) && offset == 0 && size == t.Size:
		return t
	}
	return nil
}

// isQualified reports whether a type as a whole is volatile.
func isQualified(t *ctype.Type) bool {
	for t.Kind == ctype.Typedef || t.Kind == ctype.Const || t.Kind == ctype.Array {
		t = t.Inner
	}
	return t.Kind == ctype.Volatile
}

// hasVolatile reports whether any part of a type is.
func hasVolatile(t *ctype.Type) bool {
	switch plain := t.Plain(); {
	case isQualified(t):
		return true
	case plain.Kind == ctype.Array:
		return hasVolatile(plain.Inner)
	case plain.Kind == ctype.Struct, plain.Kind == ctype.Union:
		return slices.ContainsFunc(plain.Members, func(member ctype.Field) bool { return hasVolatile(member.Type) })
	}
	return false
}

func isVolatileAt(t *ctype.Type, offset, size int) bool {
	if isQualified(t) || t.Plain().Kind != ctype.Struct {
		return hasVolatile(t)
	}
	return slices.ContainsFunc(t.Plain().Members, func(member ctype.Field) bool {
		within := offset - member.BitOffset/8
		overlaps := within+size > 0 && within < member.Type.SizeOf()
		return overlaps && isVolatileAt(member.Type, within, size) || member.BitSize > 0 && hasVolatile(member.Type)
	})
}
