// Package peer is the tool chain that goldrun is checked and timed against: patch the file, run it
// under QEMU, and compare what it prints. It takes only the patches from goldrun.
package peer

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"goldrun/internal/emutest/target"
	"goldrun/internal/fixture"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
)

// Subject is a program and how to run it.
type Subject struct {
	Program string
	Args    []string
	// Board has the options that choose a machine of QEMU's, for firmware that prints by semihosting.
	Board []string
	// Passed, if set, is what a test framework prints when all is well. Only that and the exit status count.
	Passed string
	// MinTime is added to a mutant's time, which is otherwise ten times the golden run's.
	MinTime time.Duration
	// Padding lengthens the environment and the name of the folder, which moves the stack and the heap.
	Padding int

	image  []byte
	golden outcome
}

type outcome struct {
	stdout, stderr []byte
	status         int // -1 for a signal
	timedOut       bool
	time           time.Duration
}

// Record makes the golden run.
func (s *Subject) Record() (err error) {
	if s.image, err = os.ReadFile(s.Program); err != nil {
		return err
	}
	if s.golden, err = s.run(s.image, time.Minute); err == nil && s.golden.status != 0 {
		err = fmt.Errorf("%s fails under QEMU with status %d: %s", s.Program, s.golden.status, s.golden.stderr)
	}
	return err
}

// Patchable reports whether a patch expresses a mutant.
func Patchable(mutant *report.Mutant) bool {
	return !slices.ContainsFunc(mutant.Edits, func(edit report.Edit) bool { return edit.After == nil })
}

// Patched returns the program with a mutant in it.
func (s *Subject) Patched(mutant *report.Mutant) []byte { return Patch(s.image, mutant) }

// Patch returns a copy of a file with a mutant in it.
func Patch(file []byte, mutant *report.Mutant) []byte {
	image := slices.Clone(file)
	for _, edit := range mutant.Edits {
		copy(image[edit.FileOffset:], edit.After)
	}
	return image
}

// Judge runs a changed program, and gives its verdict by goldrun's rules.
func (s *Subject) Judge(image []byte) (mutation.Verdict, error) {
	got, err := s.run(image, 10*s.golden.time+s.MinTime)
	if got.status < 0 { // QEMU has the last word on standard error
		got.stderr, _, _ = bytes.Cut(got.stderr, []byte("qemu: "))
	}
	killed := func(reason mutation.Reason) (mutation.Verdict, error) {
		return mutation.Verdict{Status: mutation.Killed, Reason: reason}, err
	}
	switch byOutput := s.Passed == ""; {
	case byOutput && (!bytes.HasPrefix(s.golden.stdout, got.stdout) || !bytes.HasPrefix(s.golden.stderr, got.stderr)):
		return killed(mutation.ByOutput)
	case got.timedOut:
		return mutation.Verdict{Status: mutation.Timeout}, err
	case got.status < 0:
		return killed(mutation.ByCrash)
	case !byOutput && !bytes.Contains(got.stdout, []byte(s.Passed)):
		return killed(mutation.ByTest)
	case got.status != s.golden.status:
		return killed(mutation.ByExit)
	case byOutput && len(got.stdout)+len(got.stderr) < len(s.golden.stdout)+len(s.golden.stderr):
		return killed(mutation.ByOutput)
	}
	return mutation.Verdict{Status: mutation.Survived}, err
}

func (s *Subject) command(name string) *exec.Cmd {
	if s.Board == nil {
		qemu, cpu := "qemu-arm", "cortex-a15"
		if elf.Class(s.image[elf.EI_CLASS]) == elf.ELFCLASS64 {
			qemu, cpu = "qemu-aarch64", "neoverse-n1"
		}
		return exec.Command(qemu, append([]string{"-cpu", cpu, name}, s.Args...)...)
	}
	semihosting := strings.Join(append([]string{"enable=on,chardev=console"}, s.Args...), ",arg=")
	return exec.Command(fixture.QEMUFor(s.Board), append([]string{"-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none",
		"-chardev", "stdio,id=console", "-semihosting-config", semihosting, "-kernel", name}, s.Board...)...)
}

// run allows a program so much CPU time, so that a busy machine changes no verdict.
func (s *Subject) run(image []byte, limit time.Duration) (result outcome, err error) {
	env, padding := []string{}, strings.Repeat("x", s.Padding)
	if s.Padding > 0 {
		env = append(env, "PADDING="+padding)
	}
	folder, err := os.MkdirTemp("", "goldrun-peer"+padding[:s.Padding%200])
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(folder)
	name := filepath.Base(s.Program)
	stdout, stdoutErr := os.Create(filepath.Join(folder, "stdout"))
	stderr, stderrErr := os.Create(filepath.Join(folder, "stderr"))
	defer stdout.Close()
	defer stderr.Close()
	if err := errors.Join(stdoutErr, stderrErr, os.WriteFile(filepath.Join(folder, name), image, 0o755)); err != nil {
		return result, err
	}
	command := s.command(name)
	command.Env, command.Stdout, command.Stderr = env, stdout, stderr
	done, err := target.StartConfined(command, folder) // a mutant is a broken program, and QEMU passes its calls on
	if err != nil {
		return result, err
	}
	tick, asleepUntil := time.NewTicker(10*time.Millisecond), time.Now().Add(time.Minute+limit)
	defer tick.Stop()
	for running := true; running; {
		select {
		case <-done:
			running = false
		case now := <-tick.C:
			if s.Board != nil && isBusy(command.Process.Pid) {
				asleepUntil = now.Add(2 * time.Second) // nothing outside can wake a board
			}
			if cpuTime(command.Process.Pid) > limit || now.After(asleepUntil) {
				result.timedOut = command.Process.Kill() == nil || result.timedOut
			}
		}
	}
	target.KillGroup(command.Process) // a child of a mutant may never end
	state := command.ProcessState
	result.status, result.time = state.ExitCode(), state.UserTime()+state.SystemTime()
	result.stdout, stdoutErr = os.ReadFile(stdout.Name())
	result.stderr, stderrErr = os.ReadFile(stderr.Name())
	return result, errors.Join(stdoutErr, stderrErr)
}

// isBusy reports whether any thread of a process is doing, or waits to do, more than sleep.
func isBusy(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	return slices.ContainsFunc(threads, func(path string) bool {
		stat, _ := os.ReadFile(path)
		return !bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" S"))
	})
}

func cpuTime(pid int) time.Duration {
	const userField, tick = 11, 10 * time.Millisecond // counted after the command's name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= userField+1 {
		return 0
	}
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[userField+1])
	return time.Duration(user+system) * tick
}
