package linux

import (
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"goldrun/internal/engine/memory"
	"goldrun/internal/fixture"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
)

// hostState describes all that is in a folder.
func hostState(t testing.TB, folder string) (state string) {
	if err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		info, _ := entry.Info()
		data, _ := os.ReadFile(path)
		state += fmt.Sprintln(path, info.Mode(), info.ModTime(), string(data))
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return state
}

// Where the random guests have their code and data, below the program.
const (
	randomCode = 0x2000
	randomData = 0x4000
)

var randomPaths = []string{
	"old", "sub", "sub/x", "new", "sub/new", ".", "..", "", "/", "/dev/null", "/dev/zero", "/dev/stdin", "/dev/fd/3", "/dev/fd/4/x", "/dev/tty",
	"/proc/self/exe", "/proc/self/maps", "/proc/self/fd", "/proc/101", "/proc/101/fd/3", "/proc/self/task/100/stat", "/proc/self/cwd", "/sys", "#!old\n",
}

// randomLong is cut to size by whatever takes it.
func randomLong(m *Machine, random *rand.Rand) long {
	below := func(limit int) long { return long(random.IntN(limit)) }
	switch random.IntN(12) {
	case 0, 1, 2:
		return below(8)
	case 3:
		return atWorkDir
	case 4, 5:
		return randomData + 64*below(len(randomPaths))
	case 6:
		return randomData + pageSize + 4*below(32)
	case 7:
		return below(24) * pageSize
	case 8:
		most := long(m.cpu.Word.Wrap(math.MaxUint64))
		edges := []long{0, firstID, firstID + 1, firstID + 2, most, most / 2, most/2 + 1, roundDown(most), m.guest.addressLimit, m.guest.mapBase + stackSize,
			cloneThreadFlags, sigchld, openCreate | openReadWrite, mapPrivate | mapAnonymous, mapShared | mapAnonymous, setSize, modeFIFO | 0o666}
		return edges[below(len(edges))]
	case 9:
		return 1<<below(int(m.cpu.Word.Bits())) | below(3)
	case 10:
		return below(70)
	}
	return long(random.Uint64())
}

// callingCode is how a guest makes a system call.
type callingCode struct {
	compiler       string
	call, spin     uint32 // svc 0, and b .
	numberRegister string
}

var callingCodes = map[*guest]callingCode{
	armGuest:     {armhfStatic, codeCall, 0xeafffffe, "r7"},
	aarch64Guest: {arm64Static, 0xd4000001, 0x14000000, "x8"},
}

func numberSlot(m *Machine) ir.Slot {
	register, _ := m.cpu.Find(callingCodes[m.guest].numberRegister)
	return register.Slot
}

func onEachGuest(t *testing.T, test func(*testing.T, *Machine)) {
	for guest := range callingCodes {
		t.Run(guest.name, func(t *testing.T) { test(t, randomGuest(t, guest)) })
	}
}

// prepareRandomGuest makes the current thread's next instruction a random system call, whatever the
// earlier ones have done to its memory.
func prepareRandomGuest(m *Machine, random *rand.Rand) {
	if m.engine.Memory.Check(randomCode, 4*pageSize, memory.Write|memory.Execute) != nil {
		m.spaces.place(region{start: randomCode, end: randomCode + 4*pageSize, perm: memory.Read | memory.Write | memory.Execute})
	}
	m.user.pokeWords(randomCode, callingCodes[m.guest].call, callingCodes[m.guest].spin)
	for i, path := range randomPaths {
		m.engine.Memory.Poke(randomData+64*long(i), []byte(path+"\x00"))
	}
	for i := range long(48) {
		m.user.pokeWords(randomData+pageSize+m.cpu.Word.Bytes()*i, m.user.longs(randomLong(m, random))...)
	}
	for r := range ir.Slot(7) {
		m.cpu.SetRegister(m.cpu.Arguments[0]+r*m.cpu.Word.Slots(), uint64(randomLong(m, random)))
	}
	table, number := m.calls, random.IntN(len(m.calls)+5)
	for tries := 0; tries < 20 && number < len(table) && table[number] == nil; tries++ {
		number = random.IntN(len(table))
	}
	m.cpu.SetRegister(numberSlot(m), uint64(number))
	m.cpu.Jump(randomCode)
}

// checkBooks tests what the kernel's records must have in common.
func checkBooks(t *testing.T, m *Machine) {
	t.Helper()
	mapped, last := uint64(0), ir.Address(lowestAddress)
	if m.guest == armGuest {
		mapped = pageSize // the helpers
	}
	for _, r := range m.spaces.live.regions {
		if perm, present := m.engine.Memory.PermAt(r.end - 1); r.start < last || r.end <= r.start || !present || perm != r.perm {
			t.Fatalf("the region %+v is out of order or not so mapped", r)
		}
		mapped, last = mapped+uint64(r.size()), r.end
	}
	if mapped != m.engine.Memory.MappedBytes() {
		t.Fatalf("the regions have %d bytes, and memory has %d", mapped, m.engine.Memory.MappedBytes())
	}
	references := map[int32]int32{}
	for _, p := range m.tasks.processes {
		for _, d := range p.descriptors.All() {
			references[d.file]++
		}
	}
	for id, file := range m.descriptors.open.All() {
		if references[id] != file.references {
			t.Fatalf("%+v has %d descriptors", file, references[id])
		}
		delete(references, id)
	}
	if len(references) > 0 || m.tasks.count() > m.meter.limits.Tasks || len(m.spaces.all) > len(m.tasks.processes)+1 {
		t.Fatalf("there are descriptors of closed files (%v), %d tasks or %d address spaces", references, m.tasks.count(), len(m.spaces.all))
	}
}

// randomGuest starts in a scratch folder, which must be the same when the test ends.
func randomGuest(t testing.TB, guest *guest) *Machine {
	config := configure(t, build(t, "ends", callingCodes[guest].compiler), "unknown")
	config.Limits = machine.Limits{Memory: 64 << 20, FileBytes: 1 << 20, OpenFiles: 32, Tasks: 8}
	defer t.Chdir(fixture.Path("internal/machine/linux")) // where a fuzzer keeps its inputs
	enterScratch(t)
	folder, _ := os.Getwd()
	before := hostState(t, folder)
	t.Cleanup(func() {
		if hostState(t, folder) != before {
			t.Error("the host's files have changed")
		}
	})
	return start(t, config)
}

// makeRandomCall returns the name of the call, and whether it got past its checks.
func makeRandomCall(t *testing.T, m *Machine, random *rand.Rand) (name string, succeeded bool) {
	before := m.Snapshot()
	prepareRandomGuest(m, random)
	name = m.guest.callName(m.cpu.State[numberSlot(m)])
	stop := m.Run(m.engine.Count() + 1)
	succeeded = m.cpu.Word.Signed(m.cpu.Result()) >= 0
	if !stop.Final() && random.IntN(200) == 0 {
		stop = m.Run(m.engine.Count() + processSlice)
	}
	if checkBooks(t, m); stop.Final() || random.IntN(50) == 0 {
		m.WrittenFiles()
		m.Restore(m.Snapshot())
		if m.Restore(before); !m.Matches(before) {
			t.Fatalf("%s cannot be undone", name)
		}
	}
	return name, succeeded
}

func TestRandomSystemCalls(t *testing.T) { onEachGuest(t, makeRandomCalls) }

func makeRandomCalls(t *testing.T, m *Machine) {
	beginning, kinds := m.Snapshot(), map[string]bool{}
	for seed := range uint64(20 * *seeds) {
		random := rand.New(rand.NewPCG(seed, 1))
		m.Restore(beginning)
		for range 2000 {
			if name, succeeded := makeRandomCall(t, m, random); succeeded {
				kinds[name] = true
			}
		}
	}
	if wanted := map[*guest]int{armGuest: 130, aarch64Guest: 100}[m.guest]; len(kinds) < wanted {
		t.Errorf("only %d kinds of call got past their checks", len(kinds))
	}
}

// runRandomCode mixes noise with system calls, and lets it handle its own faults.
func runRandomCode(t *testing.T, m *Machine, random *rand.Rand) machine.StopKind {
	const codeSize = 256
	prepareRandomGuest(m, random)
	m.user.pokeWords(randomCode+codeSize, callingCodes[m.guest].spin)
	for address := ir.Address(randomCode + 4); address < randomCode+codeSize; address += 4 {
		noise := random.Uint32()
		for tries := 0; tries < 4 && m.engine.Model().Decode(noise, ir.Location{}).Validity == isa.Undefined; tries++ {
			noise = random.Uint32()
		}
		m.user.pokeWords(address, []uint32{noise, callingCodes[m.guest].call, 0xdf00df00}[max(random.IntN(5)-2, 0)])
	}
	for _, signal := range []int32{sigill, sigsegv, sigbus, sigtrap} {
		if random.IntN(4) != 0 {
			m.signals.setAction(signal, action{handler: randomCode + ir.Address(random.IntN(codeSize)&^(3*random.IntN(2))), flags: actionNoDefer | random.Uint32()&actionInfo})
		}
	}
	m.cpu.SetRegister(m.cpu.Stack, randomData+2*pageSize) // a small stack keeps storms of signals short
	m.cpu.Jump(randomCode + 4 + ir.Address(random.IntN(len(m.engine.Model().Arch().Modes()))))
	stop := m.Run(2000)
	if stop.Final() && stop.Kind != machine.Exited && stop.Message == "" {
		t.Errorf("it ends with %+v", stop)
	}
	checkBooks(t, m)
	return stop.Kind
}

func TestRandomCode(t *testing.T) { onEachGuest(t, runRandomPrograms) }

func runRandomPrograms(t *testing.T, m *Machine) {
	beginning, ends := m.Snapshot(), map[machine.StopKind]int{}
	for seed := range uint64(1500 * *seeds) {
		m.Restore(beginning)
		ends[runRandomCode(t, m, rand.New(rand.NewPCG(seed, 2)))]++
	}
	if ends[machine.Crashed] == 0 || ends[machine.Limit] == 0 {
		t.Errorf("the runs end in too few ways: %v", ends)
	}
}
