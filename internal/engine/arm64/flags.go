package arm64

import (
	"math/bits"

	"goldrun/internal/ir"
)

// topFlag is the bit of N, below which come Z, C and V.
const topFlag = 31

func (c *compiler) ImportFlags(words ir.State) {
	flags := uint32(words.Flags())
	words[cellFlags] = flags<<31 | flags>>8<<31>>1 | flags>>16<<31>>2 | flags>>24<<31>>3
}

func (c *compiler) ExportFlags(words ir.State) {
	packed := ir.Flags(words[cellFlags])
	words.SetFlags(ir.AllFlags, packed>>31*ir.FlagN|packed>>30&1*ir.FlagZ|packed>>29&1*ir.FlagC|packed>>28&1*ir.FlagV)
}

func (c *compiler) ReadFlags() { c.flagOp(opToFlags, guestFlags, 0, 0) }

func (c *compiler) Compare(x, y ir.Value) {
	size, first := c.sizeOf(x), c.InRegister(x)
	if y == ir.None || c.isZero(y) {
		c.compareWithNumber(size, first, 0)
	} else if number, ok := c.signedConstant(y); ok {
		c.addSettingFlags(size, zero, first, -number)
	} else {
		c.compare(size, first, c.InRegister(y))
	}
}

func (c *compiler) StoreFlags(op *ir.Op) {
	x, y := op.Args[0], op.Args[1]
	switch op.Kind {
	case ir.SetFlag:
		c.setFlag(topFlag-uint64(bits.TrailingZeros64(op.Imm)/8), x)
		return
	case ir.FlagsResult:
		r := c.source(x)
		c.flagOp(opTest|c.sizeOf(x), zero, r, r)
		c.op(opFromFlags, scratch, 0, 0)
		c.shift(ir.Shr, ir.I32, scratch, scratch, topFlag-1)
		c.insertFlags(topFlag-1, 2, scratch)
		return
	case ir.FlagsSub:
		c.CompareOnce(x, y)
	case ir.FlagsAdd:
		c.flagOp(opAdd|setsFlags|c.sizeOf(x), zero, c.source(x), c.source(y))
	case ir.FlagsAddCarry:
		first, second := c.source(x), c.source(y)
		c.compareWithNumber(0, c.InRegister(op.Args[2]), 1)
		c.flagOp(opAddCarry|setsFlags|c.sizeOf(x), zero, first, second)
	}
	c.op(opFromFlags, guestFlags, 0, 0)
}

func (c *compiler) setFlag(place uint64, truth ir.Value) {
	word, bit := c.AsBit(truth)
	r := c.source(word)
	if bit != 0 {
		c.shift(ir.Shr, ir.I32, scratch, r, uint64(bit))
		r = scratch
	}
	c.insertFlags(place, 1, r)
}

// insertFlags replaces some of the guest's flags with the low bits of a register.
func (c *compiler) insertFlags(place, count uint64, from register) {
	c.field(opInsertField, ir.I32, guestFlags, from, 32-place, count-1)
}
