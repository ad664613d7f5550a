package call

import (
	"slices"

	"goldrun/internal/isa"
)

// Piece is a part of a structure that travels as a number.
type Piece struct {
	Offset int
	Type
}

// Record is a structure that is passed or returned by value.
type Record struct {
	Size, Alignment int
	// Members are its numbers and pointers. A union has none.
	Members []Piece
}

// Pieces returns the numbers that a structure travels as, or nil if its address does.
func (r Record) Pieces(c *isa.Convention, isResult bool) (pieces []Piece) {
	largest, word := c.Records.Largest, int(c.Word.Bytes())
	if isResult {
		largest = c.Records.LargestResult
	}
	if r.goesAsMembers(c) {
		return r.Members
	}
	if r.Size > largest {
		return nil
	}
	if c.EvenPairs && r.Alignment >= 8 {
		word = 8
	}
	for offset := 0; offset < r.Size; offset += word {
		pieces = append(pieces, Piece{offset, Type{Unsigned, word}})
	}
	return pieces
}

func (r Record) goesAsMembers(c *isa.Convention) bool {
	f := frame{Convention: c}
	if len(r.Members) > c.Records.Floats || !slices.ContainsFunc(r.Members, func(p Piece) bool { return f.inFloatRegister(p.Type) }) {
		return false
	}
	return !slices.ContainsFunc(r.Members, func(p Piece) bool {
		if c.Records.Mixed {
			return !f.inFloatRegister(p.Type) && (p.Kind == Float || p.Size > int(c.Word.Bytes()))
		}
		return p.Type != r.Members[0].Type
	})
}
