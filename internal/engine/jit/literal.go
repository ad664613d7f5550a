package jit

import "encoding/binary"

// literal is 128 bits that a block keeps among its cold code, which never runs into them.
type literal struct {
	low, high uint64
	position  int32
}

// Literal returns the position of a constant. It must not be asked in the midst of cold code.
func (c *Compiler) Literal(low, high uint64) int32 {
	for _, known := range c.literals {
		if known.low == low && known.high == high {
			return known.position
		}
	}
	const size = 16
	cold := &c.Cold
	cold.Code = append(cold.Code, make([]byte, -cold.Here()&(size-1))...)
	position := cold.Here()
	cold.Code = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(cold.Code, low), high)
	c.literals = append(c.literals, literal{low, high, position})
	return position
}
