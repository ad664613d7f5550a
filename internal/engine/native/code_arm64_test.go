package native

import (
	"reflect"
	"slices"
	"testing"
	"unsafe"
)

func TestEveryMappingFlushes(t *testing.T) {
	for i, from := range mappers {
		code, err := newCode(from, 4096)
		if err != nil {
			t.Fatal(err)
		}
		if code.flush == nil {
			t.Errorf("mapping %d does not flush", i)
		}
		code.Close()
	}
}

// The sequence is that of "Concurrent modification and execution of instructions" in Arm's manual.
func TestAFlushHasItsBarriers(t *testing.T) {
	const cleanData, dropInstructions, dataBarrier, instructionBarrier, ret = 0xd50b7b20, 0xd50b7520, 0xd5033b9f, 0xd5033fdf, 0xd65f03c0
	const isSystem, systemMask = 0xd5000000, 0xffc00000
	var found []uint32
	for at := reflect.ValueOf(flushLines).UnsafePointer(); *(*uint32)(at) != ret; at = unsafe.Add(at, 4) {
		switch word := *(*uint32)(at); {
		case word>>26 == 0b100101: // the call from Go's wrapper
			at = unsafe.Add(at, int(int32(word<<6)>>4)-4)
		case word&systemMask == isSystem:
			found = append(found, word)
		}
	}
	if want := []uint32{cleanData, dataBarrier, dropInstructions, dataBarrier, instructionBarrier}; !slices.Equal(found, want) {
		t.Errorf("the system instructions are %x, want %x", found, want)
	}
}
