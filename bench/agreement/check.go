package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"goldrun/bench/peer"
	"goldrun/internal/fixture"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
)

var classes = []string{"OPTR", "COND", "FLAG", "OPRD", "DATA", "ADDW", "complex"}

func classOf(mutant *report.Mutant) string {
	if len(mutant.Edits) > 1 {
		return "complex"
	}
	return string(mutant.Edits[0].Class)
}

type counts struct{ patched, assembled, exceptions int }

type tally struct {
	mutex                       sync.Mutex
	byClass                     map[string]counts
	compared, detected, sameWay int
	exceptions                  []exception
}

// exception is a mutant that one side detects and the other does not.
type exception struct {
	program string
	mutant  *report.Mutant
	theirs  mutation.Verdict
	cause   string
}

func (e exception) String() string {
	edit := e.mutant.Edits[0]
	return fmt.Sprintf("%s %s, %s %s (%s -> %s): goldrun %s %s, QEMU %s %s: %s", e.program, e.mutant.ID, e.mutant.Function, edit.Address,
		edit.BeforeText, edit.AfterText, e.mutant.Status, e.mutant.Reason, e.theirs.Status, e.theirs.Reason, cmp.Or(e.cause, "cause unknown"))
}

// study is one program, and its part of the sample.
type study struct {
	name    string
	subject peer.Subject
	share   float64
	// assembly is set if the mutants that no patch expresses are the ones to check.
	assembly *assembly
}

func studies(arch, scratch string) ([]*study, error) {
	recipes, zlib, googleTest := fixture.Ledgers(), fixture.Zlib(), fixture.GoogleTestSamples()
	assembled := []string{"-O0 -marm", "-O2 -marm", "-O0 -mthumb", "-O2 -mthumb"}
	if arch == "aarch64" { // only mutants that a patch expresses
		recipes, assembled = fixture.LedgersArm64(), nil
		zlib, googleTest = fixture.StaticArm64()
	} else if arch != "arm" {
		return nil, fmt.Errorf("unknown architecture %q; choose arm or aarch64", arch)
	}
	const ledgersShare, assembledShare = 0.6, 0.025
	all := []*study{
		{name: "zlib", share: 0.3, subject: peer.Subject{Args: []string{"1500"}}},
		{name: "googletest", share: 0.1, subject: peer.Subject{Args: []string{"--gtest_print_time=0"}, Passed: "[  PASSED  ]"}},
	}
	for _, name := range slices.Sorted(maps.Keys(recipes)) {
		all = append(all, &study{name: name, share: (ledgersShare - assembledShare*float64(len(assembled))) / float64(len(recipes))})
	}
	recipes["zlib"], recipes["googletest"] = zlib, googleTest
	for _, s := range all {
		var err error
		if s.subject.Program, err = fixture.Compile(recipes[s.name].Name, recipes[s.name].Command...); err != nil {
			return nil, err
		}
	}
	for _, flags := range assembled {
		s := &study{name: "assembled " + flags, share: assembledShare}
		var err error
		if s.assembly, err = newAssembly(filepath.Join(scratch, strings.ReplaceAll(flags, " ", "")), flags); err != nil {
			return nil, err
		}
		s.subject.Program, all = s.assembly.program, append(all, s)
	}
	return all, nil
}

// check compares about size mutants, less those of the studies whose names do not match.
func check(arch string, names *regexp.Regexp, seed uint64, size int) (*tally, error) {
	goldrun, err := peer.BuildGoldrun()
	if err != nil {
		return nil, err
	}
	defer goldrun.Close()
	all, err := studies(arch, filepath.Dir(goldrun.Path))
	if err != nil {
		return nil, err
	}
	t := &tally{byClass: map[string]counts{}}
	for _, s := range slices.DeleteFunc(all, func(s *study) bool { return !names.MatchString(s.name) }) {
		if err := s.run(goldrun, t, seed, int(math.Round(s.share*float64(size)))); err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return t, nil
}

// everySet holds mutants of every class.
const everySet = "default,branch,abi,all"

func (s *study) run(goldrun *peer.Goldrun, t *tally, seed uint64, size int) error {
	s.subject.MinTime = 100 * time.Millisecond
	if err := s.subject.Record(); err != nil {
		return err
	}
	flags := []string{"--mutators", everySet}
	if s.name == "zlib" { // all of its hundred thousand mutants would take minutes
		flags = append(flags, "--function", "inflate_*", "--function", "deflate_fast", "--function", "*32_z", "--function", "*_tree", "--function", "longest_match")
	}
	campaign, err := goldrun.Mutate(&s.subject, flags...)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, mutant := range s.sample(campaign, seed, size) {
		group.Go(func() error { return s.compare(goldrun, campaign, mutant, t) })
	}
	return group.Wait()
}

// sample takes from each class in turn, so that the rare ones are not drowned.
func (s *study) sample(campaign *peer.Campaign, seed uint64, size int) (sample []*report.Mutant) {
	var pools [][]*report.Mutant
	for _, class := range classes {
		pools = append(pools, campaign.Sample(seed, size, func(m *report.Mutant) bool {
			return classOf(m) == class && len(m.ReachedBy) > 0 && peer.Patchable(m) == (s.assembly == nil)
		}))
	}
	for i := range size {
		for _, pool := range pools {
			if i < len(pool) && len(sample) < size {
				sample = append(sample, pool[i])
			}
		}
	}
	return sample
}

func (s *study) compare(goldrun *peer.Goldrun, campaign *peer.Campaign, mutant *report.Mutant, t *tally) error {
	var image []byte
	if s.assembly == nil {
		image = s.subject.Patched(mutant)
	} else if image = s.assembly.mutate(campaign.Report, mutant); image == nil {
		return nil
	}
	theirs, err := s.subject.Judge(image)
	if err != nil {
		return err
	}
	agree := theirs.Status.Detected() == mutant.Status.Detected() && mutant.Status != mutation.Error
	var cause string
	if !agree {
		if cause, err = s.trace(goldrun, mutant, image, theirs); err != nil {
			return err
		}
	}

	t.mutex.Lock()
	defer t.mutex.Unlock()
	tallied := t.byClass[classOf(mutant)]
	if t.compared++; s.assembly == nil {
		tallied.patched++
	} else {
		tallied.assembled++
	}
	if !agree {
		tallied.exceptions++
		t.exceptions = append(t.exceptions, exception{s.name, mutant, theirs, cause})
	} else if theirs.Status.Detected() {
		if t.detected++; theirs.Status == mutant.Status && theirs.Reason == mutant.Reason {
			t.sameWay++
		}
	}
	t.byClass[classOf(mutant)] = tallied
	return nil
}

var frameStore = regexp.MustCompile(`^v?st(r|p|ur)\S* .*\[(sp|r7|fp|x29)\b`)

// trace looks for the cause of an exception, by experiment where it can, and returns "" if it finds none.
func (s *study) trace(goldrun *peer.Goldrun, mutant *report.Mutant, image []byte, theirs mutation.Verdict) (string, error) {
	if mutant.Status == mutation.Timeout || theirs.Status == mutation.Timeout {
		folder, err := os.MkdirTemp(filepath.Dir(goldrun.Path), "trace")
		if err != nil {
			return "", err
		}
		changed := filepath.Join(folder, filepath.Base(s.subject.Program))
		if err := os.WriteFile(changed, image, 0o755); err != nil {
			return "", err
		}
		if exec.Command(goldrun.Path, append([]string{"run", "--max-instructions", "2e9", changed, "--"}, s.subject.Args...)...).Run() == nil {
			return "it does end, long after the golden run: one side counts instructions and the other time", nil
		}
	}
	for _, padding := range []int{4, 8, 16, 24, 40, 70, 100, 150, 1030, 4050, 40090, 100120} {
		moved := s.subject
		moved.Padding = padding
		verdict, err := moved.Judge(image)
		if err != nil || verdict.Status.Detected() != theirs.Status.Detected() {
			return "it uses an address or leftover stack bytes: QEMU's own verdict changes with the environment and the folder", err
		}
	}
	// No padding changes a reading of the clock that an earlier call has left there.
	if edit := mutant.Edits[0]; len(mutant.Edits) == 1 && edit.AfterText == "nop" && frameStore.MatchString(edit.BeforeText) {
		return "it leaves out a store to its frame, and so uses leftover stack bytes", nil
	}
	return "", nil
}
