package objfile

import (
	"bytes"
	"encoding/binary"

	"goldrun/internal/ir"
)

// A cursor reads little-endian data. Past the end it yields zeros and sets overrun.
type cursor struct {
	data    []byte
	overrun bool
}

func (c *cursor) skip(size uint64) {
	if size > uint64(len(c.data)) {
		size, c.overrun = uint64(len(c.data)), true
	}
	c.data = c.data[size:]
}

func (c *cursor) fixed(size int) uint64 {
	var value [8]byte
	copy(value[:size], c.data)
	c.skip(uint64(size))
	return binary.LittleEndian.Uint64(value[:])
}

func (c *cursor) address(size ir.Address) ir.Address { return ir.Address(c.fixed(int(size))) }

func (c *cursor) uleb() uint64 {
	value, size := binary.Uvarint(c.data)
	if size <= 0 {
		size = len(c.data) + 1
	}
	c.skip(uint64(size))
	return value
}

func (c *cursor) text() string {
	text, _, _ := bytes.Cut(c.data, []byte{0})
	c.skip(uint64(len(text)) + 1)
	return string(text)
}
