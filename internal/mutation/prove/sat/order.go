package sat

import (
	"cmp"
	"slices"
)

// order is a queue of variables, with those that took part in the latest conflicts in front. A new one joins at
// the back, so that a circuit's inputs come before its gates.
type order struct {
	links       []link // by variable
	front, back int32
	// next is where choosing goes on: all variables in front of it have values.
	next   int32
	bumped []int32
}

type link struct {
	ahead, behind int32
	// rank grows towards the front.
	rank int64
}

const absent = -1

func (o *order) grow() {
	v := int32(len(o.links))
	if v == 0 {
		o.links = append(o.links, link{ahead: absent, behind: absent})
		return
	}
	o.links = append(o.links, link{o.back, absent, o.links[o.back].rank - 1})
	o.links[o.back].behind, o.back = v, v
}

// reopen notes that a variable has lost its value.
func (o *order) reopen(v int32) {
	if o.links[v].rank > o.links[o.next].rank {
		o.next = v
	}
}

// advance moves the bumped variables, which all have values, to the front. They keep their order.
func (o *order) advance() {
	slices.SortFunc(o.bumped, func(a, b int32) int { return cmp.Compare(o.links[a].rank, o.links[b].rank) })
	for _, v := range o.bumped {
		l := o.links[v]
		if v == o.front {
			continue
		}
		if o.links[l.ahead].behind = l.behind; v == o.back {
			o.back = l.ahead
		} else {
			o.links[l.behind].ahead = l.ahead
		}
		o.links[v] = link{absent, o.front, o.links[o.front].rank + 1}
		o.links[o.front].ahead, o.front = v, v
	}
	o.bumped = o.bumped[:0]
}
