package jit

// Fill returns how full the cache is.
func (b *Backend) Fill() any { return b.top }

// Latest returns the position and the code of the latest block.
func (b *Backend) Latest() (position int32, code []byte) {
	position = b.blocks[len(b.blocks)-1].code
	code = make([]byte, b.top.hot-position)
	b.code.Read(position, code)
	return position, code
}

// SkipSegments makes the next block lie far from all earlier ones, on a host where that matters.
func (b *Backend) SkipSegments(count int32) {
	if b.frame.Reach*count != 0 {
		b.top.room = b.emptySegment(b.top.hot + count*b.frame.Reach)
	}
}
