package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"goldrun/bench/peer"
	"goldrun/internal/fixture/foreign"
)

// side is one way of running goldrun.
type side struct {
	title   string
	host    foreign.Host
	goldrun string
	engine  string
}

// contest is two sides, and what the second's time should be as a share of the first's.
type contest struct {
	sides [2]side
	// title names the ratio, which should lie between least and most.
	title, target string
	least, most   float64
	// work scales each program's rounds.
	work float64
}

// benchmarkHost times the build for "windows" under Wine, or that for "arm64" under qemu-aarch64.
func benchmarkHost(name string, wanted *regexp.Regexp, repeat int) error {
	own, err := peer.BuildGoldrun()
	if err != nil {
		return err
	}
	defer own.Close()
	other := filepath.Join(filepath.Dir(own.Path), "other.exe")
	var c contest
	switch name {
	case "arm64":
		c = contest{
			[2]side{{"jit", foreign.ARM64, other, "jit"}, {"interp", foreign.ARM64, other, "interp"}},
			"the interpreter against generated code on arm64", "at least 10", 10, math.Inf(1), 0.1,
		}
	case "windows":
		wine, err := foreign.StartWine()
		if err != nil {
			return err
		}
		defer func() { _ = wine.Stop() }()
		c = contest{
			[2]side{{"Linux", foreign.Host{}, own.Path, "jit"}, {"Wine", wine.Host, other, "jit"}},
			"a plain run under Wine against Linux", "at most 1.3", 0, 1.3, 5,
		}
	default:
		return fmt.Errorf("-host %s is unknown; use windows or arm64", name)
	}
	if err := c.sides[1].host.Build(other, "./cmd/goldrun"); err != nil {
		return err
	}
	return c.run(wanted, repeat)
}

// run goes by the clock, since Wine does some of a program's work in its server.
func (c contest) run(wanted *regexp.Regexp, repeat int) error {
	fmt.Printf("Seconds, start-up included\n%-22s %8s %8s %6s\n", "program", c.sides[0].title, c.sides[1].title, "ratio")
	var logSum, count float64
	for _, v := range variants() {
		if !wanted.MatchString(v.String()) {
			continue
		}
		best, err := c.measure(v, repeat)
		if err != nil {
			return fmt.Errorf("%v: %w", v, err)
		}
		ratio := best[1].Seconds() / best[0].Seconds()
		fmt.Printf("%-22v %8.3f %8.3f %6.2f\n", v, best[0].Seconds(), best[1].Seconds(), ratio)
		logSum, count = logSum+math.Log(ratio), count+1
	}
	if count == 0 {
		return fmt.Errorf("no program matches %q", wanted)
	}
	mean := math.Exp(logSum / count)
	peer.Target(c.title, fmt.Sprintf("%.2f times as long", mean), c.target, c.least <= mean && mean <= c.most)
	return nil
}

func (c contest) measure(v variant, repeat int) (best [2]time.Duration, err error) {
	program, err := v.build()
	if err != nil {
		return best, err
	}
	rounds := strconv.Itoa(int(math.Ceil(c.work * float64(v.rounds[v.level]))))
	command := func(i int) *exec.Cmd {
		return c.sides[i].host.Command(c.sides[i].goldrun, "run", "--engine", c.sides[i].engine, program, "--", rounds)
	}
	return race(command, repeat, func(_ *os.ProcessState, elapsed time.Duration) time.Duration { return elapsed })
}
