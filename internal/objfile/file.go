// Package objfile reads a linked ELF file or a flash image: its segments, symbols and debug information.
//
// Every address is a link-time virtual address with no mode in its low bit, unless its comment says
// otherwise; a loader adds its own bias. A File never changes once made, computes what is costly on
// first use, and is safe for concurrent use. Callers must not change the slices that it returns.
// No input makes this package panic.
package objfile

import (
	"bytes"
	"crypto/sha256"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/guests"
)

// MaxFileSize is the size of the largest file that Open reads, and of the largest unpacked section.
const MaxFileSize = 1 << 30

// A File is one linked ELF file, a program or a shared library, or else a flash image: see OpenImage.
type File struct {
	Path string // as given to Open or Parse
	Name string // the last element of Path
	Data []byte // the whole file, or the bytes that a flash image spells

	Type        elf.Type   // ET_EXEC, or ET_DYN for a shared library or position-independent program
	Entry       ir.Address // as in the header: a pointer to code, with its mode
	Flags       uint32     // e_flags
	HeaderTable ir.Address // file offset of the program headers

	Interpreter string   // the dynamic loader; empty in a static program
	Needed      []string // shared libraries, by DT_NEEDED
	SOName      string

	Segments  []Segment // every program header, in file order, and then those that IAR and Keil leave out
	Sections  []Section // those that occupy memory, by address; none if the file has no section table
	Arch      isa.Arch
	BareMetal bool // built for no operating system, rather than for Linux

	file      *elf.File
	flashed   *flashed // nil for an ELF file
	digest    func() string
	debugFile func() *debugFile // nil result: there is no separate one

	// Derived from the above by resetCaches.
	symbols     func() *symbolTable
	debug       func() *debugInfo
	imports     func() map[ir.Address]string       // by slot
	variables   func() map[ir.Address]*dwarf.Entry // by address
	relocations func() map[ir.Address]relocation
	unwinding   func() map[ir.Address]ir.Address
}

// A Segment is a program header. The file range of a PT_LOAD segment lies inside File.Data, its
// FileSize is at most its MemSize, and neither of its address ranges wraps.
type Segment struct {
	Type     elf.ProgType
	Flags    elf.ProgFlag
	Offset   ir.Address
	Addr     ir.Address
	PhysAddr ir.Address // where a flash programmer puts the bytes
	FileSize ir.Address
	MemSize  ir.Address
}

// A Section is a named part of the program's memory.
type Section struct {
	Name   string
	Type   elf.SectionType
	Flags  elf.SectionFlag
	Addr   ir.Address
	Size   ir.Address
	Offset ir.Address
}

// A Range is the addresses from Start up to, but not including, End.
type Range struct{ Start, End ir.Address }

// Contains reports whether addr lies in the range.
func (r Range) Contains(addr ir.Address) bool { return r.Start <= addr && addr < r.End }

func (r Range) String() string { return fmt.Sprintf("%#x-%#x", r.Start, r.End) }

// Range returns the addresses that the section occupies.
func (s Section) Range() Range { return Range{s.Addr, s.Addr + s.Size} }

// Open reads the ELF file at path. Every error means bad input, and is written for the user.
func Open(path string) (*File, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// ReadFile reads an input, and refuses what is too large or no regular file.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w; give the path of a linked program", path, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name the program in it", path)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file; save the program to a file first", path)
	case info.Size() > MaxFileSize:
		return nil, fmt.Errorf("%s has %d MiB, and the limit is %d MiB; remove its debug information with strip --strip-debug",
			path, info.Size()>>20, MaxFileSize>>20)
	}
	return os.ReadFile(path)
}

// Parse is Open for a file that is already in memory. The File keeps data.
func Parse(path string, data []byte) (*File, error) {
	o, err := parse(path, data)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return o, nil
}

func parse(path string, data []byte) (*File, error) {
	header, err := checkHeader(data)
	if err != nil {
		return nil, err
	}
	file, err := newELF(data)
	if err != nil {
		return nil, damaged("%v", err)
	}
	if err := checkUnpackedSizes(file); err != nil {
		return nil, err
	}
	o := &File{
		Path: path, Name: filepath.Base(path), Data: data, file: file,
		Type: file.Type, Entry: ir.Address(header.Entry), Flags: header.Flags, HeaderTable: ir.Address(header.Phoff),
	}
	if err := o.readSegments(); err != nil {
		return nil, err
	}
	if err := o.readSections(); err != nil {
		return nil, err
	}
	o.readDynamic()
	if o.Arch, err = guests.ForFile(file, header.Flags); err != nil {
		return nil, err
	}
	o.prepare(data)
	o.BareMetal = !o.builtForLinux()
	if o.BareMetal {
		o.giveSectionsSegments()
	}
	return o, nil
}

// prepare sets up what is computed on first use.
func (o *File) prepare(file []byte) {
	o.digest = sync.OnceValue(func() string {
		sum := sha256.Sum256(file)
		return hex.EncodeToString(sum[:])
	})
	o.debugFile = sync.OnceValue(func() *debugFile { return o.findDebugFile("") })
	o.resetCaches()
}

func (o *File) resetCaches() {
	o.symbols = sync.OnceValue(o.readSymbols)
	o.debug = sync.OnceValue(o.readDebugInfo)
	o.imports = sync.OnceValue(o.readImports)
	o.variables = sync.OnceValue(o.readVariables)
	o.unwinding = sync.OnceValue(o.readUnwinding)
	o.relocations = sync.OnceValue(o.readRelocations)
}

func newELF(data []byte) (file *elf.File, err error) {
	defer recoverAsError(&err)
	return elf.NewFile(bytes.NewReader(data))
}

// recoverAsError guards calls into debug/elf and debug/dwarf, which document that they may panic on
// malformed input.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

// SHA256 returns the file's digest in hex.
func (o *File) SHA256() string { return o.digest() }

// Section returns the first allocated section of that name.
func (o *File) Section(name string) (Section, bool) {
	for _, section := range o.Sections {
		if section.Name == name {
			return section, true
		}
	}
	return Section{}, false
}

// SegmentData returns the bytes that the file holds for a segment.
func (o *File) SegmentData(s Segment) []byte {
	end := s.Offset + s.FileSize
	if end < s.Offset || end > ir.Address(len(o.Data)) {
		return nil
	}
	return o.Data[s.Offset:end:end]
}

// FileOffset returns the place in the file of the byte that is loaded at addr.
func (o *File) FileOffset(addr ir.Address) (ir.Address, bool) {
	segment := o.loadedAt(addr)
	if segment == nil {
		return 0, false
	}
	return segment.Offset + (addr - segment.Addr), true
}

// Bytes returns the file's bytes from addr to the end of its segment, or nil if the file has none there.
func (o *File) Bytes(addr ir.Address) []byte {
	segment := o.loadedAt(addr)
	if segment == nil {
		return nil
	}
	return o.SegmentData(*segment)[addr-segment.Addr:]
}

// PointerSize returns the bytes of an address.
func (o *File) PointerSize() ir.Address {
	if o.file.Class == elf.ELFCLASS64 {
		return 8
	}
	return 4
}

// Word returns the 32-bit value that the file holds at addr.
func (o *File) Word(addr ir.Address) (uint32, bool) {
	data := o.Bytes(addr)
	if len(data) < 4 {
		return 0, false
	}
	return binary.LittleEndian.Uint32(data), true
}

// Number returns the little-endian value of up to 8 bytes at addr, and whether the file holds them all.
func (o *File) Number(addr ir.Address, size int) (uint64, bool) {
	data := cursor{data: o.Bytes(addr)}
	number := data.fixed(size)
	return number, !data.overrun
}

// Text returns the C string at addr.
func (o *File) Text(addr ir.Address) string { return cString(o.Bytes(addr)) }

func (o *File) loadedAt(addr ir.Address) *Segment {
	for i := range o.Segments {
		if s := &o.Segments[i]; s.Type == elf.PT_LOAD && addr >= s.Addr && addr-s.Addr < s.FileSize {
			return s
		}
	}
	return nil
}

// CodeRange returns the stretch of executable bytes around addr: its section, or without a section
// table its segment.
func (o *File) CodeRange(addr ir.Address) (Range, bool) {
	segment := o.loadedAt(addr)
	if segment == nil {
		return Range{}, false
	}
	loaded := Range{segment.Addr, segment.Addr + segment.FileSize}
	if len(o.Sections) == 0 {
		return loaded, segment.Flags&elf.PF_X != 0 && loaded.Contains(addr)
	}
	for _, section := range o.Sections {
		if r := section.Range(); section.Flags&elf.SHF_EXECINSTR != 0 && r.Contains(addr) {
			r = Range{max(r.Start, loaded.Start), min(r.End, loaded.End)}
			return r, r.Contains(addr)
		}
	}
	return Range{}, false
}

// IsCode reports whether addr is among executable bytes.
func (o *File) IsCode(addr ir.Address) bool {
	_, ok := o.CodeRange(addr)
	return ok
}
