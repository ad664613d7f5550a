package lab

import (
	"encoding/binary"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/call"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/objfile/ctype"
)

// passing is how one function is given its arguments. A structure by value is several numbers, or the address of a copy.
type passing struct {
	numbers *call.Passing
	// firsts has the index of each parameter's first number, and pieces those of a structure.
	firsts []int
	pieces [][]call.Piece
	// resultPieces and results are for a structure that comes back in registers.
	resultPieces []call.Piece
	results      *call.Passing
	// fillsResult says that the caller gives the address for a structure.
	fillsResult bool
}

// newPassing returns nil if a structure would lie partly on the stack, where guests differ.
func newPassing(c *isa.Convention, f *script.Function) *passing {
	if f.Type.Variadic && c.Word == ir.I32 { // all go in general registers, and wide ones in aligned pairs
		c = new(*c)
		c.HardFloat, c.EvenPairs = false, true
	}
	p, pointer := &passing{}, call.Type{Size: int(c.Word.Bytes())}
	var numbers []call.Type
	if f.Result.ByValue {
		p.resultPieces = recordOf(f.Result.Target).Pieces(c, true)
		p.results, p.fillsResult = call.NewPassing(c, typesOf(p.resultPieces), pointer), p.resultPieces == nil
	}
	if p.fillsResult && c.Indirect.Empty() {
		numbers = append(numbers, pointer)
	}
	for _, parameter := range f.Parameters {
		var pieces []call.Piece
		if parameter.ByValue {
			pieces = recordOf(parameter.Target).Pieces(c, false)
		}
		p.firsts, p.pieces = append(p.firsts, len(numbers)), append(p.pieces, pieces)
		if numbers = append(numbers, typesOf(pieces)...); pieces == nil {
			numbers = append(numbers, passedAs(parameter.Shape))
		}
	}
	p.numbers = call.NewPassing(c, numbers, passedAs(f.Result))
	for i, pieces := range p.pieces {
		for j, piece := range pieces {
			if slot, _, _ := p.numbers.Home(p.firsts[i] + j); slot == 0 && (piece.Kind == call.Float || c.Word == ir.I64) {
				return nil
			}
		}
	}
	return p
}

func passedAs(s *script.Shape) call.Type {
	if s.IsFloat() {
		return call.Type{Kind: call.Float, Size: s.Size}
	}
	return call.Type{Size: s.Size}
}

func typesOf(pieces []call.Piece) (types []call.Type) {
	for _, piece := range pieces {
		types = append(types, piece.Type)
	}
	return types
}

func recordOf(s *script.Shape) call.Record {
	record := call.Record{Size: s.Size, Alignment: s.Alignment}
	for _, leaf := range s.Leaves {
		for item := 0; item < leaf.Count() && s.Kind == ctype.Struct; item++ {
			record.Members = append(record.Members, call.Piece{Offset: leaf.Offset + item*leaf.Size, Type: passedAs(leaf.Shape)})
		}
	}
	return record
}

// argument reads a number or a pointer at the function's entry.
func (p *passing) argument(e *engine.Engine, index int) uint64 {
	return p.numbers.Argument(e, p.firsts[index])
}

// record reads a structure there.
func (p *passing) record(e *engine.Engine, index, size int) []byte {
	if p.pieces[index] != nil {
		return joinPieces(p.pieces[index], size, func(i int) uint64 { return p.numbers.Argument(e, p.firsts[index]+i) })
	}
	data := make([]byte, size)
	e.Memory.Inspect(ir.Address(p.argument(e, index)), data)
	return data
}

func joinPieces(pieces []call.Piece, size int, valueOf func(index int) uint64) []byte {
	data := make([]byte, size)
	for i, piece := range pieces {
		copy(data[piece.Offset:], binary.LittleEndian.AppendUint64(nil, valueOf(i))[:piece.Size])
	}
	return data
}

// pass sets the registers and the stack below top. result is where a structure that is returned goes.
func (b *Bench) pass(f *script.Function, top, result ir.Address) {
	e, p := b.engine, b.passing[f]
	b.numbers = b.numbers[:0]
	if p.fillsResult && e.CPU.Indirect.Empty() {
		b.numbers = append(b.numbers, uint64(result))
	} else if p.fillsResult {
		e.CPU.SetRegister(e.CPU.Indirect.First(), uint64(result))
	}
	for i, value := range b.arguments {
		if !f.Parameters[i].ByValue {
			b.numbers = append(b.numbers, value)
			continue
		}
		data := append(b.bytesAt(span{ir.Address(value), ir.Address(f.Parameters[i].Target.Size)}), make([]byte, 8)...)
		for _, piece := range p.pieces[i] {
			b.numbers = append(b.numbers, binary.LittleEndian.Uint64(data[piece.Offset:])<<(64-8*piece.Size)>>(64-8*piece.Size))
		}
		if p.pieces[i] == nil {
			top = (top - ir.Address(len(data))) &^ 15
			e.Memory.Poke(top, data)
			b.numbers = append(b.numbers, uint64(top))
		}
	}
	p.numbers.Pass(e, top, b.numbers)
}

// takeResult returns a number or a pointer. A structure goes to its address, which stands for it.
func (b *Bench) takeResult(f *script.Function, result ir.Address) uint64 {
	switch p := b.passing[f]; {
	case f.Result.Kind == ctype.Void:
		return 0
	case !f.Result.ByValue:
		return f.Result.Wrap(p.numbers.Result(b.engine))
	case !p.fillsResult:
		b.engine.Memory.Poke(result, joinPieces(p.resultPieces, f.Result.Target.Size, func(i int) uint64 { return p.results.Argument(b.engine, i) }))
	}
	return uint64(result)
}
