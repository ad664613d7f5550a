package main

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"time"
)

// race returns the least cost of each of two commands, and checks that they print the same.
func race(commandOf func(side int) *exec.Cmd, repeat int, cost func(*os.ProcessState, time.Duration) time.Duration) (best [2]time.Duration, err error) {
	best = [2]time.Duration{math.MaxInt64, math.MaxInt64}
	for range repeat {
		var outputs [2][]byte
		for i := range outputs {
			command, start := commandOf(i), time.Now()
			command.Stderr = os.Stderr
			if outputs[i], err = command.Output(); err != nil {
				return best, fmt.Errorf("%v: %w", command, err)
			}
			best[i] = min(best[i], cost(command.ProcessState, time.Since(start)))
		}
		if !bytes.Equal(outputs[0], outputs[1]) {
			return best, fmt.Errorf("%v prints %q, but %v prints %q", commandOf(0), outputs[0], commandOf(1), outputs[1])
		}
	}
	return best, nil
}
