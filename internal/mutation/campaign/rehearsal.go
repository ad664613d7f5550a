package campaign

import (
	"goldrun/internal/machine"
	"goldrun/internal/machine/device/learn"
	"goldrun/internal/mutation/evidence"
)

// rehearsal judges the runs by which peripherals are learnt, just as the golden run will be judged.
type rehearsal struct {
	test    *Test
	machine machine.Machine
	// unused is a witness that has heard nothing.
	unused   evidence.Witness
	recorder recorder
	printed  bool
}

// Rehearse returns the referee of runs of the test on one machine.
func (t *Test) Rehearse(m machine.Machine) learn.Referee {
	return &rehearsal{test: t, machine: m, unused: *t.Watch(m)}
}

func (r *rehearsal) Begin() {
	r.recorder = newRecorder(&Golden{Test: r.test}, r.machine, r.test.watchAgain(r.unused))
	r.printed = false
	r.machine.SetPatience(0, 0)
}

func (r *rehearsal) Hear(output machine.Output) bool {
	r.printed = true
	return r.recorder.hear(output)
}

func (r *rehearsal) HasVerdict() bool { return r.recorder.watcher.HasVerdict() }

func (r *rehearsal) Outlasts(stop machine.Stop) bool { return r.recorder.watcher.Outlasts(stop) }

func (r *rehearsal) Judge(stop machine.Stop) learn.Verdict {
	cutShort := r.Outlasts(stop)
	_, failure := r.recorder.watcher.Conclude(cutShort)
	r.recorder.golden.end = stop
	switch endsByItself := stop.Kind == machine.Exited || stop.Kind == machine.Interrupted || stop.Kind == machine.Failed; {
	case stop.Signal != 0 && stop.Kind != machine.Crashed: // a fault's handler has had the last word
		return learn.Troubled
	case r.recorder.failure(failure, cutShort) == "":
		return learn.Passed
	case failure.Failed() && r.HasVerdict(), endsByItself && r.printed && (stop.Status != 0 || stop.Kind != machine.Exited):
		return learn.TestsFail
	}
	return learn.Troubled
}
