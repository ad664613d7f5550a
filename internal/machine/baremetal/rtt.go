package baremetal

import (
	"bytes"
	"encoding/binary"
	"math"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

// SEGGER RTT is a set of rings in RAM that a debug probe drains. The machine does so whenever the firmware has
// moved a ring's write offset, so no mode ever blocks or drops text. The first ring is the terminal.

// The control block is its id, the numbers of rings up and down, and a record for each ring.
const (
	rttID         = "SEGGER RTT\x00"
	rttUpCount    = 16
	rttFirstRing  = 24
	rttRingSize   = 24
	rttMostRings  = 16
	rttSwitchMark = 0xff // with the next byte, it selects a virtual terminal
)

// The fields of a ring's record, after its name.
const (
	ringBuffer = 4 + 4*iota
	ringLength
	ringWritten
	ringRead
)

// Without a symbol, changed pages are searched for the id: at first often, so that a small ring cannot fill
// unseen, and later as often as costs little.
const shortestScan, longestScan, scansPerDoubling = 1 << 7, 1 << 12, 1 << 10

// rtt is the part of the state that concerns RTT.
type rtt struct {
	rttBlock ir.Address // 0 until it is found
	// consoleUsed is set once standard output has had other text. The same text may go both ways, so RTT's
	// then goes to standard error.
	consoleUsed bool
}

// rttProbe is the debug probe's own.
type rttProbe struct {
	searches bool
	scanned  *memory.Snapshot // has no control block
	watch    *memory.Watch
}

func (m *Machine) attachRTT() {
	if symbol, ok := m.object.Symbol("_SEGGER_RTT"); ok {
		m.rttBlock = symbol.Addr
		return
	}
	// The id is put together at run time, backwards or from two parts, so that no probe finds it in flash.
	traces := []string{"SEGG", "TTR REGGES"}
	if m.object.Stripped() {
		traces = append(traces, "Terminal\x00") // the first ring's name
	}
	for _, segment := range m.object.Segments {
		for _, trace := range traces {
			m.probeRTT.searches = m.probeRTT.searches || bytes.Contains(m.object.SegmentData(segment), []byte(trace))
		}
	}
	if m.probeRTT.searches {
		m.probeRTT.scanned = m.engine.Memory.Snapshot()
	}
}

// placeRTTWatch makes the watch follow the control block, which a restore can change.
func (m *Machine) placeRTTWatch() {
	probe := &m.probeRTT
	if m.rttBlock == 0 || probe.watch != nil && probe.watch.Address == m.rttBlock {
		return
	}
	if probe.watch != nil {
		m.engine.Memory.RemoveWatch(probe.watch)
	}
	probe.watch = &memory.Watch{Address: m.rttBlock, Size: rttFirstRing + rttMostRings*rttRingSize, Access: memory.Write, Notify: m.noteRTTWrite}
	m.engine.Memory.AddWatch(probe.watch)
}

// nextRTTScan returns the count at which to look for the control block.
func (m *Machine) nextRTTScan() uint64 {
	if m.seeksRTT() {
		return m.nextScan
	}
	return math.MaxUint64
}

func (m *Machine) seeksRTT() bool { return m.rttBlock == 0 && m.probeRTT.searches }

func (m *Machine) scanForRTT() {
	mem, count := m.engine.Memory, m.engine.Count()
	m.nextScan = count + min(max(count/scansPerDoubling, shortestScan), longestScan)
	var text [memory.PageSize + len(rttID)]byte
	for page := range mem.Differences(m.probeRTT.scanned) {
		start := page - ir.Address(len(rttID)) // the id may begin on the page before
		clear(text[:len(rttID)])
		_ = mem.Inspect(start, text[:len(rttID)]) // unmapped, it shows as zeros
		_ = mem.Inspect(page, text[len(rttID):])
		for from := 0; m.rttBlock == 0; from++ {
			found := bytes.Index(text[from:], []byte(rttID))
			if found < 0 {
				break
			}
			if from += found; m.isRTTBlock(start + ir.Address(from)) {
				m.rttBlock = start + ir.Address(from)
			}
		}
	}
	if m.rttBlock != 0 {
		m.status.ClockReads++ // the count has decided when
		m.drainRTT()
	} else {
		m.probeRTT.scanned = mem.Snapshot()
	}
}

func (m *Machine) isRTTBlock(address ir.Address) bool {
	var header [rttFirstRing]byte
	if m.engine.Memory.Check(address, rttFirstRing+rttRingSize, memory.Write) != nil || m.engine.Memory.Inspect(address, header[:]) != nil {
		return false
	}
	rings := binary.LittleEndian.Uint32(header[rttUpCount:])
	return address%4 == 0 && bytes.HasPrefix(header[:], []byte(rttID)) && rings > 0 && rings <= 1<<8
}

func (m *Machine) noteRTTWrite(address, size ir.Address, _ memory.Perm) {
	field := (address - m.rttBlock - rttFirstRing) % rttRingSize
	if m.rttBlock != 0 && field <= ringWritten && ringWritten < field+size && m.isRTTBlock(m.rttBlock) {
		m.drainRTT()
	}
}

func (m *Machine) drainRTT() {
	mem := m.engine.Memory
	for index := range min(ir.Address(mem.Peek(m.rttBlock+rttUpCount, 4)), rttMostRings) {
		ring := m.rttBlock + rttFirstRing + index*rttRingSize
		field := func(offset ir.Address) ir.Address { return ir.Address(mem.Peek(ring+offset, 4)) }
		buffer, length, written, read := field(ringBuffer), field(ringLength), field(ringWritten), field(ringRead)
		if written == read || written >= length || read >= length || mem.Check(buffer, length, memory.Read) != nil {
			continue
		}
		mem.Poke(ring+ringRead, binary.LittleEndian.AppendUint32(nil, uint32(written)))
		if index == 0 {
			text := make([]byte, (written+length-read)%length)
			untilEnd := min(ir.Address(len(text)), length-read)
			_, _ = mem.Inspect(buffer+read, text[:untilEnd]), mem.Inspect(buffer, text[untilEnd:]) // checked above
			m.emitRTT(text)
		}
	}
}

func (m *Machine) emitRTT(text []byte) {
	for at := bytes.IndexByte(text, rttSwitchMark); at >= 0; at = bytes.IndexByte(text, rttSwitchMark) {
		text = append(text[:at], text[min(at+2, len(text)):]...)
	}
	output, used := machine.Output{Data: text}, m.consoleUsed
	if used {
		output.Stream = machine.Stderr
	}
	if len(text) > 0 {
		m.emit(output)
	}
	m.consoleUsed = used
}
