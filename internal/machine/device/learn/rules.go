package learn

import (
	"cmp"
	"math/bits"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/machine/device"
)

const (
	// recentWrites is how many writes before a read may be what it waits for the effect of.
	recentWrites = 12
	// mostSources is how many control bits are tried for one status bit.
	mostSources = 4
	// counterBits is the narrowest field that is tried as a counter.
	counterBits = 8
	// peripheralSize is how far apart the registers of one peripheral can be.
	peripheralSize = 0x1000
)

func isNear(a, b ir.Address) bool { return a/peripheralSize == b/peripheralSize }

// tier says how far-fetched a rule is.
type tier uint8

const (
	// plain rules stay within one peripheral.
	plain tier = iota
	// bold rules follow another peripheral.
	bold
	// narrow rules give different answers to the same question: once only, or to one instruction.
	narrow
	tiers
)

// question is a read whose decision is to go the other way.
type question struct {
	event
	turn
	// past is the events before the read, and before any earlier turn of its loop.
	past []event
	// repeated is set if the code has come back to ask again.
	repeated bool
}

// changed returns the bits of the answer that differ from what was read.
func (q *question) changed() uint32 { return q.turn.value ^ q.fate.value }

func newQuestion(events []event, index int, t turn) *question {
	read, first := events[index], index
	for i := index - 1; i >= 0 && !events[i].write; i-- {
		if events[i].site == read.site && events[i].value == read.value {
			first = i
		}
	}
	again := func(e event) bool { return e.site == read.site && e.count != read.count }
	return &question{read, t, events[:first], slices.ContainsFunc(events, again)}
}

// lastWritten returns what the firmware last wrote to the register.
func (q *question) lastWritten() uint32 {
	for _, e := range slices.Backward(q.past) {
		if e.write && e.register == q.register {
			return e.value
		}
	}
	return 0
}

// readsBack reports whether the decision is on bits that the firmware has set itself.
func (q *question) readsBack() bool {
	written := q.lastWritten()
	return written&q.field != 0 && written&q.field == q.fate.value&q.field
}

// rules returns those of one tier that give the answer, the simplest first.
func (q *question) rules(t tier) (rules []device.Rule) {
	constant := q.constant()
	fits := q.keepsPast(constant)
	switch {
	case fits && !q.repeated: // any other rule would give this one read the same answer
		if t == plain {
			rules = append(rules, constant)
		}
		return rules
	case t == plain:
		if fits {
			rules = append(rules, constant)
		}
		if isFlag := q.fate.value == 0 && q.turn.value == 1; bits.OnesCount32(q.field) >= counterBits && !isFlag {
			rules = append(rules,
				device.Rule{Register: q.register, Bits: ^uint32(0), Kind: device.CountsUp},
				device.Rule{Register: q.register, Bits: ^uint32(0), Kind: device.CountsDown})
		}
		// Bits of another register are easily alike by chance, so a constant that may be harmless comes before them.
		followers := q.followers(true)
		isOwn := func(rule device.Rule) bool { return rule.Source == rule.Register }
		for _, rule := range followers {
			if isOwn(rule) {
				rules = append(rules, rule)
			}
		}
		return slices.Concat(rules, []device.Rule{constant}, slices.DeleteFunc(followers, isOwn))
	case t == bold:
		return q.followers(false)
	}
	constant.Kind, constant.At = device.Constant, q.pc
	return append([]device.Rule{constant}, q.pulses()...)
}

func (q *question) constant() device.Rule {
	rule := device.Rule{Register: q.register, Bits: q.changed()}
	if bits.OnesCount32(rule.Bits) > 1 {
		rule.Bits |= q.field
	}
	rule.Value = q.turn.value & rule.Bits
	if rule.Value == 0 && q.lastWritten()&q.changed() == q.changed() {
		rule.Kind = device.Clears
	}
	return rule
}

// latestWrites returns the last write to each register among the recent ones, the latest first. Its
// before has each bit the other way that any of those writes changed.
func (q *question) latestWrites() (writes []event) {
	seen := 0
	for i := len(q.past) - 1; i >= 0 && seen < recentWrites; i-- {
		e := q.past[i]
		if !e.write {
			continue
		}
		seen++
		if known := slices.IndexFunc(writes, func(w event) bool { return w.register == e.register }); known >= 0 {
			e.before, e.value = writes[known].value^(e.before^e.value), writes[known].value
		}
		writes = append(writes, e)
	}
	return writes
}

// followers returns rules by which the bits copy some that were written lately, in their own peripheral or in another.
func (q *question) followers(near bool) (rules []device.Rule) {
	fields := slices.Compact([]uint32{q.field, q.changed()})
	for _, write := range q.latestWrites() {
		if isNear(write.register, q.register) != near {
			continue
		}
		var found []device.Rule
		for _, field := range fields {
			low := bits.TrailingZeros32(field)
			for shift := range bits.LeadingZeros32(field>>low) + 1 {
				for _, kind := range []device.Kind{device.Follows, device.Inverts} {
					rule := device.Rule{Register: q.register, Bits: field, Kind: kind, Source: write.register, From: field >> low << shift}
					isItself := rule.Source == rule.Register && rule.From&rule.Bits != 0
					if rule.From&(write.before^write.value) != 0 && !isItself && rule.Apply(q.fate.value, write.value)&field == q.turn.value&field {
						found = append(found, rule)
					}
				}
			}
		}
		// A whole field is likelier than one bit of it, and a neighbour likelier than a distant bit.
		distance := func(rule device.Rule) int {
			apart := bits.TrailingZeros32(rule.From) - bits.TrailingZeros32(rule.Bits)
			return max(apart, -apart)
		}
		slices.SortStableFunc(found, func(a, b device.Rule) int {
			return cmp.Or(bits.OnesCount32(b.Bits)-bits.OnesCount32(a.Bits), int(a.Kind)-int(b.Kind), distance(a)-distance(b))
		})
		for _, rule := range found {
			if len(rules) < mostSources && !slices.Contains(rules, rule) && q.keepsPast(rule) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// pulses returns rules by which a bit is set once after a recent write.
func (q *question) pulses() (rules []device.Rule) {
	for _, write := range q.latestWrites() {
		rule := device.Rule{Register: q.register, Bits: q.changed(), Kind: device.Pulses, Source: write.register}
		if len(rules) < mostSources && !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// keepsPast reports whether each earlier decision on the register would have gone as it did.
func (q *question) keepsPast(rule device.Rule) bool {
	var source uint32
	if first := slices.IndexFunc(q.past, func(e event) bool { return e.write && e.register == rule.Source }); first >= 0 {
		source = q.past[first].before
	}
	for _, e := range q.past {
		switch {
		case e.write && e.register == rule.Source:
			source = e.value
		case e.register == rule.Register && e.fate != nil && e.fate.value == e.value:
			if answer := rule.Apply(e.value, source); answer != e.value && e.fate.firstChange(answer) >= 0 {
				return false
			}
		}
	}
	return true
}
