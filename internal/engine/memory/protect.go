package memory

import (
	"slices"

	"goldrun/internal/ir"
)

// protection makes a change of Policy cheap, as an operating system has several for each switch of
// threads. It costs nothing until the first one is set.
//
// From then on a page has a limit only while it is open, and a floor as well: the two bound the allowed
// stretch around the latest access that Direct was asked about. Any change to the page closes it.
// A new policy looks only at the open pages. Nor does it drop translations, since they rely only on
// what every policy so far has allowed.
type protection struct {
	policy *Policy
	// strictest allows no more reading or executing than any policy so far. It is nil before the first.
	strictest               *Policy
	open                    []opening
	readFloors, writeFloors []ir.Address
}

// opening is a page that may have a limit, and openToRead or openToWrite for which.
type opening struct {
	page pageNumber
	way  attribute
}

// Policy returns the policy in force.
func (m *Memory) Policy() *Policy { return m.policy }

// SetPolicy puts a policy in force for Load, Store and whatever is Direct. It is no part of a
// snapshot. Execution is for translated code to check, wherever AlwaysAllowed says no.
func (m *Memory) SetPolicy(policy *Policy) {
	if m.policy = policy; policy == nil {
		return
	}
	if !policy.allowsAllOf(m.strictest, Read) || !policy.allowsAllOf(m.strictest, Execute) || m.strictest == nil {
		m.tighten(intersection(m.strictest, policy))
	}
	m.open = slices.DeleteFunc(m.open, m.closeIfRefused)
}

// AlwaysAllowed reports whether every policy so far has allowed reading, or executing, a range.
// MarkTranslated then has OnCodeChange report the end of that.
func (m *Memory) AlwaysAllowed(address, size ir.Address, access Perm) bool {
	return m.strictest.Allows(address, size, access)
}

func (m *Memory) tighten(strictest *Policy) {
	first := m.strictest == nil
	if first {
		m.arena.CommitFloors()
	}
	m.strictest = strictest
	for page := range m.pages {
		if m.attributes[page]&mapped == 0 {
			continue
		}
		if first {
			m.readLimits[page], m.writeLimits[page] = 0, 0
		}
		address := page << PageBits
		unaffected := !first && strictest.Allows(address, PageSize, Read) && strictest.Allows(address, PageSize, Execute)
		if m.attributes[page]&translated != 0 && !unaffected {
			m.OnCodeChange(address, PageSize)
		}
	}
}

// HasFloors reports whether generated code must compare with the floors as well as the limits. When
// that begins, OnCodeChange reports all that is translated.
func (m *Memory) HasFloors() bool { return m.strictest != nil }

// tablesFor returns the floors and the limits for reading, or for writing.
func (m *Memory) tablesFor(open attribute) (floors, limits []ir.Address) {
	if open == openToWrite {
		return m.writeFloors, m.writeLimits
	}
	return m.readFloors, m.readLimits
}

// closeIfRefused takes a page's limit away unless the policy allows all from its floor to there.
// It reports whether the page is closed.
func (m *Memory) closeIfRefused(o opening) bool {
	floors, limits := m.tablesFor(o.way)
	floor, size := floors[o.page], limits[o.page]+3-floors[o.page]
	allowed := m.policy.Allows(floor, size, Read) && (o.way == openToRead || m.policy.Allows(floor, size, Write))
	if limits[o.page] != 0 && allowed {
		return false
	}
	limits[o.page] = 0
	m.attributes[o.page] &^= o.way
	return true
}

// allowsDirectly is the policy's part of Direct. It opens the page for the accesses near this one.
func (m *Memory) allowsDirectly(address, last ir.Address, way byte) bool {
	span, readable := m.policy.Around(address, Read)
	if way == DirectRead {
		if readable {
			m.openPage(opening{address >> PageBits, openToRead}, span, DirectRead)
		}
		return readable && last <= span.Last
	}
	written, writable := m.policy.Around(address, Write)
	if readable && writable {
		both := Span{max(span.First, written.First), min(span.Last, written.Last)}
		m.openPage(opening{address >> PageBits, openToWrite}, both, DirectRead|DirectWrite)
	}
	return writable && last <= written.Last
}

func (m *Memory) openPage(o opening, allowed Span, ways byte) {
	isDirect := func(page pageNumber) bool { return page < m.pages-1 && m.directWays(page)&ways == ways }
	first, last := max(allowed.First, o.page<<PageBits), min(allowed.Last, o.page<<PageBits+PageSize-1)
	if isDirect(o.page + 1) {
		last = min(allowed.Last, o.page<<PageBits+2*PageSize-1)
	}
	if !isDirect(o.page) || last-first < 3 {
		return
	}
	floors, limits := m.tablesFor(o.way)
	floors[o.page], limits[o.page] = first, last-2
	if m.attributes[o.page]&o.way == 0 {
		m.attributes[o.page] |= o.way
		m.open = append(m.open, o)
	}
}
