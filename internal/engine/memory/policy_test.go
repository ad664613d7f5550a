package memory

import (
	"math/rand/v2"
	"testing"

	"goldrun/internal/ir"
)

// The policies of these tests differ within the first few pages, in steps of a granule.
const guardedPages, granule = 6, 512

type permissions [guardedPages * PageSize / granule]Perm

func (p *permissions) allow(address, size ir.Address, access Perm) bool {
	for at := address; at < address+size; at++ {
		if at/granule < ir.Address(len(p)) && p[at/granule]&access == 0 {
			return false
		}
	}
	return true
}

func randomPolicy(random *rand.Rand) (*Policy, *permissions) {
	var want permissions
	edges, perm := []ir.Address{guardedPages * PageSize}, Read|Write|Execute
	for i := range want {
		if random.IntN(10) == 0 {
			edges, perm = append(edges, ir.Address(i)*granule), []Perm{0, Read, Read | Execute, Read | Write, Read | Write | Execute}[random.IntN(5)]
		}
		want[i] = perm
	}
	return NewPolicy(edges, func(address ir.Address) Perm {
		if address/granule < ir.Address(len(want)) {
			return want[address/granule]
		}
		return Read | Write | Execute
	}), &want
}

func TestPoliciesDecideEveryAccessAndEveryLimit(t *testing.T) {
	random, m := rand.New(rand.NewPCG(1, 2)), newMemory(t)
	m.Map(0, (guardedPages+2)*PageSize, Read|Write)
	for round := range 400 {
		policy, want := randomPolicy(random)
		if m.SetPolicy(policy); round%7 == 0 {
			m.Snapshot()
		}
		for range 20 {
			address := ir.Address(random.IntN(len(want)))*granule + ir.Address(granule-4+random.IntN(8))
			_, loadFault := m.Load(address, 4)
			mayRead, mayWrite := want.allow(address, 4, Read), want.allow(address, 4, Write)
			if (loadFault == nil) != mayRead || m.Direct(address, 4, DirectRead) != mayRead {
				t.Fatalf("round %d: reading %#x gives %v", round, address, loadFault)
			}
			if fault := m.Store(address, 4, 1); (fault == nil) != mayWrite || m.PrepareWrite(address, 4) != mayWrite {
				t.Fatalf("round %d: writing %#x gives %v", round, address, fault)
			}
		}
		for page := range uint32(guardedPages) {
			for access, way := range map[Perm]attribute{Read: openToRead, Write: openToWrite} {
				floors, limits := m.tablesFor(way)
				if floor, limit := floors[page], limits[page]; limit != 0 && !want.allow(floor, limit+3-floor, access) {
					t.Fatalf("round %d: page %d has the limit %#x for access %d", round, page, limit, access)
				}
			}
		}
	}
}

func TestAllowedPagesGetTheirLimitsBack(t *testing.T) {
	m := newMemory(t)
	m.Map(0, 4*PageSize, Read)
	m.SetPolicy(&Policy{})
	m.SetPolicy(nil)
	if !m.Direct(PageSize, 4, DirectRead) || m.readLimits[1] != 3*PageSize-3 {
		t.Errorf("the limit is %#x", m.readLimits[1])
	}
}

func TestTranslationsGoOnlyWhenAPolicyIsStricterThanAllBefore(t *testing.T) {
	m, changes := newMemory(t), 0
	m.OnCodeChange = func(ir.Address, ir.Address) { changes++ }
	m.Map(0, PageSize, Read|Execute)
	m.MarkTranslated(0, PageSize)
	upperHalf := NewPolicy([]ir.Address{PageSize / 2}, func(address ir.Address) Perm { return Perm(min(address, 1)) * (Read | Execute) })
	for range 3 {
		m.SetPolicy(upperHalf)
		m.SetPolicy(nil)
	}
	_, lowIsConstant := m.Constant(0, 4)
	_, highIsConstant := m.Constant(PageSize/2, 4)
	if changes != 1 || lowIsConstant || !highIsConstant {
		t.Errorf("%d changes; constant below %v, above %v", changes, lowIsConstant, highIsConstant)
	}
}
