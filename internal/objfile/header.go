package objfile

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"

	"goldrun/internal/flash"
	"goldrun/internal/isa/guests"
)

// The errors of this file are predicates: Parse puts the file's name before them.

func damaged(format string, args ...any) error {
	return fmt.Errorf("is a damaged ELF file: %s; build or copy it again", fmt.Sprintf(format, args...))
}

func truncated(what string, end uint64, data []byte) error {
	return fmt.Errorf("is truncated: it has %d bytes, but its %s ends at byte %d; build or copy it again", len(data), what, end)
}

const shortestHeader = 52

// decodeHeader reads the header of either class as the wider one, and gives the sizes that its tables' entries must have.
func decodeHeader(data []byte, order binary.ByteOrder) (header elf.Header64, programEntry, sectionEntry int, err error) {
	if elf.Class(data[elf.EI_CLASS]) == elf.ELFCLASS64 {
		_, err = binary.Decode(data, order, &header)
		return header, binary.Size(elf.Prog64{}), binary.Size(elf.Section64{}), err
	}
	var h elf.Header32
	_, err = binary.Decode(data, order, &h)
	return elf.Header64{
		Type: h.Type, Machine: h.Machine, Entry: uint64(h.Entry), Flags: h.Flags,
		Phoff: uint64(h.Phoff), Phnum: h.Phnum, Phentsize: h.Phentsize, Shoff: uint64(h.Shoff), Shnum: h.Shnum,
	}, binary.Size(elf.Prog32{}), binary.Size(elf.Section32{}), err
}

// checkHeader accepts the header of a linked little-endian file for a guest, and says what else it found.
func checkHeader(data []byte) (header elf.Header64, err error) {
	if !bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
		return header, errors.New(cmp.Or(describeForeignFile(data), "is not an ELF file; give the linker's output"))
	}
	if len(data) < shortestHeader {
		return header, truncated("header", shortestHeader, data)
	}
	var order binary.ByteOrder = binary.LittleEndian
	if elf.Data(data[elf.EI_DATA]) == elf.ELFDATA2MSB {
		order = binary.BigEndian
	}
	header, programHeaderSize, sectionHeaderSize, err := decodeHeader(data, order)
	if err != nil {
		return header, damaged("%v", err)
	}
	programEnd := min(header.Phoff, math.MaxInt64) + uint64(int(header.Phnum)*programHeaderSize)
	sectionEnd := min(header.Shoff, math.MaxInt64) + uint64(int(header.Shnum)*sectionHeaderSize)
	kind, machine, class := elf.Type(header.Type), elf.Machine(header.Machine), elf.Class(data[elf.EI_CLASS])
	wanted, runs := guests.Classes[machine]
	switch {
	case !runs:
		return header, fmt.Errorf("is built for %s, and goldrun runs %s; build it with %s", machineName(machine), guests.Names, guests.Compilers)
	case order == binary.BigEndian:
		return header, errors.New("is big-endian, and goldrun runs little-endian code; build it with -mlittle-endian")
	case class != wanted:
		return header, fmt.Errorf("is built for %d-bit %s, and goldrun runs %s; build it with %s", 32*class, machineName(machine), guests.Names, guests.Compilers)
	case kind == elf.ET_REL:
		return header, errors.New("is an object file, which cannot run; link it with its tests and give that program")
	case kind == elf.ET_CORE:
		return header, errors.New("is a core dump; give the program that made it")
	case kind != elf.ET_EXEC && kind != elf.ET_DYN:
		return header, damaged("its type is %#x", header.Type)
	case header.Phnum > 0 && int(header.Phentsize) != programHeaderSize:
		return header, damaged("its program headers have %d bytes each", header.Phentsize)
	case programEnd > uint64(len(data)):
		return header, truncated("program header table", programEnd, data)
	case header.Shnum > 0 && sectionEnd > uint64(len(data)):
		return header, truncated("section table", sectionEnd, data)
	}
	return header, nil
}

func machineName(machine elf.Machine) string {
	switch machine {
	case elf.EM_X86_64:
		return "x86-64"
	case elf.EM_386:
		return "32-bit x86"
	case elf.EM_AARCH64:
		return "AArch64"
	case elf.EM_RISCV:
		return "RISC-V"
	}
	if name, known := strings.CutPrefix(machine.String(), "EM_"); known && !strings.Contains(name, "+") {
		return name
	}
	return fmt.Sprintf("ELF machine %d", uint16(machine))
}

// describeForeignFile is empty for a file that may be a raw binary.
func describeForeignFile(data []byte) string {
	startsWith := func(magics ...string) bool {
		for _, magic := range magics {
			if bytes.HasPrefix(data, []byte(magic)) {
				return true
			}
		}
		return false
	}
	head := data[:min(len(data), 1024)]
	switch {
	case len(data) == 0:
		return "is empty; build it again"
	case startsWith("#!") && bytes.Contains(head, []byte("libtool")):
		return "is a libtool wrapper script; give the program of the same name in the .libs folder beside it"
	case startsWith("#!"):
		return "is a script, not an ELF file; give the program that it runs"
	case startsWith("!<arch>\ndebian-binary"):
		return "is a Debian package; unpack it with dpkg-deb -x and give the program inside"
	case startsWith("!<arch>\n", "!<thin>\n"):
		return "is a static library, which cannot run; give a test program that is linked with it, and choose the library with --object"
	case startsWith("MZ"):
		return "is a Windows program, not an ELF file; build it with " + guests.Compilers
	case startsWith("\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe"):
		return "is a macOS program, not an ELF file; build it with " + guests.Compilers
	case startsWith("\x1f\x8b", "PK\x03\x04", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "BZh"):
		return "is compressed; unpack it and give the ELF file inside"
	case startsWith("version https://git-lfs"):
		return "is a Git LFS pointer; fetch the program with git lfs pull"
	case startsWith("UF2\n"):
		return "is a UF2 file, which goldrun does not read; give the .elf, .hex or .bin file that it was made from"
	case flash.FormatOf(data) != flash.Raw:
		return "is a flash image, not an ELF file; give the .elf or .axf file that it was made from"
	case !bytes.ContainsRune(head, 0):
		return "is text, not an ELF file; give a compiled and linked program"
	}
	return ""
}

// builtForLinux tells a Linux program from firmware. The header does not: both say "System V ABI".
func (o *File) builtForLinux() bool {
	switch {
	case o.Interpreter != "" || len(o.Needed) > 0 || o.SOName != "":
		return true
	case !o.Arch.MayRunLinux():
		return false
	case o.file.OSABI == elf.ELFOSABI_LINUX || o.note("GNU", noteABITag) != nil || o.note("Go", noteGoBuildID) != nil:
		return true
	}
	// What remains uses musl, newlib, picolibc or no C library: its traps show whom it talks to.
	linuxCalls, semihostingCalls := 0, 0
	for _, segment := range o.Segments {
		if segment.Type != elf.PT_LOAD {
			continue
		}
		if segment.FileSize > 0 && segment.PhysAddr != segment.Addr {
			return false
		}
		if segment.Flags&elf.PF_X != 0 {
			linux, semihosting := o.Arch.CountTraps(o.SegmentData(segment))
			linuxCalls += linux
			semihostingCalls += semihosting
		}
	}
	return linuxCalls > semihostingCalls || o.Type == elf.ET_DYN
}
