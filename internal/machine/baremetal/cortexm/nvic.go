package cortexm

import (
	"fmt"
	"iter"
	"math/bits"

	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

// exception is an exception's number.
type exception uint32

const (
	nmi            exception = 2
	hardFault      exception = 3
	memManage      exception = 4
	busFault       exception = 5
	usageFault     exception = 6
	svCall         exception = 11
	debugMonitor   exception = 12
	pendSV         exception = 14
	sysTick        exception = 15
	firstInterrupt exception = 16

	exceptions    = 512
	alwaysEnabled = 1<<nmi | 1<<hardFault | 1<<svCall | 1<<pendSV | 1<<sysTick
)

var exceptionNames = [firstInterrupt]string{
	nmi: "NMI", hardFault: "HardFault", memManage: "MemManage", busFault: "BusFault", usageFault: "UsageFault",
	svCall: "SVCall", debugMonitor: "DebugMonitor", pendSV: "PendSV", sysTick: "SysTick",
}

func (e exception) String() string {
	if e < firstInterrupt {
		return exceptionNames[e]
	}
	return fmt.Sprint("IRQ ", uint32(e-firstInterrupt))
}

// exceptionSet has a bit for each exception.
type exceptionSet [exceptions / 64]uint64

func (s *exceptionSet) has(e exception) bool { return s[e/64]>>(e%64)&1 != 0 }

func (s *exceptionSet) put(e exception, member bool) {
	if s[e/64] &^= 1 << (e % 64); member {
		s[e/64] |= 1 << (e % 64)
	}
}

func (s *exceptionSet) isEmpty() bool { return *s == exceptionSet{} }

func (s *exceptionSet) size() (members int) {
	for _, word := range s {
		members += bits.OnesCount64(word)
	}
	return members
}

// all yields the members, lowest first.
func (s *exceptionSet) all() iter.Seq[exception] {
	return func(yield func(exception) bool) {
		for index, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(exception(64*index + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// nvic is the state of every exception, the system's own included.
type nvic struct {
	enabled, pending, active exceptionSet
	priorities               [exceptions]uint8
	priorityGroup            uint32
}

// A lower number is a higher priority. Threads run below every exception.
const (
	nmiPriority       = -2
	hardFaultPriority = -1
	threadPriority    = 256
)

func (n *nvic) priority(e exception) int {
	switch e {
	case nmi:
		return nmiPriority
	case hardFault:
		return hardFaultPriority
	}
	return int(n.priorities[e])
}

// group drops the sub-priority, which orders pending exceptions but lets none pre-empt another.
func (n *nvic) group(priority int) int {
	if priority < 0 {
		return priority
	}
	return priority &^ (2<<n.priorityGroup - 1)
}

// mostUrgent returns the pending exception that is next to be taken, or 0.
func (n *nvic) mostUrgent() (urgent exception) {
	for e := range n.pending.all() {
		if n.enabled.has(e) && (urgent == 0 || n.priority(e) < n.priority(urgent)) {
			urgent = e
		}
	}
	return urgent
}

// preempts reports whether a pending exception can interrupt code of the given priority.
func (n *nvic) preempts(running int) bool {
	urgent := n.mostUrgent()
	return urgent != 0 && n.group(n.priority(urgent)) < running
}

// mustTakeException is asked whenever the engine stops, and mostly nothing is pending.
func (c *Core) mustTakeException() bool {
	return !c.pending.isEmpty() && c.preempts(c.executionPriority())
}

// activePriority is the execution priority without the masks.
func (n *nvic) activePriority() int {
	highest := threadPriority
	for e := range n.active.all() {
		highest = min(highest, n.group(n.priority(e)))
	}
	return highest
}

func (c *Core) priorityWithoutPRIMASK() int {
	priority := c.activePriority()
	if c.basepri != 0 {
		priority = min(priority, c.group(int(c.basepri)))
	}
	if c.faultmask {
		priority = min(priority, hardFaultPriority)
	}
	return priority
}

func (c *Core) executionPriority() int {
	if c.primask {
		return min(c.priorityWithoutPRIMASK(), 0)
	}
	return c.priorityWithoutPRIMASK()
}

func (c *Core) setPending(e exception) {
	c.event = c.event || c.scr&scrEventOnPending != 0 && !c.pending.has(e)
	c.pending.put(e, true)
}

// The NVIC's registers. Each array of bits has 16 words.
const (
	regISER = 0xe000e100
	regICER = 0xe000e180
	regISPR = 0xe000e200
	regICPR = 0xe000e280
	regIABR = 0xe000e300
	regIPR  = 0xe000e400
	regSTIR = 0xe000ef00

	bitArraySize = 0x80
	endOfNVIC    = regIPR + exceptions - ir.Address(firstInterrupt)
)

// interruptBits yields the interrupts that a word of a bit array stands for, with their bits.
func (c *Core) interruptBits(address ir.Address) iter.Seq2[exception, uint32] {
	return func(yield func(exception, uint32) bool) {
		first := int(address % bitArraySize * 8)
		for line := first; line < min(first+32, c.model.lines) && yield(firstInterrupt+exception(line), 1<<(line%32)); line++ {
		}
	}
}

func (c *Core) readNVIC(address ir.Address) (value uint32) {
	if address >= regIPR {
		return c.readPriorities(firstInterrupt + exception(address-regIPR))
	}
	var set *exceptionSet
	switch array := address &^ (bitArraySize - 1); {
	case array == regISER || array == regICER:
		set = &c.enabled
	case array == regISPR || array == regICPR:
		set = &c.pending
	case array == regIABR && !c.model.v6():
		set = &c.active
	default:
		return 0
	}
	for e, bit := range c.interruptBits(address) {
		value |= bitIf(set.has(e), bit)
	}
	return value
}

func (c *Core) writeNVIC(address ir.Address, value, mask uint32) {
	if address >= regIPR {
		c.writePriorities(firstInterrupt+exception(address-regIPR), value, mask)
		return
	}
	for e, bit := range c.interruptBits(address) {
		if value&bit == 0 {
			continue
		}
		switch array := address &^ (bitArraySize - 1); array {
		case regISER, regICER:
			c.enabled.put(e, array == regISER)
		case regISPR:
			c.setPending(e)
		case regICPR:
			c.pending.put(e, false)
		}
	}
}

func (c *Core) readPriorities(first exception) (value uint32) {
	for i := range exception(4) {
		priority := uint32(c.priorities[first+i])
		if priority == c.model.priorityMask && c.hasChosen() { // all ones were written, to see which stay
			c.noteQuestion(machine.PriorityBits)
		}
		value |= priority << (8 * i)
	}
	return value
}

func (c *Core) writePriorities(first exception, value, mask uint32) {
	for i := range exception(4) {
		if mask>>(8*i)&1 != 0 && c.configurable(first+i) {
			c.priorities[first+i] = uint8(c.implemented(value >> (8 * i)))
		}
	}
}

// configurable reports whether the core has an exception, with a priority that can be set.
func (c *Core) configurable(e exception) bool {
	switch e {
	case memManage, busFault, usageFault, debugMonitor:
		return c.model.mainline()
	case svCall, pendSV, sysTick:
		return true
	}
	return e >= firstInterrupt && int(e-firstInterrupt) < c.model.lines
}
