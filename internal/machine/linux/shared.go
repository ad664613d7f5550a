package linux

import (
	"bytes"
	"iter"

	"goldrun/internal/ir"
	"goldrun/internal/machine/files"
)

// A shared region is a copy of its file. Only one address space runs at a time, so it is enough to
// store the changed pages before anyone else can look at the file, and to load them afterwards.

// sharedPages yields the address of each shared page of the live space, and its region.
func (as *addressSpaces) sharedPages(only files.Node) iter.Seq2[ir.Address, region] {
	return func(yield func(ir.Address, region) bool) {
		for _, r := range as.live.regions {
			if !r.shared || only != (files.Node{}) && r.file != only {
				continue
			}
			inFile := min(int64(r.size()), as.fs.Stat(r.file).Size-r.offset)
			for done := int64(0); done < inFile; done += pageSize {
				if as.meter.spend(pageSize / 4); !yield(r.start+ir.Address(done), r) {
					return
				}
			}
		}
	}
}

// differing returns a shared page as memory and its file have it, or nils if they are the same.
func (as *addressSpaces) differing(address ir.Address, r region) (inMemory, inFile []byte, offset int64) {
	inFile, offset = as.pages[1][:], r.offset+int64(address-r.start)
	count, _ := as.fs.ReadAt(r.file, inFile, offset)
	inMemory, inFile = as.pages[0][:count], inFile[:count]
	if as.mem.Inspect(address, inMemory); bytes.Equal(inMemory, inFile) {
		return nil, nil, 0
	}
	return inMemory, inFile, offset
}

func (as *addressSpaces) storeShared() { as.storeSharedOf(files.Node{}) }
func (as *addressSpaces) loadShared()  { as.loadSharedOf(files.Node{}) }

func (as *addressSpaces) storeSharedOf(file files.Node) {
	if !as.live.shares {
		return
	}
	type change struct {
		file   files.Node
		offset int64
		data   []byte
	}
	// All are found before any is stored, in case a file is mapped twice.
	var changes []change
	for address, r := range as.sharedPages(file) {
		if inMemory, _, offset := as.differing(address, r); inMemory != nil && !r.readOnly {
			changes = append(changes, change{r.file, offset, bytes.Clone(inMemory)})
		}
	}
	for _, c := range changes {
		as.output.writeNode(c.file, c.data, c.offset, 0)
	}
	if len(changes) > 0 {
		as.loadSharedOf(file)
	}
}

func (as *addressSpaces) loadSharedOf(file files.Node) {
	if !as.live.shares {
		return
	}
	for address, r := range as.sharedPages(file) {
		if _, inFile, _ := as.differing(address, r); inFile != nil {
			as.mem.Poke(address, inFile)
		}
	}
}
