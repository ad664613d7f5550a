package simd

import "goldrun/internal/ir"

// HashStep is four rounds of SHA-1 or SHA-256, or a part of the making of four words of their message
// schedule, as FIPS 180 has them.
type HashStep uint8

// The steps. In the rounds, m holds the schedule's words plus the constants.
const (
	SHA1Choose           HashStep = iota // d is a to d, and the first word of n is e
	SHA1Parity                           //
	SHA1Majority                         //
	SHA1ScheduleStart                    // d, n and m are the words from 16 to 5 back
	SHA1ScheduleFinish                   // n is the last four; there is no m
	SHA256Lower                          // d is a to d, and n is e to h
	SHA256Upper                          // d is e to h, and n is a to d
	SHA256ScheduleStart                  // d and n are the words from 16 to 9 back; there is no m
	SHA256ScheduleFinish                 // n and m are the last eight
)

// Hash emits a step as plain IR, and returns the new d.
func (u Unit) Hash(step HashStep, d, n, m Vector) Vector {
	h := hasher{u.Builder}
	result := h.step(step, h.split(d), h.split(n), h.split(m))
	return Build(2, func(half int) ir.Value {
		return h.Or(h.Convert(ir.I64, result[2*half]), h.Shl(h.Convert(ir.I64, result[2*half+1]), h.Const(32)))
	})
}

type hasher struct{ *ir.Builder }

// words are the 32-bit lanes of a vector.
type words [4]ir.Value

// split repeats a short vector.
func (h hasher) split(v Vector) (result words) {
	for i := range result {
		result[i] = h.Convert(ir.I32, h.Shr(v[i/2%v.Halves()], h.Const(uint32(i%2*32))))
	}
	return result
}

func (h hasher) step(step HashStep, d, n, m words) words {
	switch step {
	case SHA1Choose:
		return h.sha1Rounds(d, n[0], m, h.choose)
	case SHA1Parity:
		return h.sha1Rounds(d, n[0], m, h.parity)
	case SHA1Majority:
		return h.sha1Rounds(d, n[0], m, h.majority)
	case SHA1ScheduleStart:
		for i, fourteenBack := range (words{d[2], d[3], n[0], n[1]}) {
			d[i] = h.parity(d[i], fourteenBack, m[i])
		}
	case SHA1ScheduleFinish:
		for i := range 3 {
			d[i] = h.rotate(h.Xor(d[i], n[i+1]), 31)
		}
		d[3] = h.rotate(h.Xor(d[3], d[0]), 31)
	case SHA256Lower:
		d, _ = h.sha256Rounds(d, n, m)
	case SHA256Upper:
		_, d = h.sha256Rounds(n, d, m)
	case SHA256ScheduleStart:
		for i, x := range (words{d[1], d[2], d[3], n[0]}) {
			d[i] = h.Add(d[i], h.parity(h.rotate(x, 7), h.rotate(x, 18), h.Shr(x, h.Const(3))))
		}
	case SHA256ScheduleFinish:
		twoBack := [2]ir.Value{m[2], m[3]}
		for i, sevenBack := range (words{n[1], n[2], n[3], m[0]}) {
			x := twoBack[i%2]
			d[i] = h.Add(h.Add(d[i], sevenBack), h.parity(h.rotate(x, 17), h.rotate(x, 19), h.Shr(x, h.Const(10))))
			twoBack[i%2] = d[i]
		}
	}
	return d
}

func (h hasher) rotate(x ir.Value, right uint32) ir.Value { return h.Ror(x, h.Const(right)) }
func (h hasher) parity(x, y, z ir.Value) ir.Value         { return h.Xor(h.Xor(x, y), z) }
func (h hasher) choose(x, y, z ir.Value) ir.Value         { return h.Xor(z, h.And(x, h.Xor(y, z))) }
func (h hasher) majority(x, y, z ir.Value) ir.Value       { return h.choose(h.Xor(y, z), x, z) }

func (h hasher) sha1Rounds(state words, e ir.Value, schedule words, mix func(x, y, z ir.Value) ir.Value) words {
	a, b, c, d := state[0], state[1], state[2], state[3]
	for _, word := range schedule {
		next := h.Add(h.Add(h.Add(e, word), mix(b, c, d)), h.rotate(a, 27))
		a, b, c, d, e = next, a, h.rotate(b, 2), c, d
	}
	return words{a, b, c, d}
}

// sha256Rounds takes a to d as lower, and e to h as upper.
func (h hasher) sha256Rounds(lower, upper, schedule words) (words, words) {
	sigma := func(x ir.Value, first, second, third uint32) ir.Value {
		return h.parity(h.rotate(x, first), h.rotate(x, second), h.rotate(x, third))
	}
	for _, word := range schedule {
		a, e := lower[0], upper[0]
		first := h.Add(h.Add(h.Add(upper[3], word), h.choose(e, upper[1], upper[2])), sigma(e, 6, 11, 25))
		upper = words{h.Add(lower[3], first), e, upper[1], upper[2]}
		lower = words{h.Add(h.Add(first, h.majority(a, lower[1], lower[2])), sigma(a, 2, 13, 22)), a, lower[1], lower[2]}
	}
	return lower, upper
}
