package search

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
)

// cell is one number of a step: an argument, or a leaf's item in an object.
type cell struct {
	*script.Shape
	value *script.Value
	leaf  *script.Leaf
	data  []byte
}

func (c cell) get() uint64 {
	if c.value != nil {
		return c.value.Bits
	}
	return c.leaf.Get(c.data)
}

// set leaves alone an enum or a truth value that cannot have the number.
func (c cell) set(bits uint64) {
	switch bits = c.Wrap(bits); {
	case c.Choices != nil && !slices.Contains(c.Choices, bits):
	case c.value != nil:
		c.value.Bits = bits
	default:
		c.leaf.Put(c.data, bits)
	}
}

// cellsOf leaves out strings, which have their own changes, and the far end of long arrays.
func cellsOf(slots []script.Slot) (cells []cell) {
	const most = 256
	for _, slot := range slots {
		if !slot.IsPointer() && slot.IsPlain() {
			cells = append(cells, cell{Shape: slot.Shape, value: slot.Value})
		}
		if !slot.IsPointer() || slot.Object == nil || slot.Target.IsChar() {
			continue
		}
		for base, first := 0, len(cells); base+slot.Target.Size <= len(slot.Object.Data) && len(cells) < first+most; base += slot.Target.Size {
			for index := range slot.Target.Leaves {
				leaf := &slot.Target.Leaves[index]
				for item := 0; item < min(leaf.Count(), most/4) && leaf.IsNumber() && !leaf.Fixed; item++ {
					cells = append(cells, cell{Shape: leaf.Shape, leaf: leaf, data: slot.Object.Data[base+leaf.Offset+item*leaf.Size:]})
				}
			}
		}
	}
	return cells
}

// wish is a hint turned into a change: some number that is Have should be Want.
type wish struct {
	have, want uint64
	// precision is the size of both, if they are floating-point numbers.
	precision int
}

func (v *varier) wish() (wish, bool) {
	hint, ok := v.hint()
	if !ok {
		return wish{}, false
	}
	w := wish{hint.Left, hint.Right, v.Goals[hint.Goal].Precision}
	if v.oneIn(4) {
		w.have, w.want = w.want, w.have
	}
	w.want += []uint64{0, 0, 1, math.MaxUint64}[v.below(4)]
	return w, true
}

func (w wish) number(bits uint64) float64 {
	switch w.precision {
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	case 8:
		return math.Float64frombits(bits)
	}
	return float64(int64(bits))
}

// as returns one of the wish's numbers as a value of a shape.
func (w wish) as(shape *script.Shape, bits uint64) uint64 {
	switch {
	case shape.IsFloat() && w.precision != shape.Size:
		return shape.FromFloat(w.number(bits))
	case !shape.IsFloat() && w.precision != 0:
		return shape.Wrap(uint64(wholePart(w.number(bits))))
	}
	return shape.Wrap(bits)
}

// wholePart is the same on every host, as a plain conversion is not.
func wholePart(x float64) int64 {
	if math.Abs(x) < 1<<62 {
		return int64(x)
	}
	return 0
}

func (v *varier) changeNumber(cells []cell) {
	if len(cells) == 0 {
		return
	}
	v.worker.ownWork += 10 * uint64(len(cells))
	c := pick(v.worker, cells)
	if w, ok := v.wish(); ok && !v.oneIn(3) {
		matching := slices.DeleteFunc(slices.Clone(cells), func(c cell) bool { return c.get() != w.as(c.Shape, w.have) })
		if len(matching) > 0 && !v.oneIn(8) {
			c = pick(v.worker, matching)
			c.set(w.as(c.Shape, w.want))
			return
		}
		if c.Choices == nil && v.oneIn(2) {
			v.steer(c, w)
			return
		}
	}
	switch old := c.get(); {
	case c.Choices != nil || v.oneIn(3):
		c.set(v.newNumber(c.Shape))
	case v.oneIn(8):
		if other := pick(v.worker, cells); other.IsFloat() == c.IsFloat() && (other.Size == c.Size || !c.IsFloat()) {
			c.set(other.get() + uint64(v.below(3)-1))
		}
	case c.IsFloat():
		x := c.Float(old)
		c.set([]uint64{old + 1, old - 1, c.FromFloat(-x), c.FromFloat(x * 2), c.FromFloat(x / 10), c.FromFloat(x + 1), c.FromFloat(x - 0.5)}[v.below(7)])
	case v.oneIn(8):
		c.set(old ^ 1<<v.below(8*c.Size))
	default:
		c.set(old + v.signed(1+v.worker.random.Uint64N(1<<v.below(min(8*c.Size, 16)))))
	}
}

// steer moves a number by what a comparison lacks, in case that is made of a sum or a multiple of it.
func (v *varier) steer(c cell, w wish) {
	scale := 1.0
	if v.oneIn(2) {
		scale = []float64{2, 4, 8, 10, 16, 64, 100, 256, 1000, 0.5, 0.25, 0.125, 0.1, 0.01}[v.below(14)]
	}
	if v.oneIn(3) {
		scale = -scale
	}
	lack := float64((w.number(w.want) - w.number(w.have)) * scale) // rounded here, so that no host fuses it with the sum
	if c.IsFloat() {
		c.set(c.FromFloat(c.Float(c.get()) + lack))
	} else {
		c.set(c.get() + uint64(wholePart(lack)))
	}
}

func (v *varier) signed(magnitude uint64) uint64 {
	if v.oneIn(2) {
		return -magnitude
	}
	return magnitude
}

var notableFloats = []float64{0, 1, -1, 0.5, 0.1, 1.5, 2.5, 100, -100, 1e-3, 1e6, 1e10, -1e10, 1e-30, 1e30, math.Inf(1), math.Inf(-1), math.NaN()}

func (v *varier) newNumber(shape *script.Shape) uint64 {
	bits := 8 * shape.Size
	if shape.Choices != nil {
		return pick(v.worker, shape.Choices)
	}
	if w, ok := v.wish(); ok && v.oneIn(4) {
		return w.as(shape, w.want)
	}
	switch choice := v.below(8); {
	case shape.IsFloat() && choice < 4:
		return shape.FromFloat(pick(v.worker, notableFloats))
	case shape.IsFloat():
		return shape.FromFloat(float64(int64(v.signed(v.worker.random.Uint64N(1<<v.below(16))))) / []float64{1, 2, 10, 1000}[choice-4])
	case choice < 3:
		return uint64(v.below(1 + v.below(10)))
	case choice == 3:
		return shape.Wrap([]uint64{math.MaxUint64, 1 << (bits - 1), 1<<(bits-1) - 1, 1<<v.below(bits) - 1, 1 << v.below(bits)}[v.below(5)])
	case choice == 4 && shape.Signed:
		return shape.Wrap(-(v.worker.random.Uint64() >> (64 - 1 - v.below(bits-1))))
	case choice == 5:
		return shape.Wrap(v.worker.random.Uint64())
	}
	return shape.Wrap(v.worker.random.Uint64() >> (64 - 1 - v.below(bits)))
}

func (v *varier) newBytes(target *script.Shape) (data []byte) {
	switch {
	case !target.Const && v.oneIn(2): // room for a result
		return make([]byte, 1+v.below(1<<(2+v.below(6))))
	case len(v.texts) > 0 && !v.oneIn(3):
		data = slices.Clone(pick(v.worker, v.texts))
	default:
		for range 1 + v.below(1+v.below(8)) {
			data = append(data, v.newByte(target.IsChar()))
		}
	}
	if target.IsChar() && data[len(data)-1] != 0 {
		data = append(data, 0)
	}
	return data
}

func (v *varier) newByte(isText bool) byte {
	switch {
	case v.oneIn(3):
		return "aAzZ019 \"\\/~-.\n\t"[v.below(16)]
	case isText && !v.oneIn(8):
		return byte(' ' + v.below(95))
	}
	return byte(v.below(256))
}

// changeBytes keeps the end of a string.
func (v *varier) changeBytes(data []byte, isString bool) []byte {
	isText := isString || len(data) > 1 && data[len(data)-1] == 0 && data[0] != 0 && !v.oneIn(4)
	if isText {
		data = data[:len(data)-1]
	}
	v.worker.ownWork += uint64(len(data))
	from := v.below(len(data) + 1)
	to := from + v.below(1+min(len(data)-from, 1<<v.below(6)))
	w, hasWish := v.wish()
	switch choice := v.below(16); {
	case choice < 6 && hasWish && w.precision == 0:
		data = v.grant(data, w, from)
	case choice < 8 && len(v.words) > 0:
		data = slices.Replace(data, from, []int{from, to}[v.below(2)], []byte(pick(v.worker, v.words))...)
	case choice < 10 && len(v.texts) > 0:
		data = slices.Replace(data, from, []int{from, to}[v.below(2)], v.pieceOf(pick(v.worker, v.texts))...)
	case choice == 10:
		data = slices.Delete(data, from, to)
	case choice == 11:
		data = [][]byte{data[:from], data[from:], data[:max(len(data)-1, 0)]}[v.below(3)]
	case choice == 12:
		piece := data[from:min(from+1+v.below(1+to-from), len(data))]
		data = slices.Insert(data, from, slices.Repeat(piece, min(1+v.count(0), lab.LargestObject/4/max(len(piece), 1)))...)
	case choice == 13 && from < len(data):
		data[from] = []byte{data[from] + 1, data[from] - 1, data[from] ^ 1<<v.below(8), v.newByte(isText)}[v.below(4)]
	default:
		data = slices.Replace(data, from, min(from+v.below(2), len(data)), v.newByte(isText))
	}
	if data = data[:min(len(data), lab.LargestObject/2)]; isText || len(data) == 0 {
		data = append(data, 0)
	}
	return data
}

func (v *varier) pieceOf(text []byte) []byte {
	if text[len(text)-1] == 0 {
		text = text[:len(text)-1]
	}
	if len(text) < 64 && v.oneIn(2) {
		return text
	}
	from := v.below(len(text))
	return text[from:min(from+1+v.below(16), len(text))]
}

// grant replaces a number that a comparison has met: a byte, a word in either order, or digits. It looks from a place on.
func (v *varier) grant(data []byte, w wish, from int) []byte {
	for _, spell := range spellings(w) {
		have, want := spell(w.have), spell(w.want)
		at := bytes.Index(data[from:], have) + from
		if at < from {
			at = bytes.LastIndex(data, have)
		}
		if at >= 0 && !v.oneIn(8) {
			return slices.Replace(data, at, at+len(have)*min(v.below(8), 1), want...)
		}
	}
	if digits := numeral.FindIndex(data[from:]); digits != nil && v.oneIn(2) {
		return v.addToNumeral(data, from+digits[0], from+digits[1], w.want-w.have)
	}
	// It may be the end that was met, or a byte less some constant.
	switch at := min(from, len(data)-1); {
	case w.have == 0 && v.oneIn(2) || at < 0:
		return append(data, byte(w.want))
	case v.oneIn(2):
		return slices.Insert(data, from, byte(w.want))
	default:
		data[at] += byte(w.want - w.have)
		return data
	}
}

var numeral = regexp.MustCompile(`[[:xdigit:]]{2,4}|\d+`)

// addToNumeral keeps the width of one that may be in hex.
func (v *varier) addToNumeral(data []byte, from, to int, amount uint64) []byte {
	text := string(data[from:to])
	if x, err := strconv.ParseUint(text, 10, 64); err == nil && v.oneIn(2) {
		return slices.Replace(data, from, to, fmt.Append(nil, int64(x+amount))...)
	}
	x, _ := strconv.ParseUint(text, 16, 64)
	copy(data[from:to], fmt.Sprintf("%0*X", to-from, (x+amount)&(1<<(4*(to-from))-1)))
	return data
}

func spellings(w wish) (all []func(uint64) []byte) {
	for _, size := range []int{1, 2, 4} {
		if fits := func(x uint64) bool { return x>>(8*size) == 0 || int64(x)>>(8*size-1) == -1 }; !fits(w.have) || !fits(w.want) {
			continue
		}
		all = append(all,
			func(x uint64) []byte { return binary.LittleEndian.AppendUint64(nil, x)[:size] },
			func(x uint64) []byte { return binary.BigEndian.AppendUint64(nil, x)[8-size:] })
	}
	for _, format := range []string{"%d", "%04X", "%04x"} {
		all = append(all, func(x uint64) []byte { return fmt.Appendf(nil, format, int64(x)) })
	}
	return all
}
