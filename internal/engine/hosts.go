package engine

import (
	"runtime"
	"sync"

	"goldrun/internal/engine/amd64"
	"goldrun/internal/engine/arm64"
	"goldrun/internal/engine/jit"
	"goldrun/internal/engine/memory"
	"goldrun/internal/engine/native"
)

// host is this CPU's part of the jit back end. Package native refuses any CPU but these two.
func host() jit.NewHost {
	if runtime.GOARCH == "arm64" {
		return arm64.With(native.HostFeatures())
	}
	return amd64.With(native.HostFeatures())
}

var selfTest = sync.OnceValue(func() error { return jit.SelfTest(host()) })

func newJIT(options Options, arena *native.Arena, mem *memory.Memory) (*jit.Backend, error) {
	if err := selfTest(); err != nil {
		return nil, err
	}
	return jit.New(arena, mem, jit.Config{
		Host: host(), HotSlots: options.Model.Arch().Convention().Hot, SamplePeriod: options.samplePeriod, CacheSize: options.cacheSize,
	})
}

// OnFallback hears, once in a process, why an engine that was to be the fastest is the interpreter.
// It may be set before the first engine is made.
var OnFallback = func(reason error) {}

var fallbackNotice sync.Once
