package memory

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// model is an address space written the obvious way.
type model map[ir.Address]modelPage

type modelPage struct {
	perm Perm
	data [PageSize]byte
}

func (m model) allows(address, size ir.Address, access Perm) bool {
	for i := range size {
		if page, ok := m[(address+i)>>PageBits]; !ok || page.perm&access != access || address+i < address {
			return false
		}
	}
	return true
}

func (m model) write(address ir.Address, data []byte) {
	for i, value := range data {
		at := address + ir.Address(i)
		page := m[at>>PageBits]
		page.data[at%PageSize] = value
		m[at>>PageBits] = page
	}
}

const pages = 1 << ir.AddressBits / PageSize

// testPages lie on both sides of each boundary in a snapshot's tree, and at both ends of the space.
var testPages = []ir.Address{0, 1, 2, 1<<leafBits - 1, 1 << leafBits, 1<<(leafBits+branchBits) - 1, 1 << (leafBits + branchBits), pages - 2, pages - 1}

func newMemory(t testing.TB) *Memory {
	arena, err := native.NewArena(ir.I64)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { arena.Close() })
	return New(arena)
}

// trial drives a Memory and a model alike.
type trial struct {
	*testing.T
	*rand.Rand
	memory    *Memory
	model     model
	snapshots []*Snapshot
	models    []model
}

func TestMemoryBehavesLikeItsModel(t *testing.T) {
	for seed := range uint64(10) {
		r := &trial{T: t, Rand: rand.New(rand.NewPCG(seed, 3)), memory: newMemory(t), model: model{}}
		for step := 0; step < 1000 && !t.Failed(); step++ {
			r.act()
			r.compare()
			if t.Failed() {
				t.Logf("seed %d, step %d", seed, step)
			}
		}
	}
}

func (r *trial) act() {
	page := testPages[r.IntN(len(testPages))]
	address, size := page<<PageBits+[]ir.Address{0, 100, PageSize - 2}[r.IntN(3)], ir.Address(1)<<r.IntN(4)
	if !slices.Contains(testPages, (address+size-1)>>PageBits) {
		size = 1
	}
	perm, data := []Perm{Read | Write, Read | Write, Read, Write, 0}[r.IntN(5)], bytes.Repeat([]byte{byte(r.IntN(3))}, int(size))
	switch choice := r.IntN(12); choice {
	case 0, 1:
		r.memory.Map(address, 1, perm)
		r.model[page] = modelPage{perm: perm}
	case 2:
		r.memory.Unmap(address, 1)
		delete(r.model, page)
	case 3:
		r.memory.Protect(address, 1, perm)
		if old, ok := r.model[page]; ok {
			r.model[page] = modelPage{perm, old.data}
		}
	case 4:
		r.wrote(address, data, 0, r.memory.Poke(address, data) == nil)
	case 5, 6:
		r.wrote(address, data, Write, r.memory.Store(address, size, uint64(data[0])*0x0101010101010101) == nil)
	case 7:
		direct := r.memory.PrepareWrite(address, size)
		if direct {
			r.memory.StoreDirect(address, size, uint64(data[0])*0x0101010101010101)
		}
		r.wrote(address, data, Write, direct)
	case 8:
		if _, fault := r.memory.Load(address, size); (fault == nil) != r.model.allows(address, size, Read) {
			r.Errorf("a load of %d bytes at %#x gives the fault %v", size, address, fault)
		}
	case 9:
		r.snapshots, r.models = append(r.snapshots, r.memory.Snapshot()), append(r.models, maps.Clone(r.model))
	default:
		r.revisit(choice == 10)
	}
}

func (r *trial) wrote(address ir.Address, data []byte, needs Perm, succeeded bool) {
	if succeeded != r.model.allows(address, ir.Address(len(data)), needs) {
		r.Errorf("a write of %d bytes at %#x: success = %v", len(data), address, succeeded)
	} else if succeeded {
		r.model.write(address, data)
	}
}

func (r *trial) revisit(restore bool) {
	if len(r.snapshots) == 0 {
		return
	}
	last := len(r.snapshots) - 1
	index := max(r.IntN(len(r.snapshots)), last*r.IntN(2))
	if got := r.memory.Matches(r.snapshots[index]); got != maps.Equal(r.model, r.models[index]) {
		r.Errorf("Matches = %v", got)
	}
	if got := r.snapshots[last].Equal(r.snapshots[index]); got != maps.Equal(r.models[last], r.models[index]) {
		r.Errorf("Equal = %v", got)
	}
	if restore {
		r.memory.Restore(r.snapshots[index])
		r.model = maps.Clone(r.models[index])
	}
}

func (r *trial) compare() {
	m := r.memory
	if m.MappedBytes() != uint64(len(r.model))*PageSize {
		r.Errorf("%d bytes are mapped, want %d pages", m.MappedBytes(), len(r.model))
	}
	for _, page := range testPages {
		address := page << PageBits
		want, isMapped := r.model[page]
		if perm, ok := m.PermAt(address); ok != isMapped || perm != want.perm || *m.contents(page) != want.data || ok && *m.bytesOf(page) != want.data {
			r.Errorf("page %#x differs", page)
		}
		// A word is within the limits exactly when it is direct, and off the last page.
		for _, word := range []ir.Address{address, address + PageSize - 4, address + PageSize - 3} {
			readable := m.Direct(word, 4, DirectRead) && word+4 <= m.Space()-PageSize
			writable := readable && m.Direct(word, 4, DirectWrite)
			if readable != (word < m.readLimits[page]) || writable != (word < m.writeLimits[page]) {
				r.Errorf("the limits are wrong for %#x", word)
			}
		}
	}
}
