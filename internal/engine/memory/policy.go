package memory

import (
	"slices"

	"goldrun/internal/ir"
)

// Policy is what a protection unit lets the CPU do in one mode, to the byte. It lies over the pages'
// permissions and over devices. It never changes, and nil allows everything.
type Policy struct {
	// allowed has, for Read, Write and Execute, spans in order that do not touch.
	allowed [3][]Span
}

// Span is the addresses from First to Last, both included.
type Span struct{ First, Last ir.Address }

// Only 32-bit guests have protection units.
var everything = Span{0, 1<<32 - 1}

// NewPolicy asks a rule for its permissions, which may change only at the given addresses.
func NewPolicy(edges []ir.Address, rule func(address ir.Address) Perm) *Policy {
	edges = append(slices.Clone(edges), 0, everything.Last+1)
	slices.Sort(edges)
	edges = slices.Compact(edges)
	p := &Policy{}
	for i, first := range edges[:len(edges)-1] {
		last, perm := edges[i+1]-1, rule(first)
		for way, spans := range p.allowed {
			switch {
			case perm&(1<<way) == 0:
			case len(spans) > 0 && spans[len(spans)-1].Last+1 == first:
				spans[len(spans)-1].Last = last
			default:
				p.allowed[way] = append(spans, Span{first, last})
			}
		}
	}
	return p
}

// Around returns all the neighbours of an address that allow one kind of access, if it does itself.
func (p *Policy) Around(address ir.Address, access Perm) (Span, bool) {
	if p == nil {
		return everything, true
	}
	for _, span := range p.allowed[access/2] {
		if address <= span.Last {
			return span, address >= span.First
		}
	}
	return Span{}, false
}

// Allows reports whether one kind of access is allowed to every byte of a range.
func (p *Policy) Allows(address, size ir.Address, access Perm) bool {
	span, ok := p.Around(address, access)
	return p == nil || ok && (size-1 <= span.Last-address || span.Last == everything.Last)
}

// Check returns the fault for one kind of access to a range, or nil.
func (p *Policy) Check(address, size ir.Address, access Perm) *Fault {
	if p.Allows(address, size, access) {
		return nil
	}
	if span, ok := p.Around(address, access); ok {
		address = span.Last + 1
	}
	return &Fault{address, access, Protected}
}

func (p *Policy) permAt(address ir.Address) (perm Perm) {
	for _, access := range [...]Perm{Read, Write, Execute} {
		if p.Allows(address, 1, access) {
			perm |= access
		}
	}
	return perm
}

func (p *Policy) edges() (edges []ir.Address) {
	if p != nil {
		for _, span := range slices.Concat(p.allowed[:]...) {
			edges = append(edges, span.First, span.Last+1)
		}
	}
	return edges
}

// allowsAllOf reports whether p allows one kind of access wherever other does.
func (p *Policy) allowsAllOf(other *Policy, access Perm) bool {
	spans := []Span{everything}
	if other != nil {
		spans = other.allowed[access/2]
	}
	return !slices.ContainsFunc(spans, func(theirs Span) bool {
		ours, ok := p.Around(theirs.First, access)
		return !ok || ours.Last < theirs.Last
	})
}

// intersection allows what both policies do, or less.
func intersection(a, b *Policy) *Policy {
	const maxEdges = 1024 // for a guest that moves a region about without end
	edges := append(a.edges(), b.edges()...)
	if len(edges) > maxEdges {
		return &Policy{}
	}
	return NewPolicy(edges, func(address ir.Address) Perm { return a.permAt(address) & b.permAt(address) })
}
