package campaign

import (
	"context"
	"slices"
)

// shortRun is the length up to which a golden run is simply made twice, on one machine. Its first pass can then
// go on while the mutants are being chosen.
const shortRun = 4_000_000

// RecordAhead is Record for a caller that will pass the Golden to Run, or else Close it. It keeps the machine of a
// short run, with its translated code. A longer one waits for the work, if awaitWork is set and finds any, and
// then starts again and takes its checkpoints in the same pass. Run may be given that work or a part of it.
func RecordAhead(ctx context.Context, test *Test, awaitWork func() *Work) (*Golden, error) {
	return recordTest(ctx, test, &ahead{awaitWork})
}

type ahead struct{ awaitWork func() *Work }

// Close frees what RecordAhead has kept.
func (g *Golden) Close() {
	if g.stand != nil {
		g.stand.machine.Close()
	}
	g.stand, g.line = nil, nil
}

// restartWithSurvey runs the start of a test. If it goes on, and there is work, the recorder is put back to the
// start under a surveyor.
func (r *recorder) restartWithSurvey(ctx context.Context, s *stand, awaitWork func() *Work) *surveyor {
	unused, g := *r.watcher, r.golden
	if r.run(ctx, r.rollCall.attend(s.machine.Run), shortRun); !r.goesOn() || ctx.Err() != nil {
		return nil
	}
	work := awaitWork()
	if work == nil {
		return nil
	}
	s.rewind()
	buffers, rollCall := g.buffers, r.rollCall.again()
	*g = Golden{Test: g.Test, marker: g.marker, profile: &profile{mappings: slices.Clone(s.profiler.mappings)}}
	*r = newRecorder(g, s.machine, g.Test.watchAgain(unused))
	r.rollCall = rollCall
	return startSurvey(s, g, buffers, *work, r.hear)
}

// keep gives a Golden that has passed what will spare Run some work.
func (g *Golden) keep(s *stand, surveyor *surveyor) {
	if surveyor == nil {
		if g.Instructions <= shortRun {
			g.stand = s
		}
		return
	}
	line, err := surveyor.finish()
	// The start of the run may not have shown all that is loaded, or every buffer.
	if err == nil && line.coverage.mappings == len(g.profile.mappings) && slices.Equal(line.outputCases.buffers, g.buffers) {
		g.stand, g.line = s, line
	}
}

// takeStand returns a machine for the work, and its timeline if that has been made. Otherwise the machine is at the start.
func (g *Golden) takeStand(work Work) (*stand, *timeline, error) {
	if g.line != nil && !g.line.coverage.covers(work) {
		g.Close()
	}
	s, line := g.stand, g.line
	if g.stand, g.line = nil, nil; s == nil {
		s, err := g.newStand()
		return s, nil, err
	}
	if line == nil {
		s.rewind()
	}
	return s, line, nil
}
