//go:build !amd64 && !arm64

package native

import (
	"fmt"
	"runtime"
)

// HostFeatures returns none.
func HostFeatures() Features { return Features{} }

func checkCPU() error { return fmt.Errorf("goldrun generates no code for %s", runtime.GOARCH) }

// What follows cannot be reached, because there is no Code.

func enter(_, _, _ uintptr) uint32 { return 0 }
func returning(byte) []byte        { return nil }

var flushByInstructions func(address uintptr, size int)
