package simd

import "goldrun/internal/ir"

// Zero is the origin of a lane that is to be 0.
const Zero = -1

// Gather makes 64 bits of lanes from anywhere in the sources. origin numbers their lanes from the first
// source to the last.
func (u Unit) Gather(sources []ir.Value, width int, origin func(lane int) int) ir.Value {
	const none, identity = 0xff, 0x0706050403020100
	size := width / 8
	var origins [8]int // of each byte
	for i := range origins {
		if origins[i] = origin(i / size); origins[i] != Zero {
			origins[i] = origins[i]*size + i%size
		}
	}
	result := ir.None
	for {
		// One pick serves the first two sources that are still wanted.
		pair, indexes := [2]int{-1, -1}, Repeat(none, 8)
		for i, from := range origins {
			for side := range pair {
				if from != Zero && (pair[side] < 0 || pair[side] == from/8) {
					pair[side], origins[i] = from/8, Zero
					indexes ^= uint64(none^(8*side+from%8)) << (8 * i)
					break
				}
			}
		}
		if pair[0] < 0 {
			return result
		}
		picked := sources[pair[0]]
		if pair[1] >= 0 {
			picked = u.pick(picked, sources[pair[1]], u.Const64(indexes))
		} else if indexes != identity {
			picked = u.pick(picked, picked, u.Const64(indexes))
		}
		if result != ir.None {
			picked = u.Or(result, picked)
		}
		result = picked
	}
}

func (u Unit) bytes() lanes { return lanes{unit: u, Operation: Operation{Width: 8}} }

func (u Unit) pick(low, high, indexes ir.Value) ir.Value {
	return u.bytes().call(pick, low, high, indexes)
}

// Broadcast fills 64 bits with one lane of x.
func (u Unit) Broadcast(x ir.Value, width, lane int) ir.Value {
	return u.Gather([]ir.Value{x}, width, func(int) int { return lane })
}

// rearrange makes a vector like n of lanes from m:n.
func (u Unit) rearrange(width int, n, m Vector, origin func(lane int) int) Vector {
	sources := [4]ir.Value{n[0], n[1], m[0], m[1]}
	if n.Halves() == 1 {
		sources[1] = m[0]
	}
	return Build(n.Halves(), func(half int) ir.Value {
		return u.Gather(sources[:], width, func(lane int) int { return origin(half*64/width + lane) })
	})
}

// Permutation deals the lanes of two vectors out to two others.
type Permutation uint8

// The permutations.
const (
	Zip       Permutation = iota // takes them from each in turn
	Unzip                        // the reverse
	Transpose                    // takes them as 2 by 2 matrices
)

// Permute returns the first or the second result of a permutation, as part is 0 or 1.
func (u Unit) Permute(p Permutation, part, width int, n, m Vector) Vector {
	count := 64 * n.Halves() / width
	return u.rearrange(width, n, m, func(lane int) int {
		switch p {
		case Zip:
			return lane%2*count + (part*count+lane)/2
		case Unzip:
			return 2*lane + part
		}
		return lane%2*count + lane&^1 + part
	})
}

// Reverse turns round the lanes within each group of bits.
func (u Unit) Reverse(width, group int, n Vector) Vector {
	return u.rearrange(width, n, n, func(lane int) int { return lane ^ (group/width - 1) })
}

// Extract returns the bytes of m:n from an offset on.
func (u Unit) Extract(offset int, n, m Vector) Vector {
	return u.rearrange(8, n, m, func(lane int) int { return offset + lane })
}

// LookUp replaces each byte of indexes with that byte of a table. Past its end, it takes the byte of
// fallback, or 0 if that is None.
func (u Unit) LookUp(table []ir.Value, indexes, fallback ir.Value) ir.Value {
	l := u.bytes()
	result := l.constant(0)
	if fallback != ir.None {
		result = u.And(fallback, l.call(greater, indexes, l.constant(uint64(8*len(table)-1))))
	}
	for first := 0; first < len(table); first += 2 {
		high, within := l.constant(0), indexes
		if first+1 < len(table) {
			high = table[first+1]
		}
		if first > 0 {
			within = l.sub(indexes, l.constant(uint64(8*first)))
		}
		result = u.Or(result, u.pick(table[first], high, within))
	}
	return result
}

// Deinterleave takes structures as memory holds them, and returns 64 bits of one member's lanes, from the
// first or the second half of the structures.
func (u Unit) Deinterleave(memory []ir.Value, members, width, member, half int) ir.Value {
	return u.Gather(memory, width, func(lane int) int { return (half*64/width+lane)*members + member })
}

// Interleave is the reverse. It takes all of the first member, then all of the next, and returns the
// doubleword of memory with this index.
func (u Unit) Interleave(registers []ir.Value, members, width, index int) ir.Value {
	structures := 64 * len(registers) / members / width
	return u.Gather(registers, width, func(lane int) int {
		element := index*64/width + lane
		return element%members*structures + element/members
	})
}
