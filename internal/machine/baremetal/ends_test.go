package baremetal_test

import (
	"regexp"
	"strings"
	"testing"

	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

type scene struct {
	name, define string
	config       machine.Config
	kind         machine.StopKind
	status       uint32
	message      string // a regular expression
	output       string
	patience     uint64
	within       uint64 // instructions, if that matters
}

func stub(address ir.Address, value uint32) machine.Config {
	return machine.Config{Stubs: []machine.Stub{{Address: address, Value: value}}}
}

func region(address, size ir.Address) machine.Config {
	return machine.Config{Regions: []machine.Region{{Address: address, Size: size}}}
}

const unmappedStatus = `polls\+0x\w+ reads 0x40021000, which is not mapped, `

var scenes = []scene{
	{name: "returns", kind: machine.Exited, status: 256},
	{name: "calls_exit", kind: machine.Exited, status: 5},
	{name: "reaches_symbol", config: machine.Config{StopAt: []string{"finished"}}, kind: machine.Exited},
	{name: "spins", kind: machine.Idle, message: "rests in spins", within: 100},
	{name: "sleeps", kind: machine.Idle, within: 100},
	{name: "sleeps_masked", kind: machine.Idle},
	{name: "awaits_flag", kind: machine.Deadlocked, message: "waits for ever", within: 200_000},
	{name: "counts", kind: machine.Idle, within: 200_000},
	{name: "blinks", config: region(0x40020000, 0x400), kind: machine.Idle},
	{name: "blinks", config: stub(0x40020014, 0), kind: machine.Idle},
	{name: "spins_with_ticks", kind: machine.Idle, message: "rests in spins_with_ticks", within: 500},
	{name: "spins_with_ticks", define: "DECIDING_TICK", kind: machine.Idle, patience: 1000},
	{name: "awaits_flag_with_ticks", kind: machine.Deadlocked, message: "waits for ever", patience: 1000},

	{name: "spins_until_late", define: "DECIDING_TICK", kind: machine.Exited, output: "late\n", within: 100_000},
	{name: "sleeps_on_exit", define: "DECIDING_TICK", kind: machine.Exited, output: "late\n"},
	{name: "works_in_silence", kind: machine.Exited, status: 4},
	{name: "delays", kind: machine.Exited, status: 4},
	{name: "traces", kind: machine.Exited, status: 3, output: ">ITM\n"},
	{name: "reads_null", kind: machine.Exited},
	{name: "reads_erased_flash", kind: machine.Exited},
	{name: "uses_heap", kind: machine.Exited, status: 9},

	{name: "polls", kind: machine.Crashed, message: unmappedStatus + "and the HardFault handler never returns; stub it with --mmio 0x40021000=0x20000"},
	{name: "polls", define: "BLINKING_FAULT", kind: machine.Crashed, message: unmappedStatus + "and the HardFault handler never returns"},
	{name: "polls", define: "RETRYING_FAULT", kind: machine.Crashed, message: unmappedStatus + "again and again; stub it"},
	{name: "polls", define: "FAULTING_FAULT", kind: machine.Crashed, message: unmappedStatus + "and nothing can handle that; stub it"},
	{name: "polls", define: "EXITING_FAULT", kind: machine.Exited, status: 1, message: unmappedStatus + "and the HardFault handler exits; stub it"},
	{name: "polls", config: stub(0x40021000, 1), kind: machine.Deadlocked, message: `polls\+0x\w+ polls 0x40021000 for ever.*--mmio 0x40021000=0x20000`},
	{name: "polls", config: region(0x40020000, 0x10000), kind: machine.Deadlocked, message: "--mmio 0x40021000=0x20000"},
	{name: "polls", config: stub(0x40021000, 0x20000), kind: machine.Exited},
	{name: "gives_up", config: stub(0x40021000, 0), kind: machine.Crashed, message: `gives up in Error_Handler; the last register that it read was 0x40021000, in gives_up\+`},
	{name: "calls_exit", define: "BREAKING_EXIT", kind: machine.Exited, status: 5},
	{name: "reads_wild", kind: machine.Crashed, message: "reads 0x60001234, which is not mapped.*--memory 0x60000000:0x10000"},
	{name: "reads_wild", config: region(0x60000000, 0x10000), kind: machine.Exited},
	{name: "writes_flash", kind: machine.Crashed, message: "writes 0x8000100, which is flash"},
	{name: "overflows_stack", kind: machine.Crashed, message: `overflows_stack\S* writes 0x1fff\w+, which is not mapped`},
	{name: "misses_handler", kind: machine.Crashed, message: "IRQ 3 has no handler of its own"},
	{name: "floods", kind: machine.Exhausted, message: "by semihosting"},
	{name: "fills_disk", config: machine.Config{Limits: machine.Limits{Memory: 1 << 30, FileBytes: 5000}}, kind: machine.Exited, status: 1, message: "limit of 5000 bytes of written files"},
	{name: "resets", kind: machine.Deadlocked, message: "resets the chip, again and again"},
}

func (s *scene) build(t *testing.T) string {
	flags := "-fno-inline -DSCENE=" + s.name
	if s.define != "" {
		flags += " -D" + s.define
	}
	return stm32.build(t, "ends.c", flags)
}

func TestHowRunsEnd(t *testing.T) {
	for _, s := range scenes {
		t.Run(strings.TrimSpace(s.name+" "+s.define), func(t *testing.T) {
			r := start(t, s.build(t), s.config)
			r.SetPatience(s.patience, s.patience)
			stop := r.Run(budget)
			if stop.Kind != s.kind || stop.Status != s.status || !regexp.MustCompile(s.message).MatchString(stop.Message) || string(r.output) != s.output {
				t.Errorf("stopped with %+v after %q, want %+v", stop, r.output, s)
			}
			if count := r.Engine().Count(); s.within != 0 && count > s.within {
				t.Errorf("took %d instructions", count)
			}
			if again := r.Run(2 * budget); again != stop {
				t.Errorf("then stopped with %+v", again)
			}
		})
	}
}
