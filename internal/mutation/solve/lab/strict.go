package lab

import (
	"regexp"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/objfile"
)

// NewStrictBench returns a bench that checks each access to the heap, to an object and to a variable. It is slow.
func (s *Subject) NewStrictBench() (*Bench, error) {
	b, err := s.NewBench()
	if err != nil {
		return nil, err
	}
	b.watch(s.objects, b.isWithinBlock)
	type access struct{ pc, address, size ir.Address }
	allowed := new([1024]access)
	isAllowed := func(address, size ir.Address, _ memory.Perm) bool {
		this := access{b.engine.CPU.PC(), address, size}
		recent := &allowed[(this.pc/2+address*31)%ir.Address(len(allowed))]
		if *recent != this && b.isWithinVariable(address, size) {
			*recent = this
		}
		return *recent == this
	}
	for _, mapped := range s.mapped { // an index may lead anywhere
		b.watch(mapped, isAllowed)
	}
	return b, nil
}

// mappedSpans returns all the memory that a program has.
func mappedSpans(mem *memory.Memory) (spans []span) {
	for page, left := ir.Address(0), mem.MappedBytes(); page < mem.Space() && left > 0; page += memory.PageSize {
		if _, mapped := mem.PermAt(page); !mapped {
			continue
		}
		if left -= memory.PageSize; len(spans) == 0 || spans[len(spans)-1].end() != page {
			spans = append(spans, span{start: page})
		}
		spans[len(spans)-1].size += memory.PageSize
	}
	return spans
}

func (s *Subject) isInImage(address ir.Address) bool {
	_, _, found := machine.Locate(s.mappings, address)
	return found
}

func (b *Bench) watch(over span, allows func(address, size ir.Address, access memory.Perm) bool) {
	b.engine.Memory.AddWatch(&memory.Watch{
		Address: over.start, Size: over.size, Access: memory.Read | memory.Write,
		Spares: func(address, _ ir.Address) bool { return b.functionAt(address) != nil },
		Notify: func(address, size ir.Address, access memory.Perm) {
			if !allows(address, size, access) {
				b.verdict = Strayed
				b.engine.Yield()
			}
		},
	})
}

func (b *Bench) isWithinBlock(address, size ir.Address, access memory.Perm) bool {
	if found := b.blockAt(address); found != nil && found.holds(address, size) {
		isConstant := found.object != nil && b.variables[found.variable].shape.Target.Const
		return !found.freed && (access == memory.Read || !isConstant)
	}
	if access == memory.Write || b.isOwnCode(b.engine.CPU.PC()) {
		return false
	}
	// The C library reads strings by whole words, or several.
	for near := address - redZone; near <= address+size; near++ {
		if found := b.blockAt(near); found != nil && !found.freed {
			return b.readsAhead(b.engine.CPU.PC())
		}
	}
	return false
}

// readsAhead is false for the functions that are told how much to read.
func (b *Bench) readsAhead(pc ir.Address) bool {
	object, linked, _ := machine.Locate(b.mappings, pc)
	if object == nil {
		return true
	}
	symbol, _ := object.SymbolAt(linked)
	return !copies.MatchString(symbol.Name)
}

var copies = regexp.MustCompile(`^_*(aeabi_)?mem(cpy|move)`)

func (b *Bench) isWithinVariable(address, size ir.Address) bool {
	pc := b.engine.CPU.PC()
	if variable, known := b.bounds[pc]; known {
		return variable.holds(address, size)
	}
	if !b.isOwnCode(pc) {
		return true
	}
	object, linked, found := machine.Locate(b.mappings, address)
	if !found { // on Linux that may be errno, or a block from before main
		_, _, isNearImage := machine.Locate(b.mappings, address&^(memory.PageSize-1))
		return !b.BareMetal() && !isNearImage
	}
	if f := object.FunctionAt(linked); f != nil {
		return f == b.functionAt(pc) || !f.KeepsOwnLiterals()
	}
	// Strings, tables of switches and the loader's own have no symbols.
	if symbol, named := object.SymbolAt(linked); named && symbol.Size > 0 || !object.Writable(linked) {
		return true
	}
	return !isInSection(object.File, linked, ".data") && !isInSection(object.File, linked, ".bss")
}

func isInSection(file *objfile.File, address ir.Address, name string) bool {
	section, _ := file.Section(name)
	return section.Range().Contains(address) && !file.Stripped()
}

// nullZone returns the lowest address that a pointer may have. Firmware has its vectors below that.
func (s *Subject) nullZone() ir.Address {
	if s.BareMetal() {
		return s.vectorsEnd
	}
	return memory.PageSize
}

// guardNull is for firmware, where a null pointer does not fault.
func (b *Bench) guardNull() {
	if b.vectorsEnd > 0 {
		b.watch(span{0, b.vectorsEnd}, func(ir.Address, ir.Address, memory.Perm) bool { return false })
	}
}
