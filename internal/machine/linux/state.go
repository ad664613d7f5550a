package linux

import (
	"bytes"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/machine"
	"goldrun/internal/machine/files"
	"goldrun/internal/machine/immutable"
)

// snapshot has the state of each part that has any. No slice or map in it is ever changed in place, but
// for the lists of threads, processes and spaces, which are copied with their records.
type snapshot struct {
	engine                      *engine.Snapshot
	files                       files.State
	tasks                       taskState
	spaces                      []*space
	patches                     []machine.Patch
	open                        immutable.Map[int32, openFile]
	pipes                       immutable.Map[int32, pipe]
	interests                   []interest
	locks                       []fileLock
	stop                        machine.Stop
	usage                       usage
	random, skipped, clockReads uint64
}

func (s *snapshot) Engine() *engine.Snapshot { return s.engine }

// Snapshot implements machine.Machine.
func (m *Machine) Snapshot() machine.Snapshot {
	return &snapshot{
		m.engine.Snapshot(), m.fs.State, m.tasks.clone(), cloneEach(m.spaces.all), m.spaces.patches, m.descriptors.open, m.pipes.table,
		m.watches.interests, m.locks.held, m.ending.stop, m.meter.usage, m.random.state, m.clock.skipped, m.clock.reads,
	}
}

// Restore implements machine.Machine.
func (m *Machine) Restore(from machine.Snapshot) {
	s, tasks, spaces := from.(*snapshot), m.tasks, m.spaces
	m.engine.Restore(s.engine)
	tasks.taskState = s.tasks.clone()
	tasks.thread, tasks.process = tasks.threads[0], tasks.processByID(tasks.threads[0].process)
	spaces.all, spaces.patches, spaces.changed = cloneEach(s.spaces), s.patches, false
	spaces.live = find(spaces.all, func(s *space) bool { return s.saved == nil })
	m.fs.State, m.descriptors.open, m.pipes.table, m.watches.interests, m.locks.held = s.files, s.open, s.pipes, s.interests, s.locks
	m.ending.stop, m.meter.usage, m.output.interrupted = s.stop, s.usage, false
	m.random.state, m.clock.skipped, m.clock.reads = s.random, s.skipped, s.clockReads
}

// Matches implements machine.Machine. Deadlines match if they are equally far away. Effort, forks and reads
// of the clock are history, like the count, and are not compared.
func (m *Machine) Matches(other machine.Snapshot) bool {
	s := other.(*snapshot)
	return *m.engine.Registers() == s.engine.Registers &&
		m.ending.stop == s.stop && m.meter.reached == s.usage.reached && m.random.state == s.random && m.clock.skipped == s.skipped &&
		m.tasks.equal(&s.tasks, m.clock.timing.Spent(s.engine.Count-m.engine.Count())) &&
		m.descriptors.open.EqualFunc(s.open, openFile.equal) && immutable.Equal(m.pipes.table, s.pipes) &&
		slices.Equal(m.watches.interests, s.interests) && slices.Equal(m.locks.held, s.locks) &&
		slices.EqualFunc(m.spaces.patches, s.patches, samePatch) && m.engine.Matches(s.engine) &&
		slices.EqualFunc(m.spaces.all, s.spaces, (*space).equal) && m.fs.State.Equal(s.files)
}

// Repeat implements machine.Machine. Every system call, signal and switch of threads takes effort.
func (m *Machine) Repeat(since machine.Snapshot, most uint64) uint64 {
	if m.meter.usage != since.(*snapshot).usage || !m.Matches(since) {
		return 0
	}
	return most
}

func (s *taskState) clone() taskState {
	return taskState{cloneEach(s.threads), cloneEach(s.processes), s.lastID, s.sliceEnd}
}

func (s *taskState) equal(other *taskState, shift uint64) bool {
	return s.lastID == other.lastID && s.sliceEnd.shifted(shift) == other.sliceEnd &&
		slices.EqualFunc(s.threads, other.threads, func(a, b *thread) bool { return a.equal(b, shift) }) &&
		slices.EqualFunc(s.processes, other.processes, func(a, b *process) bool { return a.equal(b, shift) })
}

func cloneEach[T any](records []*T) []*T {
	clones := make([]*T, len(records))
	for i, record := range records {
		clones[i] = new(*record)
	}
	return clones
}

func (t *thread) equal(other *thread, shift uint64) bool {
	core := t.threadCore
	core.call.deadline = core.call.deadline.shifted(shift)
	return core == other.threadCore && slices.Equal(t.pending, other.pending) &&
		(t.registers == other.registers || t.registers != nil && other.registers != nil && *t.registers == *other.registers)
}

func (p *process) equal(other *process, shift uint64) bool {
	return p.processCore == other.processCore && slices.Equal(p.pending, other.pending) &&
		immutable.Equal(p.descriptors, other.descriptors) && immutable.Equal(p.actions, other.actions) &&
		immutable.Equal(p.limits, other.limits) &&
		slices.EqualFunc(p.timers, other.timers, func(a, b timer) bool {
			a.deadline = a.deadline.shifted(shift)
			return a == b
		})
}

func (s *space) equal(other *space) bool {
	return s.spaceCore == other.spaceCore && slices.Equal(s.regions, other.regions) && slices.Equal(s.mappings, other.mappings) &&
		(s.saved == other.saved || s.saved != nil && other.saved != nil && s.saved.Equal(other.saved))
}

func (f openFile) equal(other openFile) bool {
	if f.listing != nil && other.listing != nil && f.listing != other.listing && slices.Equal(*f.listing, *other.listing) {
		f.listing = other.listing
	}
	return f == other
}

func samePatch(a, b machine.Patch) bool {
	return a.Object == b.Object && a.Address == b.Address && bytes.Equal(a.Data, b.Data)
}

func find[T any](records []*T, wanted func(*T) bool) *T {
	if i := slices.IndexFunc(records, wanted); i >= 0 {
		return records[i]
	}
	return nil
}

func without[T any](records []*T, record *T) []*T {
	return slices.DeleteFunc(slices.Clone(records), func(other *T) bool { return other == record })
}

// lowestFree returns the first key from a minimum on that a map lacks.
func lowestFree[V any](m immutable.Map[int32, V], free int32) int32 {
	for key := range m.All() {
		if key > free {
			break
		}
		if key == free {
			free++
		}
	}
	return free
}
