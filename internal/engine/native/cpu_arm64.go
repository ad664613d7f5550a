package native

import (
	"encoding/binary"
	"sync"

	"golang.org/x/sys/cpu"
)

func enter(routine, target, base uintptr) uint32
func readCacheType() uint64

//go:noescape
func flushLines(data, instructions *lines)

// HostFeatures returns what this CPU has.
func HostFeatures() Features { return Features{AES: cpu.ARM64.HasAES && cpu.ARM64.HasPMULL} }

func checkCPU() error { return nil }

// returning is a routine that only returns a value: mov w16, #value; ret.
func returning(value byte) []byte {
	const move, ret = 0x52800010, 0xd65f03c0
	return binary.LittleEndian.AppendUint64(nil, ret<<32|move|uint64(value)<<5)
}

// Only Linux lets a program read the register. Where cores differ, it answers for the weakest.
var hostCacheType = sync.OnceValue(func() cacheType { return cacheType(readCacheType()) })

func flushByInstructions(address uintptr, size int) {
	data, instructions := hostCacheType().linesOf(address, size)
	flushLines(&data, &instructions)
}
