package linux

import (
	"testing"

	"goldrun/internal/machine"
)

func TestExpectedOutputChangesNothing(t *testing.T) {
	for _, compiler := range []string{armhfStatic, armelStatic, arm64Static} {
		config := configure(t, build(t, "chatter", compiler))
		plain, express := start(t, config), start(t, config)
		want, _ := run(t, plain)

		var streams [2][]byte
		express.SetSink(func(output machine.Output) bool {
			streams[output.Stream] = append(streams[output.Stream], output.Data...)
			return true
		})
		accepted := 0
		express.Expect(func(text []byte) bool {
			if text[0] == '2' {
				return false
			}
			streams[machine.Stdout], accepted = append(streams[machine.Stdout], text...), accepted+1
			return true
		})
		stop := express.Run(2e9)
		if got := (outcome{string(streams[0]), string(streams[1]), int(stop.Status)}); got != want || want.Status != 0 {
			t.Errorf("%s: status %d, and %s", compiler, got.Status, differingLine(got.Stdout+got.Stderr, want.Stdout+want.Stderr))
		}
		if express.engine.Count() != plain.engine.Count() || express.meter.usage != plain.meter.usage || !express.Matches(plain.Snapshot()) {
			t.Errorf("%s: the run ends in another state", compiler)
		}
		if accepted < 500 {
			t.Errorf("%s: only %d writes take the short way", compiler, accepted)
		}
	}
}
