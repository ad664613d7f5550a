package simd

import (
	"fmt"
	"math/bits"

	"goldrun/internal/ir"
)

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

type words = [4]uint32

// Hash emits a step on the registers that start at three slots, and replaces d. It has too many operands
// to take them as values. If there is no m, give n again.
func (u Unit) Hash(step HashStep, d, n, m ir.Slot) {
	written := ir.SlotRange(d, 4)
	u.Call(&ir.Helper{
		Name: fmt.Sprint("hash ", step, d, n, m), Reads: written.Union(ir.SlotRange(n, 4)).Union(ir.SlotRange(m, 4)), Writes: written,
		Func: func(state ir.State, _, _, _ uint64) uint64 {
			*(*words)(state[d:]) = step.compute(words(state[d:]), words(state[n:]), words(state[m:]))
			return 0
		},
	})
}

func (step HashStep) compute(d, n, m words) words {
	switch step {
	case SHA1Choose:
		return sha1Rounds(d, n[0], m, choose)
	case SHA1Parity:
		return sha1Rounds(d, n[0], m, func(x, y, z uint32) uint32 { return x ^ y ^ z })
	case SHA1Majority:
		return sha1Rounds(d, n[0], m, majority)
	case SHA1ScheduleStart:
		return words{d[0] ^ d[2] ^ m[0], d[1] ^ d[3] ^ m[1], d[2] ^ n[0] ^ m[2], d[3] ^ n[1] ^ m[3]}
	case SHA1ScheduleFinish:
		first := rotate(d[0]^n[1], 31)
		return words{first, rotate(d[1]^n[2], 31), rotate(d[2]^n[3], 31), rotate(d[3]^first, 31)}
	case SHA256Lower:
		d, _ = sha256Rounds(d, n, m)
	case SHA256Upper:
		_, d = sha256Rounds(n, d, m)
	case SHA256ScheduleStart:
		for i, x := range (words{d[1], d[2], d[3], n[0]}) {
			d[i] += rotate(x, 7) ^ rotate(x, 18) ^ x>>3
		}
	case SHA256ScheduleFinish:
		twoBack := [2]uint32{m[2], m[3]}
		for i, sevenBack := range (words{n[1], n[2], n[3], m[0]}) {
			x := twoBack[i%2]
			d[i] += sevenBack + (rotate(x, 17) ^ rotate(x, 19) ^ x>>10)
			twoBack[i%2] = d[i]
		}
	}
	return d
}

func rotate(x uint32, right int) uint32 { return bits.RotateLeft32(x, -right) }
func choose(x, y, z uint32) uint32      { return x&y | z&^x }
func majority(x, y, z uint32) uint32    { return x&y | z&(x|y) }

func sha1Rounds(state words, e uint32, schedule words, mix func(x, y, z uint32) uint32) words {
	a, b, c, d := state[0], state[1], state[2], state[3]
	for _, word := range schedule {
		a, b, c, d, e = rotate(a, 27)+mix(b, c, d)+e+word, a, rotate(b, 2), c, d
	}
	return words{a, b, c, d}
}

func sha256Rounds(lower, upper, schedule words) (words, words) {
	a, b, c, d := lower[0], lower[1], lower[2], lower[3]
	e, f, g, h := upper[0], upper[1], upper[2], upper[3]
	for _, word := range schedule {
		first := h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + choose(e, f, g) + word
		second := (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + majority(a, b, c)
		a, b, c, d, e, f, g, h = first+second, a, b, c, d+first, e, f, g
	}
	return words{a, b, c, d}, words{e, f, g, h}
}
