package native

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestChangedCodeRuns(t *testing.T) {
	code, err := NewCode(4 << 20)
	if err != nil {
		t.Fatal(err)
	}
	defer code.Close()
	for value := range byte(200) {
		offset := int32(value%4)<<20 + 1<<18 - 4 // across two pages, and two of Windows' chunks
		code.Write(offset, returning(value))
		if got := code.Enter(offset, 0, &Arena{}); got != uint32(value) {
			t.Fatalf("the code returned %d, want %d", got, value)
		}
	}
}

func TestTheLastResortWorksToo(t *testing.T) {
	if err := try(mappers[len(mappers)-1]); err != nil {
		t.Error(err)
	}
}

// Emulators run changed code with no flush, so only the calls can show that there is one.
func TestAWriteMeetsEveryDemandInOrder(t *testing.T) {
	var calls []string
	writable, executable := make([]byte, 8), make([]byte, 8)
	note := func(call string, args ...any) {
		calls = append(calls, fmt.Sprintf("%s%v %d", call, args, writable[2:6]))
	}
	code, _ := newCode(func(int) (mapping, error) {
		return mapping{
			writable: writable, executable: executable,
			commit:      func(offset, size int) { note("commit", offset, size) },
			allowWrites: func(allowed bool) { note("allow", allowed) },
			flush:       func(address uintptr, size int) { note("flush", address-addressOf(executable), size) },
		}, nil
	}, 8)
	code.Write(3, []byte{7, 9})
	want := []string{"commit[3 2] [0 0 0 0]", "allow[true] [0 0 0 0]", "allow[false] [0 7 9 0]", "flush[3 2] [0 7 9 0]"}
	if !slices.Equal(calls, want) {
		t.Errorf("the calls are\n%s", strings.Join(calls, "\n"))
	}
}

func TestAMappingThatRunsStaleCodeIsPassedOver(t *testing.T) {
	working, err := workingMapper()
	if err != nil {
		t.Fatal(err)
	}
	stale := func(size int) (mapping, error) {
		m, err := working(size)
		(&Code{addressOf(m.executable), m}).Write(0, returning(1))
		m.writable, m.commit = make([]byte, size), nil
		return m, err
	}
	refused := func(int) (mapping, error) { return mapping{}, errors.New("not permitted") }
	if _, err := firstWorking([]mapper{refused, stale}); err == nil || !strings.Contains(err.Error(), "has been replaced") {
		t.Errorf("the reason is %v", err)
	}
	if _, err := firstWorking([]mapper{stale, refused, working}); err != nil {
		t.Error(err)
	}
}

func TestTheCacheLinesOfARange(t *testing.T) {
	const lines64And32 = 4<<16 | 3
	data, instructions := lines{0x1000, 0x1084, 64}, lines{0x1020, 0x1084, 32}
	for register, want := range map[cacheType][2]lines{
		lines64And32:         {data, instructions},
		lines64And32 | 1<<28: {{}, instructions},
		lines64And32 | 3<<28: {},
	} {
		if data, instructions := register.linesOf(0x103c, 0x48); [2]lines{data, instructions} != want {
			t.Errorf("with %#x the lines are %x and %x", register, data, instructions)
		}
	}
}
