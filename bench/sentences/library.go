package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goldrun/bench/peer"
	"goldrun/internal/fixture"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
)

var compilers = map[string]string{
	"gcc": fixture.GCCHardFloat, "clang": "clang --target=arm-linux-gnueabihf -fuse-ld=lld",
	"gcc-aarch64": fixture.GCCArm64, "clang-aarch64": fixture.ClangArm64 + " -fuse-ld=lld",
}

// A library is a header of libstb-dev's in a folder of its own, with our tests.
type library struct {
	goldrun      *peer.Goldrun
	name, folder string
	lines        []string
	// reference is the build that changed sources are compared with, and judged holds their verdicts.
	reference peer.Subject
	judged    map[mutation.Diff]string
}

func newLibrary(goldrun *peer.Goldrun, name string) (*library, error) {
	text, err := os.ReadFile("/usr/include/stb/" + name + ".h")
	if err != nil {
		return nil, err
	}
	l := &library{goldrun: goldrun, name: name, lines: strings.Split(string(text), "\n"), judged: map[mutation.Diff]string{}}
	l.folder = filepath.Join(filepath.Dir(goldrun.Path), name)
	if err := os.Mkdir(l.folder, 0o777); err != nil {
		return nil, err
	}
	l.reference = peer.Subject{Program: filepath.Join(l.folder, "reference"), MinTime: 200 * time.Millisecond}
	if err := l.build(compilers["gcc"], l.lines, l.reference.Program); err != nil {
		return nil, err
	}
	return l, l.reference.Record()
}

func (l *library) build(compiler string, lines []string, program string) error {
	files := map[string]string{
		l.name + ".h": strings.Join(lines, "\n"),
		"library.c":   fmt.Sprintf("#define %s_IMPLEMENTATION\n#include \"%s.h\"\n", strings.ToUpper(l.name), l.name),
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(l.folder, name), []byte(text), 0o666); err != nil {
			return err
		}
	}
	tests := fixture.Path("bench/sentences/testdata/" + l.name + ".c")
	words := append(strings.Fields(compiler), "-w", "-static", "-I.", "library.c", tests, "-lm", "-o", program)
	command := exec.Command(words[0], words[1:]...)
	command.Dir = l.folder
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

func (l *library) study(compiler string, size int, seed uint64) (f figures, err error) {
	subject := &peer.Subject{Program: filepath.Join(l.folder, "tests")}
	if err := l.build(compiler+" -g", l.lines, subject.Program); err != nil {
		return f, err
	}
	campaign, err := l.goldrun.Mutate(subject, "--source", l.name+".h")
	if err != nil {
		return f, err
	}
	f = count(campaign.Mutants)
	for _, m := range campaign.Sample(seed, size, func(m *report.Mutant) bool { return m.Diff != nil }) {
		theirs, err := l.judge(m.Diff)
		if err != nil {
			return f, err
		}
		if f.checked++; theirs == outcome(m.Status) {
			f.agreed++
			continue
		}
		// The changed source may read what it never wrote, and then has no one verdict.
		if alike, err := l.judgeBuiltBy(compiler, m.Diff); err != nil {
			return f, err
		} else if alike == outcome(m.Status) {
			f.varying++
			continue
		}
		changed, _ := m.Diff.Apply(l.lines[m.Diff.Line-1])
		log.Printf("%s:%d, %s: %s (%s): %s, but the source is %s: %s", l.name, m.Diff.Line, compiler, m.Sentence, m.Change(), m.Status, theirs, strings.TrimSpace(changed))
	}
	return f, nil
}

func outcome(status mutation.Status) string {
	if status == mutation.Killed || status == mutation.Timeout {
		return "detected"
	}
	return "undetected"
}

func count(mutants []report.Mutant) (f figures) {
	seen := map[string]bool{}
	for i := range mutants {
		m := &mutants[i]
		fault := fmt.Sprint(m.Source, m.Sentence)
		if f.mutants++; m.Diff != nil {
			f.withDiff, fault = f.withDiff+1, fmt.Sprint(*m.Diff)
		}
		if outcome(m.Status) == "detected" {
			f.detected++
		}
		if m.Status == mutation.Survived {
			if f.survivors++; seen[fault] {
				f.repeats++
			}
			seen[fault] = true
		}
	}
	return f
}

// judge builds the library with a diff in it, and runs its tests.
func (l *library) judge(diff *mutation.Diff) (string, error) {
	var err error
	if l.judged[*diff] == "" {
		l.judged[*diff], err = l.judgeBuiltBy(compilers["gcc"], diff)
	}
	return l.judged[*diff], err
}

func (l *library) judgeBuiltBy(compiler string, diff *mutation.Diff) (string, error) {
	lines, program := slices.Clone(l.lines), filepath.Join(l.folder, "changed")
	lines[diff.Line-1], _ = diff.Apply(lines[diff.Line-1])
	if l.build(compiler, lines, program) != nil {
		return "no valid C", nil
	}
	image, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	verdict, err := l.reference.Judge(image)
	return outcome(verdict.Status), err
}
