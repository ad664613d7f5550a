package linux

import (
	"bytes"
	"slices"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/program"
)

func (as *addressSpaces) setPatches(patches []machine.Patch) {
	// One that restates the file has nothing to add to later loads, and must not keep two states from matching.
	as.patches = slices.DeleteFunc(slices.Clone(patches), func(patch machine.Patch) bool {
		return bytes.HasPrefix(patch.Object.Bytes(patch.Address), patch.Data)
	})
	if len(patches) == 0 {
		return
	}
	mem := as.mem
	for _, s := range as.all {
		var live *memory.Snapshot
		if s != as.live {
			live = mem.Snapshot()
			mem.Restore(s.saved)
		}
		for _, patch := range patches {
			for _, mapping := range s.mappings {
				if mapping.Object == patch.Object {
					mem.Poke(patch.Address+mapping.Bias, patch.Data)
				}
			}
		}
		if s != as.live {
			s.saved = mem.Snapshot()
			mem.Restore(live)
		}
	}
}

// patch edits a region that has just been filled from an object's file. A further view of a loaded object, as
// for a checksum, stays as the file is, just as it does for read and for a mutated instruction.
func (as *addressSpaces) patch(r region) {
	for _, patch := range as.patches {
		if patch.Object != r.object {
			continue
		}
		for i := range patch.Data {
			offset, inFile := r.object.FileOffset(patch.Address + ir.Address(i))
			if within := int64(offset) - r.offset; inFile && within >= 0 && within < int64(r.size()) &&
				as.mayBeLoadedAt(r.object, r.start+ir.Address(within)-patch.Address-ir.Address(i)) {
				as.mem.Poke(r.start+ir.Address(within), patch.Data[i:i+1])
			}
		}
	}
}

func (as *addressSpaces) mayBeLoadedAt(object *program.Object, bias ir.Address) bool {
	mappings := as.live.mappings
	return slices.Contains(mappings, machine.Mapping{Object: object, Bias: bias}) ||
		!slices.ContainsFunc(mappings, func(mapping machine.Mapping) bool { return mapping.Object == object })
}
