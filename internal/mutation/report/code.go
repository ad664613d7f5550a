package report

import (
	"fmt"
	"slices"

	"goldrun/internal/mutation"
	"goldrun/internal/program"
)

// Code is what a report keeps of a function's graph, which is much larger.
type Code struct {
	object   *program.Object
	function Function
}

// CodeOf takes the disassembly and the blocks from a graph. It is safe for concurrent use.
func CodeOf(graph *program.Graph) Code {
	object := graph.Function.Object
	defined, _ := graph.Function.Source()
	function := Function{
		Name: graph.Function.Name, Address: Address(graph.Function.Start), Source: mutation.Source(defined),
		Instructions: make([]Instruction, len(graph.Instructions)), Blocks: make([]Block, len(graph.Blocks)),
	}
	for i := range graph.Instructions {
		in := &graph.Instructions[i]
		function.Instructions[i] = Instruction{
			Address: Address(in.Addr), Bytes: object.Bytes(in.Addr)[:in.Size],
			Text: instructionText(&in.Inst, place{object, in.Addr}),
		}
	}
	if graph.Function.Symbol != function.Name {
		function.Symbol = graph.Function.Symbol
	}
	function.addReferents(graph)
	for i := range graph.Blocks {
		from := &graph.Blocks[i]
		block := Block{Start: Address(from.Start), End: Address(from.End)}
		for _, edge := range from.Successors {
			block.Successors = append(block.Successors, Edge{Address(graph.Blocks[edge.To].Start), edgeKind(edge.Kind, from.Last())})
		}
		function.Blocks[i] = block
	}
	return Code{object, function}
}

func (f *Function) addReferents(graph *program.Graph) {
	for _, referent := range graph.Referents() {
		// An address that is only computed may be a base for all the variables of a file.
		if in := &f.Instructions[referent.Instruction]; referent.Use != program.UseComputed {
			in.RefersTo = append(in.RefersTo, referent.Names[0])
		}
	}
	for _, literal := range graph.Literals {
		for _, reader := range literal.Readers {
			index, found := slices.BinarySearchFunc(f.Instructions, Address(reader), compareAddress)
			if found && !literal.Address {
				f.Instructions[index].RefersTo = append(f.Instructions[index].RefersTo, fmt.Sprintf("%#x", literal.Value))
			}
		}
	}
}

func edgeKind(kind program.EdgeKind, last *program.Instruction) EdgeKind {
	decides := last.Conditional && (last.NoReturn || last.Role != program.RolePlain && last.Role != program.RoleCall)
	switch {
	case kind == program.EdgeCase:
		return EdgeCase
	case kind == program.EdgeException:
		return EdgeException
	case kind == program.EdgeJump && decides:
		return EdgeTaken
	case kind == program.EdgeJump:
		return EdgeJump
	case decides:
		return EdgeNotTaken
	}
	return EdgeNext
}
