// Package semihost answers the calls of Arm's semihosting interface, version 2.0, which RISC-V shares,
// as a debugger would. Files are the guest's own view of the host's, and no command is ever run.
package semihost

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/baremetal/core"
	"goldrun/internal/machine/baremetal/memmap"
	"goldrun/internal/machine/files"
)

// The operations.
const (
	sysOpen         = 0x01
	sysClose        = 0x02
	sysWriteC       = 0x03
	sysWrite0       = 0x04
	sysWrite        = 0x05
	sysRead         = 0x06
	sysReadC        = 0x07
	sysIsError      = 0x08
	sysIsTTY        = 0x09
	sysSeek         = 0x0a
	sysFlen         = 0x0c
	sysTmpnam       = 0x0d
	sysRemove       = 0x0e
	sysRename       = 0x0f
	sysClock        = 0x10
	sysTime         = 0x11
	sysSystem       = 0x12
	sysErrno        = 0x13
	sysGetCmdline   = 0x15
	sysHeapInfo     = 0x16
	sysExit         = 0x18
	sysExitExtended = 0x20
	sysElapsed      = 0x30
	sysTickFreq     = 0x31

	applicationExit = 0x20026
	failure         = 0xffffffff
)

// Errors beyond a file system's.
const (
	errBadHandle    files.Errno = 9
	errBadAddress   files.Errno = 14
	errTooManyFiles files.Errno = 24
	errNotSeekable  files.Errno = 29
)

// World is what the calls act on.
type World struct {
	Config *machine.Config
	Memory *memory.Memory
	Heap   memmap.Span
	// Clock returns the time in cycles, and counts as a reading of it.
	Clock func() uint64
	Emit  func(machine.Output)
}

// Host answers one machine's calls.
type Host struct {
	World
	fs *files.FS
	own
	// moved counts the bytes that calls have copied or searched.
	moved uint64
}

type own struct {
	handles [maxHandles]handle
	errno   files.Errno
	line    commandLine
	input   int // how much of standard input has been read
}

// State is a Host at one moment.
type State struct {
	own
	files files.State
	moved uint64
}

// New returns a host with no file open.
func New(world World, limits machine.Limits) (*Host, error) {
	fs, err := files.New(files.Options{Host: world.Config.Host, Files: world.Config.Files, MaxBytes: limits.FileBytes})
	return &Host{World: world, fs: fs}, err
}

// Save returns the state, which Load goes back to and Matches compares with.
func (h *Host) Save() State           { return State{h.own, h.fs.State, h.moved} }
func (h *Host) Load(s *State)         { h.own, h.fs.State, h.moved = s.own, s.files, s.moved }
func (h *Host) Matches(s *State) bool { return h.own == s.own && h.fs.State.Equal(s.files) }

// WrittenFiles is as in machine.Machine.
func (h *Host) WrittenFiles() map[string][]byte { return h.fs.Written() }

// WasFull reports whether the limit on written files has been reached.
func (h *Host) WasFull() bool { return h.fs.WasFull() }

// Moved returns how much work all calls have been, in bytes.
func (h *Host) Moved() uint64 { return h.moved }

// Outcome says what comes after a call.
type Outcome uint8

// The outcomes.
const (
	Returns Outcome = iota // the result goes to the guest
	Exits                  // the result is the exit status
	Unknown                // there is no such operation
)

// Call carries out an operation. Both values come in the registers of the first two arguments.
func (h *Host) Call(operation uint32, parameter ir.Address) (result uint32, outcome Outcome) {
	defer func() { h.moved += h.fs.TakeEffort() }()
	switch operation {
	case sysExit:
		return exitStatus(parameter, 0), Exits
	case sysWriteC:
		if data, errno := h.read(parameter, 1); errno == 0 {
			h.Emit(machine.Output{Data: data, Address: parameter})
		}
		return operation, Returns
	case sysWrite0:
		h.writeString(parameter)
		return operation, Returns
	case sysReadC:
		if character, ok := h.ReadCharacter(); ok {
			return uint32(character), Returns
		}
		return failure, Returns
	case sysClock:
		return uint32(h.Clock() / (core.CyclesPerSecond / 100)), Returns
	case sysTime:
		return uint32(files.Epoch + h.Clock()/core.CyclesPerSecond), Returns
	case sysElapsed:
		return h.finish(0, h.write(parameter, binary.LittleEndian.AppendUint64(nil, h.Clock()))), Returns
	case sysTickFreq:
		return core.CyclesPerSecond, Returns
	case sysErrno:
		return uint32(h.errno), Returns
	case sysSystem:
		return h.finish(0, files.EPERM), Returns
	}

	count, known := argumentCounts[operation]
	if !known {
		return 0, Unknown
	}
	block, errno := h.read(parameter, 4*count)
	if errno != 0 {
		return h.finish(0, errno), Returns
	}
	var args [4]ir.Address
	for i := range count {
		args[i] = ir.Address(binary.LittleEndian.Uint32(block[4*i:]))
	}
	if operation == sysExitExtended {
		return exitStatus(args[0], uint32(args[1])), Exits
	}
	return h.finish(h.callWithBlock(operation, parameter, args)), Returns
}

// argumentCounts has the operations whose parameter points to a block of words.
var argumentCounts = map[uint32]ir.Address{
	sysOpen: 3, sysClose: 1, sysWrite: 3, sysRead: 3, sysIsError: 1, sysIsTTY: 1, sysSeek: 2, sysFlen: 1,
	sysTmpnam: 3, sysRemove: 2, sysRename: 4, sysGetCmdline: 2, sysHeapInfo: 1, sysExitExtended: 2,
}

func (h *Host) callWithBlock(operation uint32, block ir.Address, args [4]ir.Address) (uint32, files.Errno) {
	switch operation {
	case sysOpen:
		return h.open(args[0], args[2], uint32(args[1]))
	case sysIsError:
		return uint32(args[0] >> 31), 0
	case sysTmpnam:
		return 0, h.writeText(args[0], args[2], fmt.Sprintf("/tmp/semihosting-%02x", uint8(args[1])))
	case sysRemove, sysRename:
		return 0, h.changeName(operation, args)
	case sysGetCmdline:
		return 0, h.getCommandLine(block, args[0], args[1])
	case sysHeapInfo:
		low, high := uint32(h.Heap.Start), uint32(h.Heap.End)
		return 0, h.writeWords(args[0], low, high, high, low)
	}
	return h.callOnHandle(operation, args)
}

func exitStatus(reason ir.Address, status uint32) uint32 {
	if reason != applicationExit {
		return 1
	}
	return status
}

func (h *Host) finish(result uint32, errno files.Errno) uint32 {
	if errno != 0 {
		h.errno = errno
		return failure
	}
	return result
}

// read checks before it allocates, as a broken guest asks for any size.
func (h *Host) read(address, size ir.Address) ([]byte, files.Errno) {
	if !h.permits(address, size, memory.Read) {
		return nil, errBadAddress
	}
	data := make([]byte, size)
	h.Memory.Read(address, data)
	return data, 0
}

func (h *Host) permits(address, size ir.Address, access memory.Perm) bool {
	if fault := h.Memory.Check(address, size, access); fault != nil {
		h.moved += uint64(fault.Address-address) / 64 // the search for it
		return false
	}
	h.moved += uint64(size)
	return true
}

func (h *Host) write(address ir.Address, data []byte) files.Errno {
	if h.Memory.Write(address, data) != nil {
		return errBadAddress
	}
	return 0
}

func (h *Host) writeWords(address ir.Address, words ...uint32) files.Errno {
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	return h.write(address, data)
}

func (h *Host) writeText(address, room ir.Address, text string) files.Errno {
	if uint64(len(text)) >= uint64(room) {
		return files.EINVAL
	}
	return h.write(address, append([]byte(text), 0))
}

func (h *Host) writeString(address ir.Address) {
	const chunkSize = 64 // divides the page size
	size := ir.Address(0)
	for {
		var buffer [chunkSize]byte
		chunk := buffer[(address+size)%chunkSize:]
		if h.Memory.Inspect(address+size, chunk) != nil {
			break
		}
		if end := bytes.IndexByte(chunk, 0); end >= 0 {
			size += ir.Address(end) + 1
			break
		}
		size += ir.Address(len(chunk))
	}
	if data, _ := h.read(address, size); len(data) > 0 {
		h.Emit(machine.Output{Data: bytes.TrimSuffix(data, []byte{0}), Address: address})
	}
}

// ReadCharacter takes the next byte of standard input.
func (h *Host) ReadCharacter() (byte, bool) {
	input := h.Config.Input()
	if h.input >= len(input) {
		return 0, false
	}
	h.input++
	return input[h.input-1], true
}
