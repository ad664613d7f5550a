package baremetal_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"goldrun/internal/engine"
	"goldrun/internal/fixture/fuzz"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
	"goldrun/internal/machine"
)

// Where a meddler has its code, and the parameters of its semihosting calls.
const (
	meddlerCode = 0x60000000
	meddlerData = meddlerCode + 0x1000
)

var meddlerNames = []string{":tt", ":semihosting-features", "new", "fuzz_test.go", "testdata", "", "/", "../x"}

func meddlerWord(random *rand.Rand) uint32 {
	switch random.IntN(8) {
	case 0, 1:
		return random.Uint32N(24)
	case 2:
		return meddlerData + 4*random.Uint32N(8)
	case 3:
		return meddlerData + 64*(1+random.Uint32N(uint32(len(meddlerNames))))
	case 4:
		return 0xffffffff << random.IntN(32)
	case 5:
		return 1<<random.IntN(32) | []uint32{0, 1, 0x05fa0000, 0xffffffe1}[random.IntN(4)]
	}
	return random.Uint32()
}

// meddle makes firmware, wherever it is, access a system register, call the host or run noise.
func meddle(e *engine.Engine, random *rand.Rand) {
	const store, storeHalf, storeByte, load, loadByte, breakpointCall, supervisorCall = 0x6001, 0x8001, 0x7001, 0x6801, 0x7801, 0xbeab, 0xdfab
	const spin = 0xe7fe
	for r := range arm.Reg(4) {
		(lift.CPU{State: e.CPU.State}).SetReg(r, meddlerWord(random))
	}
	var code []uint16
	switch random.IntN(4) {
	case 0, 1:
		blocks := []uint32{0xe000e000, 0xe000ed00, 0xe000ed00, 0xe000ed80, 0xe000ef00, 0xe000e100, 0xe000e200, 0xe000e400, 0xe0001000, 0xe0000e00, 0x22000000}
		(lift.CPU{State: e.CPU.State}).SetReg(0, blocks[random.IntN(len(blocks))]+random.Uint32N(0x60)&^[]uint32{3, 3, 3, 0}[random.IntN(4)])
		code = []uint16{[]uint16{store, store, store, storeHalf, storeByte, load, loadByte}[random.IntN(7)]}
	case 2:
		var parameters []byte
		for range 8 {
			parameters = binary.LittleEndian.AppendUint32(parameters, meddlerWord(random))
		}
		e.Memory.Poke(meddlerData, parameters)
		for i, name := range meddlerNames {
			e.Memory.Poke(meddlerData+64*ir.Address(1+i), []byte(name+"\x00"))
		}
		(lift.CPU{State: e.CPU.State}).SetReg(0, []uint32{1, 1, 1, 2, 3, 4, 5, 5, 6, 6, 7, 8, 9, 10, 12, 13, 14, 15, 16, 17, 18, 19, 21, 22, 48, 49}[random.IntN(26)])
		if random.IntN(8) != 0 {
			(lift.CPU{State: e.CPU.State}).SetReg(1, meddlerData)
		}
		if code = []uint16{supervisorCall}; e.Model().(*arm32.Model).Features.Has(arm.MProfile) {
			code[0] = breakpointCall
		}
	case 3:
		for range 2 + random.IntN(6) {
			code = append(code, uint16(random.Uint32()))
		}
	}
	text, _ := binary.Append(nil, binary.LittleEndian, append(code, spin, spin))
	e.Memory.Poke(meddlerCode, text)
	e.CPU.Jump(meddlerCode | 1)
}

// Whatever firmware does, the machine stops in bounded time, and in the same way on both back ends.
func FuzzFirmware(f *testing.F) {
	type pair struct {
		runs  [2]*run
		fresh machine.Snapshot
	}
	var images []pair
	for i, path := range []string{
		cortexM0.build(f, "scheduler.c"), cortexM4F.build(f, "scheduler.c"), cortexM33.build(f, "system.c"),
		cortexM7.build(f, "exceptions.c", "-DSEED=12345"), picolibc(f, "-mcpu=cortex-a9 -mthumb", 0x10000, 0x200000),
	} {
		config := machine.Config{Program: open(f, path), Regions: []machine.Region{{Address: meddlerCode, Size: 0x2000}}}
		translated := start(f, path, config)
		config.Backend = engine.Interpreter
		images = append(images, pair{[2]*run{translated, start(f, path, config)}, translated.Snapshot()})
		for seed := range 4 {
			f.Add(uint8(i), fuzz.Noise(uint64(4*i+seed), 2<<10))
		}
	}
	f.Fuzz(func(t *testing.T, image uint8, script []byte) {
		defer fuzz.LimitAllocation(t, 1<<30)()
		p := images[int(image)%len(images)]
		var stops [2][]machine.Stop
		for i, r := range p.runs {
			r.Restore(p.fresh)
			r.output = nil
			choices, e := fuzz.NewChoices(script), r.Engine()
			for random := rand.New(choices); choices.Left(); {
				before, interrupted := r.Snapshot(), e.CPU.Location()
				meddle(e, random)
				if r.Run(e.Count() + uint64(1+random.IntN(2)*random.IntN(4))); e.CPU.PC()-meddlerCode < 0x100 {
					e.CPU.SetLocation(interrupted)
				}
				if stop := r.Run(e.Count() + random.Uint64N(400)); stop.Final() {
					stops[i] = append(stops[i], stop)
					r.Restore(before)
				}
			}
		}
		jit, interp := p.runs[0], p.runs[1]
		if !slices.Equal(stops[0], stops[1]) || !bytes.Equal(jit.output, interp.output) || *jit.Engine().Registers() != *interp.Engine().Registers() {
			t.Errorf("the back ends part:\n%+v\n%+v", stops[0], stops[1])
		}
	})
}
