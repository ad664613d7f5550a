package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"goldrun/bench/peer"
	"goldrun/internal/mutation/report"
)

// subject is code under test, with the programs that test it.
type subject struct {
	name string
	// compiler has the flags too. Paths are absolute.
	compiler string
	code     []string
	// drivers are linked with the code one by one.
	drivers                []string
	codeFlags, driverFlags []string
	// flags are for 'goldrun mutate', and board is QEMU's, for firmware.
	flags, board []string
	// least is the share that should be settled, in percent.
	least int
}

// study is one subject, in a folder of its own.
type study struct {
	subject
	goldrun, folder string
	objects         []string
	solved          *report.Report
	// elapsed and cpu are the times of solving alone.
	elapsed, cpu time.Duration
}

func (s *study) run(words ...string) (*os.ProcessState, error) {
	command := exec.Command(words[0], words[1:]...)
	command.Dir = s.folder
	if output, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%v: %w\n%s", command, err, output)
	}
	return command.ProcessState, nil
}

func (s *study) compile(args ...string) error {
	_, err := s.run(append(strings.Fields(s.compiler), args...)...)
	return err
}

func (s *study) link(source, program string, flags ...string) error {
	return s.compile(slices.Concat(flags, []string{source}, s.objects, []string{"-lm", "-o", program})...)
}

func (s *study) mutate(out string, args ...string) (*report.Report, error) {
	if _, err := s.run(slices.Concat([]string{s.goldrun, "mutate", "--out", out}, s.flags, args)...); err != nil {
		return nil, err
	}
	return report.Read(filepath.Join(s.folder, out))
}

// solve builds the subject, runs its campaign and solves that.
func solve(goldrun *peer.Goldrun, wanted subject, flags ...string) (s *study, err error) {
	s = &study{subject: wanted, goldrun: goldrun.Path}
	if s.folder, err = os.MkdirTemp(filepath.Dir(goldrun.Path), "solve"); err != nil {
		return nil, err
	}
	for i, source := range s.code {
		s.objects = append(s.objects, fmt.Sprintf("code%d.o", i))
		if err := s.compile(append(s.codeFlags, "-x", "c", "-c", source, "-o", s.objects[i])...); err != nil {
			return nil, err
		}
	}
	var programs []string
	for i, driver := range s.drivers {
		programs = append(programs, fmt.Sprintf("tests%d.elf", i))
		if err := s.link(driver, programs[i], s.driverFlags...); err != nil {
			return nil, err
		}
	}
	if _, err := s.mutate("out", programs...); err != nil {
		return nil, err
	}
	start := time.Now()
	state, err := s.run(append([]string{s.goldrun, "solve", "--from", "out", "--emit", "c"}, flags...)...)
	if err != nil {
		return nil, err
	}
	s.elapsed, s.cpu = time.Since(start), state.UserTime()+state.SystemTime()
	s.solved, err = report.Read(filepath.Join(s.folder, "out"))
	return s, err
}

// audit is what became of the new tests' claims.
type audit struct {
	// patched counts those that were tried under QEMU, and translated those that no patch expresses, which only
	// goldrun could try.
	patched, translated int
	// failures has a line for each claim that does not hold.
	failures []string
}

// audit builds each file of new tests, which must pass, and runs it with every mutant that it claims.
func (s *study) audit() (a audit, err error) {
	for _, file := range s.solved.Solved.Files {
		if err := s.auditFile(&a, file); err != nil {
			return a, err
		}
	}
	return a, nil
}

func (s *study) auditFile(a *audit, file string) error {
	source := filepath.Join(s.folder, "out", file)
	whole := peer.Subject{Program: filepath.Join(s.folder, "solved.elf"), Board: s.board, MinTime: 2 * time.Second}
	if err := s.link(source, whole.Program, "-Wall", "-Wextra", "-Werror"); err != nil {
		return err
	}
	if err := whole.Record(); err != nil {
		return err
	}
	if s.board == nil {
		if err := s.linkChoosing(source, whole.Program); err != nil {
			return err
		}
	}
	// The ids survive the new link, and this campaign says where each patch now goes.
	relinked, err := s.mutate("again", "--kill-on", "output", "solved.elf")
	if err != nil {
		return err
	}
	programs := map[string]*peer.Subject{}
	for i := range s.solved.Mutants {
		mutant := &s.solved.Mutants[i]
		if mutant.Solution == nil || mutant.Solution.File != file {
			continue
		}
		test := mutant.Solution.NewTest
		if programs[test] == nil {
			if programs[test] = new(whole); s.board == nil {
				programs[test].Args = []string{test}
			}
			if err := programs[test].Record(); err != nil {
				return err
			}
		}
		if err := a.try(programs[test], relinked, mutant); err != nil {
			return err
		}
	}
	return nil
}

var callOfTest = regexp.MustCompile(`(?m)^    (test_\w+)\(\);$`)

// linkChoosing builds a file's tests so that an argument names the only one to run. No other can then stand in for it.
func (s *study) linkChoosing(source, program string) error {
	text, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	tests, main, _ := strings.Cut(string(text), "int main(void)")
	main = callOfTest.ReplaceAllString(main, `    if (argc < 2 || strcmp(argv[1], "$1") == 0) $1();`)
	copied := filepath.Join(s.folder, "solved.c")
	if err := os.WriteFile(copied, []byte("#include <string.h>\n"+tests+"int main(int argc, char **argv)"+main), 0o644); err != nil {
		return err
	}
	return s.link(copied, program)
}

func (a *audit) try(program *peer.Subject, relinked *report.Report, claimed *report.Mutant) error {
	mutant, err := relinked.Find(claimed.ID)
	if err != nil {
		return err
	}
	verdict := mutant.Verdict
	if peer.Patchable(mutant) {
		a.patched++
		verdict, err = program.Judge(program.Patched(mutant))
	} else {
		a.translated++
	}
	if !verdict.Status.Detected() {
		a.failures = append(a.failures, fmt.Sprintf("%s survives %s:\n%s", claimed.ID, claimed.Solution.NewTest, claimed.Solution.Code))
	}
	return err
}
