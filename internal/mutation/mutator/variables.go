package mutator

import (
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// maxElements is how many elements of one variable are mutated, so that a large table does not
// outweigh the code in the score.
const maxElements = 16

// variable is an initialised variable or constant that chosen code refers to.
type variable struct {
	object *program.Object
	objfile.Symbol
	// accessSize stands for the size of an element where there is no debug information.
	accessSize int
}

// variables returns those that the included instructions refer to, with repeats.
func (f *code) variables(includes func(address ir.Address) bool) (found []variable) {
	for _, reference := range f.References() {
		if includes(reference.From) && !isReserved(reference.Variable.Name) {
			found = append(found, variable{f.Object, reference.Variable, reference.AccessSize})
		}
	}
	return found
}

// isReserved knows the names of what the compiler or the C library made: __func__, _ctype_, virtual tables.
func isReserved(name string) bool {
	if rest, mangled := strings.CutPrefix(name, "_Z"); mangled {
		return strings.HasPrefix(rest, "T") || strings.HasPrefix(rest, "G") || strings.HasPrefix(rest, "NSt") || strings.Contains(rest, "__")
	}
	return strings.HasPrefix(name, "__") || strings.HasPrefix(name, "_IO_") || strings.HasPrefix(name, "_ctype_") || strings.HasPrefix(name, "_impure_")
}

// mutateVariables returns the mutants of each variable once, however many functions refer to it.
func mutateVariables(variables []variable) (mutants []mutation.Mutant) {
	type place struct {
		object  *program.Object
		address ir.Address
	}
	var distinct []variable
	indices := map[place]int{}
	for _, v := range variables {
		if index, known := indices[place{v.object, v.Addr}]; !known {
			indices[place{v.object, v.Addr}], distinct = len(distinct), append(distinct, v)
		} else if first := &distinct[index]; first.accessSize == 0 || v.accessSize != 0 && v.accessSize < first.accessSize {
			first.accessSize = v.accessSize
		}
	}
	for _, v := range distinct {
		for _, element := range v.sample() {
			for _, value := range otherValues(edit.LittleEndian(v.object.Bytes(element.Addr)[:element.Size]), element) {
				steps := []edit.Step{edit.DataStep(element.Addr, element.Size, value)}
				if mutant, failure := edit.Build(v.object, steps, func(ir.Address) *edit.Function { return nil }); failure == nil {
					mutants = append(mutants, mutant)
				}
			}
		}
	}
	return mutants
}

// sample returns every element or, of a large variable, the first, the last and an even spread between.
func (v *variable) sample() (elements []objfile.Element) {
	const mostSamples = 512
	add := func(offset ir.Address) {
		element := v.elementAt(v.Addr + offset)
		fits := element.Addr-v.Addr+ir.Address(element.Size) <= v.Size
		if fits && element.Kind != objfile.ElementOpaque && (elements == nil || elements[len(elements)-1].Addr < element.Addr) {
			elements = append(elements, element)
		}
	}
	// An odd stride does not keep to one member of an array of structures.
	for offset := ir.Address(0); offset < v.Size; offset += v.Size/mostSamples | 1 {
		add(offset)
	}
	add(v.Size - 1)
	if len(elements) <= maxElements {
		return elements
	}
	spread := make([]objfile.Element, maxElements)
	for i := range spread {
		spread[i] = elements[i*(len(elements)-1)/(maxElements-1)]
	}
	return spread
}

func (v *variable) elementAt(address ir.Address) objfile.Element {
	if element, ok := v.object.ElementAt(address); ok {
		return element
	}
	size := ir.Address(4)
	for size > 1 && (v.Size%size != 0 || v.Addr%size != 0 || v.accessSize != 0 && int(size) > v.accessSize) {
		size /= 2
	}
	element := objfile.Element{Addr: address &^ (size - 1), Size: int(size), Kind: objfile.ElementUnsigned}
	if v.Addr%4 == 0 && v.Size%4 == 0 && v.accessSize%4 == 0 && v.object.HoldsAddress(address) {
		element.Kind = objfile.ElementOpaque
	}
	return element
}

// otherValues returns what an element might have been mistyped as.
func otherValues(old uint64, element objfile.Element) (values []uint64) {
	signBit := uint64(1) << (8*element.Size - 1)
	candidates := []uint64{old + 1, old - 1, 0}
	switch {
	case element.Kind == objfile.ElementBool:
		candidates = []uint64{old ^ 1}
	case element.Kind == objfile.ElementFloat && (element.Size == 4 || element.Size == 8):
		candidates = []uint64{doubled(old, element.Size)}
		if old&^signBit != 0 {
			candidates = append(candidates, old^signBit, 0)
		}
	}
	for _, value := range candidates {
		if value &= signBit<<1 - 1; value != old && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}
