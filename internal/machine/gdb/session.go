package gdb

import (
	"context"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

// The replies that carry no data.
const (
	done        = "OK"
	refused     = "E01"
	unsupported = ""
)

type session struct {
	guest     machine.Machine
	engine    *engine.Engine
	options   Options
	link      *link
	registers registerFile
	// auxv tells GDB where a position-independent program and its loader are.
	auxv []byte

	hook        engine.Hook
	breakpoints map[ir.Address]bool
	watches     map[string]*memory.Watch
	// watchHit is the stop reason of a watchpoint that has just fired, and stepOwed says that the
	// next step has been made already.
	watchHit string
	stepOwed bool

	lastStop string
	// ended is set once the guest cannot go on, and end then says why.
	ended bool
	end   machine.Stop
	// over and kill end the session after the reply.
	over, kill bool
}

func newSession(guest machine.Machine, options Options, link *link) *session {
	s := &session{
		guest: guest, engine: guest.Engine(), options: options, link: link, registers: registersOf(guest.Engine()),
		breakpoints: map[ir.Address]bool{}, watches: map[string]*memory.Watch{}, lastStop: stopReply(signalTrap, ""),
	}
	if options.Linux {
		s.auxv = auxiliaryVector(s.engine)
	}
	s.hook = engine.Hook{Order: machine.OrderDebugger, BeforeInstruction: s.emitBreakpoint}
	s.engine.AddHook(&s.hook)
	return s
}

// auxiliaryVector finds it on a new process's stack: after argc, argv and the environment.
func auxiliaryVector(e *engine.Engine) []byte {
	size := e.CPU.Word.Bytes()
	start := e.CPU.StackPointer() + size
	for lists := 0; lists < 2; start += size {
		if e.Memory.Peek(start, size) == 0 {
			lists++
		}
	}
	last := start
	for e.Memory.Peek(last, size) != 0 {
		last += 2 * size
	}
	vector := make([]byte, last+2*size-start)
	e.Memory.Inspect(start, vector)
	return vector
}

func (s *session) answer(ctx context.Context, request string) string {
	if request == "" {
		return unsupported
	}
	switch kind, rest := request[0], request[1:]; kind {
	case '?':
		return s.lastStop
	case 'g':
		return s.registers.readAll()
	case 'G':
		return outcome(s.registers.writeAll(rest))
	case 'p':
		return s.registers.read(rest)
	case 'P':
		return outcome(s.registers.write(rest))
	case 'm':
		return s.readMemory(rest)
	case 'M':
		return outcome(s.writeMemory(rest))
	case 'Z', 'z':
		return outcome(s.setStop(rest, kind == 'Z'))
	case 'c', 'C', 's', 'S':
		return s.resume(ctx, kind)
	case 'D':
		s.over = true
		return done
	case 'H', 'T':
		return done
	}
	return s.answerNamed(ctx, request)
}

func (s *session) answerNamed(ctx context.Context, request string) string {
	if actions, found := strings.CutPrefix(request, "vCont;"); found && actions != "" {
		return s.resume(ctx, actions[0])
	}
	if span, found := strings.CutPrefix(request, "qXfer:features:read:target.xml:"); found {
		return transfer([]byte(s.registers.describe(s.options.Linux)), span)
	}
	if span, found := strings.CutPrefix(request, "qXfer:auxv:read::"); found {
		return transfer(s.auxv, span)
	}
	switch name, _, _ := strings.Cut(strings.Replace(request, ";", ":", 1), ":"); name {
	case "qSupported":
		// With vContSupported GDB leaves stepping to us. It could not predict where a mutant goes.
		features := fmt.Sprintf("PacketSize=%x;qXfer:features:read+;vContSupported+;swbreak+", packetSize)
		if s.options.Linux {
			features += ";qXfer:auxv:read+"
		}
		return features
	case "vCont?":
		return "vCont;c;C;s;S"
	case "qAttached":
		return "0"
	case "qC":
		return "QC1"
	case "qfThreadInfo":
		return "m1"
	case "qsThreadInfo":
		return "l"
	case "vKill":
		s.kill = true
		return done
	}
	return unsupported
}

func outcome(ok bool) string {
	if ok {
		return done
	}
	return refused
}

// parseSpan reads "ADDRESS,LENGTH" in hex.
func parseSpan(text string) (address, length ir.Address, ok bool) {
	first, second, _ := strings.Cut(text, ",")
	start, startErr := strconv.ParseUint(first, 16, 64)
	size, sizeErr := strconv.ParseUint(second, 16, 32)
	return ir.Address(start), ir.Address(size), startErr == nil && sizeErr == nil && start+size >= start
}

// transfer answers a request for a part of an object.
func transfer(object []byte, span string) string {
	offset, length, ok := parseSpan(span)
	if !ok {
		return refused
	}
	rest := object[min(uint64(offset), uint64(len(object))):]
	if uint64(len(rest)) > uint64(length) {
		return "m" + escape(rest[:length])
	}
	return "l" + escape(rest)
}

// readMemory gives as many of the bytes as are mapped.
func (s *session) readMemory(span string) string {
	address, length, ok := parseSpan(span)
	if !ok {
		return refused
	}
	data := make([]byte, min(length, packetSize/2))
	for i := range data {
		if s.engine.Memory.Inspect(address+ir.Address(i), data[i:i+1]) != nil {
			data = data[:i]
			break
		}
	}
	if len(data) == 0 {
		return refused
	}
	for _, mapping := range s.guest.Mappings() {
		for _, patch := range s.options.Shown {
			for i, shown := range patch.Data {
				if offset := patch.Address + mapping.Bias + ir.Address(i) - address; patch.Object == mapping.Object && offset < ir.Address(len(data)) {
					data[offset] = shown
				}
			}
		}
	}
	return hex.EncodeToString(data)
}

func (s *session) writeMemory(request string) bool {
	span, digits, _ := strings.Cut(request, ":")
	address, length, ok := parseSpan(span)
	data, err := hex.DecodeString(digits)
	return ok && err == nil && len(data) == int(length) && s.engine.Memory.Poke(address, data) == nil
}
