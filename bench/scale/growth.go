//go:build linux

package main

import (
	"fmt"
	"strings"
	"syscall"
	"time"

	"goldrun/bench/peer"
)

func cpuTime(c *peer.Campaign) time.Duration { return c.State.UserTime() + c.State.SystemTime() }

func peakMemory(c *peer.Campaign) uint64 {
	return uint64(c.State.SysUsage().(*syscall.Rusage).Maxrss) << 10
}

// printGrowth compares campaigns on ten times the size.
func printGrowth(goldrun *peer.Goldrun, chosen []workload, flags []string) error {
	fmt.Printf("%-20s %16s %18s %18s %6s %14s\n", "ten times the", "size", "mutants", "CPU time, s", "ratio", "memory, MiB")
	for _, w := range chosen {
		small, err := w.mutate(goldrun, w.small, flags)
		if err != nil {
			return err
		}
		large, err := w.mutate(goldrun, 10*w.small, flags)
		if err != nil {
			return err
		}
		before, after := cpuTime(small).Seconds(), cpuTime(large).Seconds()
		fmt.Printf("%-20s %8d%8d %9d%9d %9.2f%9.2f %6.1f %7d%7d\n", w.grows, w.small, 10*w.small,
			small.Summary.Mutants, large.Summary.Mutants, before, after, after/before, peakMemory(small)>>20, peakMemory(large)>>20)
		peer.Target("ten times the "+w.grows, fmt.Sprintf("%.1f times the time", after/before), "11 times", after <= 11*before)
		if strings.Contains(w.grows, "heap") {
			used, allowed := peakMemory(large)>>20, uint64(3*10*w.small+100)
			peer.Target(fmt.Sprintf("memory for a heap of %d MiB", 10*w.small), fmt.Sprint(used, " MiB"), fmt.Sprint(allowed, " MiB"), used <= allowed)
		}
	}
	return nil
}

func (w workload) mutate(goldrun *peer.Goldrun, size int, flags []string) (*peer.Campaign, error) {
	path, err := w.build(size)
	if err != nil {
		return nil, err
	}
	return goldrun.Mutate(&peer.Subject{Program: path}, append([]string{"--jobs", "1"}, flags...)...)
}
