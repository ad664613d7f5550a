package memory

import (
	"fmt"
	"slices"
	"testing"

	"goldrun/internal/ir"
)

// journal is a device and a watch that write down what they see.
type journal []string

func (j *journal) note(format string, args ...any) { *j = append(*j, fmt.Sprintf(format, args...)) }

func (j *journal) Load(address, size ir.Address) (uint32, bool) {
	j.note("load %#x/%d", address, size)
	return 0xaabbccdd, true
}

func (j *journal) Store(address, size ir.Address, value uint32) bool {
	j.note("store %#x/%d %#x", address, size, value)
	return value != 0
}

func (j *journal) expect(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(*j, want) {
		t.Errorf("saw %q, want %q", *j, want)
	}
	*j = nil
}

func TestADeviceCoversOnlyItsOwnBytes(t *testing.T) {
	m, device := newMemory(t), &journal{}
	m.Map(0x1000, PageSize, Read|Write)
	m.Attach(0x1010, 8, device)
	if value, _ := m.Load(0x1011, 1); value != 0xdd {
		t.Errorf("a byte from the device is %#x", value)
	}
	m.Store(0x1010, 8, 2<<32|1)
	m.Store(0x1018, 4, 9)
	if value, _ := m.Load(0x1018, 4); value != 9 {
		t.Errorf("the word beside the device is %#x", value)
	}
	if fault := m.Store(0x1010, 2, 0x10000); fault == nil || fault.String() != "writes 0x1010, which is not mapped" {
		t.Errorf("a refused store gives %v", fault)
	}
	device.expect(t, "load 0x1011/1", "store 0x1010/4 0x1", "store 0x1014/4 0x2", "store 0x1010/2 0x0")
}

func TestAWatchHearsTheGuestAlone(t *testing.T) {
	m, heard := newMemory(t), &journal{}
	m.Map(0x1000, PageSize, Read|Write)
	notify := func(address, size ir.Address, _ Perm) { heard.note("%#x/%d", address, size) }
	writes, reads := &Watch{Address: 0x1010, Size: 2, Access: Write, Notify: notify}, &Watch{Address: 0x1020, Size: 1, Access: Read, Notify: notify}
	m.AddWatch(writes)
	m.AddWatch(reads)
	m.Store(0x100c, 4, 1)
	m.Store(0x100d, 4, 1)
	m.Load(0x1010, 4)
	m.Poke(0x1010, []byte{1})
	m.Inspect(0x1020, make([]byte, 4))
	m.Read(0x1000, make([]byte, 0x40))
	heard.expect(t, "0x100d/4", "0x1000/64")

	m.RemoveWatch(writes)
	m.Store(0x1010, 1, 1)
	m.Load(0x1020, 1)
	heard.expect(t, "0x1020/1")
	if !m.Direct(0x1000, 4, DirectWrite) || m.Direct(0x1000, 4, DirectRead) {
		t.Error("the page should be direct for writing alone")
	}
}

func TestOnlyChangedCodeIsReported(t *testing.T) {
	m, changes := newMemory(t), &journal{}
	m.OnCodeChange = func(address, size ir.Address) { changes.note("%#x/%d", address, size) }
	m.Map(0x1000, 2*PageSize, Read|Write|Execute)
	m.MarkTranslated(0x1000, 4)
	start := m.Snapshot()
	m.Store(0x2000, 4, 1)
	m.Store(0x1084, 4, 1)
	changes.expect(t, "0x1084/4")
	m.Restore(start)
	changes.expect(t, "0x1080/64")
	m.Unmap(0x1000, 2*PageSize)
	changes.expect(t, "0x1000/4096")
}
