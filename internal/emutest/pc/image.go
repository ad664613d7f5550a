// Package pc makes bootable disk images out of the probe and the reproducers, and talks to them.
//
// An image is a small kernel and one unmodified Linux program, which the kernel runs in ring 3.
// It needs a BIOS, the PC's interrupt controller and timer, and the first IDE disk. The program's
// standard streams are areas of that disk, so the image file is the only channel to the machine.
//
// The kernels are built from src/ by `go generate` and committed; a test checks that they are fresh.
package pc

import (
	"bytes"
	"debug/elf"
	_ "embed"
	"encoding/binary"
)

//go:generate ./build.sh

var (
	//go:embed bin/kernel-i386
	kernel32 []byte
	//go:embed bin/kernel-amd64
	kernel64 []byte
)

// The layout of the disk, in sectors. The kernel comes first; the input follows the program, and
// the output the input. src/disk.c repeats these.
const (
	controlSector = 64 // written by goldrun; apart from the status, for emulators that cache by the page
	statusSector  = 72 // written by the kernel
	programSector = 80

	sectorSize   = 512
	cylinderSize = 16 * 63 * sectorSize // emulators work out the geometry of a disk of whole cylinders
	version      = 1
)

// Bits of control.Flags.
const (
	useDMA      = 1
	reportReset = 2
	series      = 4
)

type control struct {
	Checksum, Version                    uint32
	Flags, ProgramSize                   uint32
	InputSector, OutputSector, EndSector uint32
	Polls                                uint32 // how often to look for more input before giving up; 0 for ever
	Sequence, InputSize                  uint32 // of the input
	Seed                                 uint64 // of the cases in a batch; the kernel ignores it
}

// A State says how far the machine has come.
type State uint32

// The states, as the kernel numbers them.
const (
	Off     State = iota // it has not been booted
	Running              // or it was when the emulator ended
	Exited               // the program has exited
	Starved              // the program wanted more input, and none came
	Hung                 // a program without a timer stayed in the code under test
	Broken               // the kernel could not go on; the log says why
)

// A Status is what the kernel says of itself.
type Status struct {
	Checksum   uint32
	State      State
	ExitStatus uint32
	Sequence   uint32 // of the input that the output answers
	OutputSize uint32
	LogSize    uint32
	LogText    [sectorSize - 24]byte
}

// Log returns the start of the program's standard error, and the kernel's own words.
func (s *Status) Log() string { return string(s.LogText[:min(int(s.LogSize), len(s.LogText))]) }

// Reproducer returns an image that runs a program once, prints what it writes, and powers off.
func Reproducer(program []byte) []byte {
	c := layOut(program, 0, 0)
	image := make([]byte, c.EndSector*sectorSize)
	copy(image, head(program, c))
	return image
}

// layOut makes room for the streams. Without any for input, standard output goes to the log.
func layOut(program []byte, inputRoom, outputRoom int) control {
	c := control{Version: version, ProgramSize: uint32(len(program)), Polls: 1}
	c.InputSector = programSector + sectors(len(program))
	c.OutputSector = c.InputSector + sectors(inputRoom)
	c.EndSector = sectors((int(c.OutputSector)*sectorSize + outputRoom + cylinderSize) / cylinderSize * cylinderSize)
	return c
}

func sectors(size int) uint32 { return uint32((size + sectorSize - 1) / sectorSize) }

// head returns the disk up to its input.
func head(program []byte, c control) []byte {
	data := make([]byte, c.InputSector*sectorSize)
	if isLong(program) {
		copy(data, kernel64)
	} else {
		copy(data, kernel32)
	}
	copy(data[controlSector*sectorSize:], seal(c))
	copy(data[programSector*sectorSize:], program)
	return data
}

func isLong(program []byte) bool { return elf.Class(program[elf.EI_CLASS]) == elf.ELFCLASS64 }

// seal returns the control sector. Its checksum lets the kernel tell that it was read half-written.
func seal(c control) []byte {
	sector := make([]byte, sectorSize)
	_, _ = binary.Encode(sector, binary.LittleEndian, c) // it fits
	binary.LittleEndian.PutUint32(sector, checksum(sector))
	return sector
}

// unseal decodes a sector into a control or a Status, and reports whether it is whole.
func unseal(sector []byte, into any) bool {
	return binary.LittleEndian.Uint32(sector) == checksum(sector) && binary.Read(bytes.NewReader(sector), binary.LittleEndian, into) == nil
}

func checksum(sector []byte) uint32 {
	sum := uint32(1)
	for at := 4; at < sectorSize; at += 4 {
		sum = sum*31 + binary.LittleEndian.Uint32(sector[at:])
	}
	return sum
}
