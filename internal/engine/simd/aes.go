package simd

import (
	"encoding/binary"
	"math/bits"
	"sync"

	"goldrun/internal/ir"
)

// CipherStep is a part of a round of AES, as FIPS 197 has them.
type CipherStep uint8

// The steps.
const (
	Substitute CipherStep = iota // ShiftRows and SubBytes
	SubstituteInverse
	MixColumns
	MixColumnsInverse
)

// Cipher emits a step on a block.
func (u Unit) Cipher(step CipherStep, block Vector) Vector {
	return Build(2, func(half int) ir.Value { return u.bytes().by(half).call(cipherSteps[step], block[0], block[1]) })
}

var cipherSteps = [...]*primitive{
	Substitute:        cipherStep("substitute", ir.LaneSubstitute, substitution(0, 1)),
	SubstituteInverse: cipherStep("substitute inverse", ir.LaneSubstituteInverse, substitution(1, 3)),
	MixColumns:        cipherStep("mix columns", ir.LaneMixColumns, mixture([4]byte{2, 3, 1, 1})),
	MixColumnsInverse: cipherStep("mix columns inverse", ir.LaneMixColumnsInverse, mixture([4]byte{14, 11, 13, 9})),
}

// cellFunc computes one byte of a block, which is stored column by column.
type cellFunc func(block [16]byte, column, row int) byte

func cipherStep(name string, host ir.LaneOp, cell cellFunc) *primitive {
	return &primitive{name: "aes " + name, host: host, takesAmount: true, whole: func(e env, a, b, _ uint64) (result uint64) {
		var block [16]byte
		binary.LittleEndian.PutUint64(block[:], a)
		binary.LittleEndian.PutUint64(block[8:], b)
		for i := range 8 {
			result |= uint64(cell(block, 2*e.amount+i/4, i%4)) << (8 * i)
		}
		return result
	}}
}

// substitution turns each row by so many columns for each row above it, and looks the bytes up in a box.
func substitution(box, turn int) cellFunc {
	return func(block [16]byte, column, row int) byte { return boxes()[box][block[(column+turn*row)%4*4+row]] }
}

func mixture(factors [4]byte) cellFunc {
	return func(block [16]byte, column, row int) (sum byte) {
		for i, factor := range factors {
			sum ^= fieldProduct(block[4*column+(row+i)%4], factor)
		}
		return sum
	}
}

// fieldProduct multiplies modulo x^8 + x^4 + x^3 + x + 1.
func fieldProduct(a, b byte) (product byte) {
	for ; b != 0; b >>= 1 {
		product ^= a * (b & 1)
		a = a<<1 ^ a>>7*0x1b
	}
	return product
}

// boxes returns the S-box, an affine map of each byte's reciprocal, and its inverse.
var boxes = sync.OnceValue(func() *[2][256]byte {
	const generator, itsReciprocal, offset = 3, 0xf6, 0x63
	box := [2][256]byte{{0: offset}}
	x, reciprocal := byte(1), byte(1)
	for range 255 {
		image := byte(offset)
		for turn := range 5 {
			image ^= bits.RotateLeft8(reciprocal, turn)
		}
		box[0][x], box[1][image] = image, x
		x, reciprocal = fieldProduct(x, generator), fieldProduct(reciprocal, itsReciprocal)
	}
	return &box
})
