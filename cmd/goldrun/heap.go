package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"goldrun/internal/engine/native"
)

// prepareHeap takes a collection, which only a campaign repays.
func prepareHeap(args []string) {
	const usualHeap = 128 << 20
	if len(args) > 0 && args[0] == "mutate" {
		native.PrepareHeap(usualHeap)
	}
}

// paceCollector sets, after each collection, how far the heap may grow before the next. Go lets it
// double, which is too little for a short campaign and too much for a large one. GOGC overrides this.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new([64]byte), func(struct{}) { paceCollector() }, struct{}{})
}

func growthPercent(live uint64) int {
	const (
		leastRoom, usualRoom = 32 << 20, 128 << 20
		leastHeap            = 4 << 20 // the runtime takes a smaller heap for this much
	)
	room := max(leastRoom, min(live, usualRoom), live/5)
	return int(100 * room / max(live, leastHeap))
}
