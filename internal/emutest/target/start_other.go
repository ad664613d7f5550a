//go:build !linux

package target

import (
	"errors"
	"os"
	"os/exec"
)

// StartConfined needs Linux.
func StartConfined(*exec.Cmd, string) (<-chan struct{}, error) {
	return nil, errors.New("goldrun can confine an emulator only on Linux; run it unconfined with --command")
}

func start(command *exec.Cmd, _ func() error) (<-chan struct{}, error) {
	if err := command.Start(); err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	go func() {
		_ = command.Wait() // the status is in command.ProcessState
		close(ended)
	}()
	return ended, nil
}

// KillGroup ends a command that was started here.
func KillGroup(leader *os.Process) { _ = leader.Kill() }

func widen(...*os.File) {}

func reachableTempDir() string { return os.TempDir() }
