// Package checks wraps a machine in the checks that a host build would give: for null pointers, for leaks,
// and for what a driver writes to its registers.
package checks

import (
	"errors"
	"fmt"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/program"
)

// Options say which checks are wanted.
type Options struct {
	Null, Leaks bool
	// Observed are ranges whose writes are output, to the file machine.ObservedWrites.
	Observed []machine.Region
}

type checked struct {
	machine.Machine
	state
	program *program.Object
	sink    machine.Sink
	// attention has no code. It is what a watch in the midst of an instruction stops the run by.
	attention   engine.Hook
	interrupted bool
	allocators  allocators
}

// state is the wrapper's part of a snapshot.
type state struct {
	end      machine.Stop // once it is final
	observed int64        // bytes
	heap     heap
	// lastWrite is the count at the latest observed write.
	lastWrite uint64
}

// Wrap adds checks to a new machine of a program. Every error means bad input, and the machine is then closed.
func Wrap(m machine.Machine, object *program.Object, options Options) (machine.Machine, error) {
	options.Null = options.Null && object.BareMetal // Linux maps no first page
	var err error
	switch {
	case !options.Null && !options.Leaks && options.Observed == nil:
		return m, nil
	case options.Observed != nil && !object.BareMetal:
		err = fmt.Errorf("--observe is for firmware, and %s is a Linux program; leave it out", object.Path)
	case options.Leaks && object.Stripped() && object.Interpreter == "" && !hasAllocator(object):
		err = fmt.Errorf("--check leaks finds malloc and free by their symbols, and %s has none; use the program before it was stripped", object.Path)
	}
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	c := &checked{Machine: m, program: object}
	if options.Null {
		c.guardNull()
	}
	if options.Leaks {
		c.followHeap()
	}
	c.observe(options.Observed)
	return c, nil
}

func (c *checked) Run(limit uint64) machine.Stop {
	for !c.end.Final() {
		stop := machine.Stop{Kind: machine.Interrupted}
		if !c.interrupted {
			stop = c.Machine.Run(limit)
		}
		switch {
		case c.end.Final(), stop.Hook == &c.attention:
		case stop.Hook == &c.allocators.hook:
			c.reachAllocator()
		default:
			c.interrupted = c.interrupted && stop.Kind != machine.Interrupted
			stop.Checked = machine.Checked{HeapBlocks: c.heap.count, Observed: c.observed}
			stop.Checked.WritesOn = stop.Rest.Reached && c.lastWrite > stop.Rest.Since
			return stop
		}
	}
	return c.end
}

func (c *checked) observe(ranges []machine.Region) {
	mem := c.Engine().Memory
	for index, r := range ranges {
		// Watching reads too keeps a write of the value that is there from passing for no change.
		mem.AddWatch(&memory.Watch{Address: r.Address, Size: r.Size, Access: memory.Read | memory.Write, Notify: func(address, size ir.Address, access memory.Perm) {
			if access == memory.Write && size <= 8 && !overlapsAny(ranges[:index], address, size) {
				c.emitWrite(fmt.Appendf(nil, "%#x = %#0*x\n", address, int(2*size), mem.Stored(address, size)))
			}
		}})
	}
}

func overlapsAny(ranges []machine.Region, address, size ir.Address) bool {
	for _, r := range ranges {
		if address-r.Address < r.Size || r.Address-address < size {
			return true
		}
	}
	return false
}

func (c *checked) emitWrite(line []byte) {
	output := machine.Output{Stream: machine.File, File: machine.ObservedWrites, Offset: c.observed, Data: line}
	c.observed, c.lastWrite = c.observed+int64(len(line)), c.Engine().Count()
	if c.sink != nil && !c.sink(output) {
		c.interrupted = true
		c.Engine().BreakSoon(&c.attention)
	}
}

func (c *checked) SetSink(sink machine.Sink) {
	c.sink = sink
	c.Machine.SetSink(sink)
}

type snapshot struct {
	machine.Snapshot
	state
}

func (c *checked) Snapshot() machine.Snapshot { return &snapshot{c.Machine.Snapshot(), c.state} }

func (c *checked) Restore(saved machine.Snapshot) {
	s := saved.(*snapshot)
	c.Machine.Restore(s.Snapshot)
	c.state, c.interrupted = s.state, false
	for _, call := range c.heap.calls {
		c.markReturn(call.link)
	}
}

func (c *checked) Matches(saved machine.Snapshot) bool {
	s := saved.(*snapshot)
	return c.hasFound(s) && c.Machine.Matches(s.Snapshot)
}

func (c *checked) Repeat(since machine.Snapshot, most uint64) uint64 {
	if s := since.(*snapshot); c.hasFound(s) {
		return c.Machine.Repeat(s.Snapshot, most)
	}
	return 0
}

// hasFound reports whether the checks have found what they had at a snapshot.
func (c *checked) hasFound(s *snapshot) bool {
	return c.end == s.end && c.observed == s.observed && c.heap.equal(&s.heap)
}
