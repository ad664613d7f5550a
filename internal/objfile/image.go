package objfile

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"goldrun/internal/flash"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/guests"
	"goldrun/internal/number"
)

// A flashed is what a File has beside its segments if its file is a flash image. File.Data is
// then the image's, and file offsets count in that.
type flashed struct {
	*flash.Image
	// elfPath names the ELF file that gave the segments and symbols. It is empty if there is none.
	elfPath string
}

// SplitAddress takes apart FILE@ADDRESS. A file that has such a name is just that file.
func SplitAddress(name string) (path string, address ir.Address, given bool) {
	at := strings.LastIndexByte(name, '@')
	if _, err := os.Stat(name); at < 0 || err == nil {
		return name, 0, false
	}
	typed, err := number.Address(name[at+1:])
	if err != nil {
		return name, 0, false
	}
	return name[:at], ir.Address(typed), true
}

// OpenImage is Open for FILE[@ADDRESS], which may also be Intel HEX, S-records or a raw binary. Such an
// image takes all but its bytes from whichever of the ELF files it was made from. Without one, it
// is for the given instruction set.
func OpenImage(name string, elfPaths []string, arch isa.Arch) (*File, error) {
	path, address, placed := SplitAddress(name)
	file, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	isELF, isRaw := bytes.HasPrefix(file, []byte(elf.ELFMAG)), flash.FormatOf(file) == flash.Raw
	switch {
	case placed && (isELF || !isRaw):
		return nil, fmt.Errorf("%s has its own addresses, and only a raw binary takes one; leave out %s", path, name[len(path):])
	case isELF:
		return Parse(path, file)
	case isRaw && !placed && describeForeignFile(file) != "":
		return nil, fmt.Errorf("%s %s", path, describeForeignFile(file))
	case isRaw && !placed && len(elfPaths) == 0:
		return nil, fmt.Errorf("%s is not an ELF file; if it is a raw binary, say where it is flashed, as in %s@%#x", path, path, likelyAddress(file))
	}
	decode := func(address ir.Address) (*File, error) {
		image, err := flash.Decode(file, uint32(address))
		if err != nil {
			return nil, fmt.Errorf("%s %w", path, err)
		}
		o := &File{Path: name, Name: filepath.Base(path), Data: image.Data, Type: elf.ET_EXEC, BareMetal: true, file: &elf.File{}, flashed: &flashed{Image: image}}
		o.prepare(file)
		return o, nil
	}
	if len(elfPaths) == 0 {
		o, err := decode(address)
		if err == nil {
			o.describeChunks(o.flashed.Chunks, arch)
		}
		return o, err
	}

	var mismatches []error
	for _, elfPath := range elfPaths {
		linked, err := Open(elfPath)
		if err != nil {
			return nil, fmt.Errorf("the debug file of %s must be the ELF file that it was made from: %w", path, err)
		}
		if isRaw && !placed {
			address = linked.addressOfRaw(file)
		}
		o, err := decode(address)
		if err != nil {
			return nil, err
		}
		mismatch := o.describeAs(linked)
		if mismatch == nil {
			return o, nil
		}
		mismatches = append(mismatches, fmt.Errorf("%s %w than %s: %w; give the ELF file that the image was made from", elfPath, ErrForeignDebugFile, path, mismatch))
	}
	return nil, errors.Join(mismatches...)
}

// likelyAddress is the start of the memory that a Cortex-M's reset vector points into.
func likelyAddress(raw []byte) uint32 {
	const memorySpacing = 1 << 20
	if len(raw) < 8 || raw[4]&1 == 0 {
		return 0
	}
	return binary.LittleEndian.Uint32(raw[4:]) &^ (memorySpacing - 1)
}

// addressOfRaw places a raw binary by the longest function, as a header may have been put before the code.
func (o *File) addressOfRaw(raw []byte) ir.Address {
	var longest Load
	for _, code := range o.functionLoads() {
		if len(code.Data) > len(longest.Data) {
			longest = code
		}
	}
	if offset := bytes.Index(raw, longest.Data); offset >= 0 && ir.Address(offset) <= longest.Addr {
		return longest.Addr - ir.Address(offset)
	}
	return 0
}

// functionLoads returns the bytes of each function that has a size, at their load address.
func (o *File) functionLoads() (loads []Load) {
	for _, symbol := range o.Symbols() {
		segment, code := o.loadedAt(symbol.Addr), o.Bytes(symbol.Addr)
		if symbol.Kind == SymbolFunction && symbol.Size > 0 && ir.Address(len(code)) >= symbol.Size {
			loads = append(loads, Load{segment.PhysAddr + symbol.Addr - segment.Addr, code[:symbol.Size]})
		}
	}
	return loads
}

// describeChunks makes each chunk a segment of code and constants, which is all that can be said.
func (o *File) describeChunks(chunks []flash.Chunk, arch isa.Arch) {
	for _, c := range chunks {
		o.Segments = append(o.Segments, Segment{
			Type: elf.PT_LOAD, Flags: elf.PF_R | elf.PF_X, Offset: ir.Address(c.Offset), Addr: ir.Address(c.Address), PhysAddr: ir.Address(c.Address), FileSize: ir.Address(c.Size), MemSize: ir.Address(c.Size),
		})
	}
	o.Arch, o.Entry = arch, ir.Address(cmp.Or(o.flashed.Entry, uint32(arch.Entry(o.Bytes(ir.Address(chunks[0].Address)), ir.Address(chunks[0].Address)))))
}

// describeAs takes everything but the bytes from the ELF file. Only the functions must be the same:
// checksums and signatures are often filled in after the link.
func (o *File) describeAs(linked *File) error {
	functions := linked.functionLoads()
	if len(functions) == 0 || !linked.BareMetal {
		return errors.New("it has no functions of firmware")
	}
	for _, code := range functions {
		offset, held := o.flashed.Offset(uint32(code.Addr), uint32(len(code.Data)))
		if !held || !bytes.HasPrefix(o.Data[offset:], code.Data) {
			return fmt.Errorf("the code at %s differs", linked.Describe(code.Addr))
		}
	}
	for _, segment := range linked.Segments {
		segment = linked.withoutHeaders(segment)
		offset, held := o.flashed.Offset(uint32(segment.PhysAddr), uint32(segment.FileSize))
		if segment.Offset = ir.Address(offset); !held {
			segment.FileSize = 0 // it was left out of the image
		}
		if segment.Type == elf.PT_LOAD && (held || segment.Flags&elf.PF_W != 0) || segment.Type != elf.PT_LOAD && held {
			o.Segments = append(o.Segments, segment)
		}
	}
	o.file, o.debugFile, o.flashed.elfPath = linked.file, linked.debugFile, linked.Path
	o.Entry, o.Flags, o.Sections, o.Arch = linked.Entry, linked.Flags, linked.Sections, linked.Arch
	return nil
}

// withoutHeaders leaves out the ELF header and its padding, which a linker may put at the start of a
// segment and no programmer writes.
func (o *File) withoutHeaders(s Segment) Segment {
	if o.flashed != nil || s.Offset >= shortestHeader || s.Type != elf.PT_LOAD || len(o.Sections) == 0 {
		return s
	}
	skipped := s.FileSize
	for _, section := range o.Sections {
		skipped = min(skipped, section.Addr-s.Addr)
	}
	s.Offset, s.Addr, s.PhysAddr = s.Offset+skipped, s.Addr+skipped, s.PhysAddr+skipped
	s.FileSize, s.MemSize = s.FileSize-skipped, s.MemSize-skipped
	return s
}

// A Load is bytes at the address where a flash programmer puts them.
type Load struct {
	Addr ir.Address
	Data []byte
}

// Loads returns all that a flash programmer writes.
func (o *File) Loads() (loads []Load) {
	if o.flashed != nil {
		for _, chunk := range o.flashed.Chunks {
			loads = append(loads, Load{ir.Address(chunk.Address), o.flashed.Bytes(chunk)})
		}
		return loads
	}
	for _, segment := range o.Segments {
		if segment = o.withoutHeaders(segment); segment.Type == elf.PT_LOAD && segment.FileSize > 0 {
			loads = append(loads, Load{segment.PhysAddr, o.SegmentData(segment)})
		}
	}
	return loads
}

// BytesOnly reports whether the file is a flash image with no ELF file to say what its bytes are.
func (o *File) BytesOnly() bool { return o.flashed != nil && o.flashed.elfPath == "" }

// Surplus returns what a flash image holds beyond its ELF file, such as a bootloader, or nil.
func (o *File) Surplus() *File {
	if o.flashed == nil || o.BytesOnly() {
		return nil
	}
	chunks := o.flashed.Chunks
	for _, s := range o.Segments {
		if s.Type == elf.PT_LOAD && s.FileSize > 0 {
			chunks = cutOut(chunks, s.Offset, s.Offset+s.FileSize)
		}
	}
	if len(chunks) == 0 {
		return nil
	}
	rest := &File{Path: o.Path, Name: o.Name, Data: o.Data, Type: o.Type, BareMetal: true, file: &elf.File{}}
	rest.flashed = &flashed{Image: &flash.Image{Data: o.Data, Chunks: chunks}}
	rest.prepare(o.Data)
	rest.describeChunks(chunks, o.Arch)
	return rest
}

// cutOut returns the chunks without a range of offsets.
func cutOut(chunks []flash.Chunk, start, end ir.Address) (rest []flash.Chunk) {
	for _, c := range chunks {
		for _, part := range []Range{{ir.Address(c.Offset), min(start, ir.Address(c.Offset+c.Size))}, {max(end, ir.Address(c.Offset)), ir.Address(c.Offset + c.Size)}} {
			if part.Start < part.End {
				rest = append(rest, flash.Chunk{Address: c.Address + uint32(part.Start) - c.Offset, Offset: uint32(part.Start), Size: uint32(part.End - part.Start)})
			}
		}
	}
	return rest
}

// OpenToPatch is OpenImage for a caller that needs only Data and its offsets, which no address changes.
func OpenToPatch(path string) (*File, error) {
	if file, err := ReadFile(path); err == nil && !bytes.HasPrefix(file, []byte(elf.ELFMAG)) && flash.FormatOf(file) == flash.Raw {
		path += "@0"
	}
	return OpenImage(path, nil, guests.ForCPU(""))
}

// FileWith returns a file of the object's own format, with other bytes for its Data.
func (o *File) FileWith(data []byte) ([]byte, error) {
	if o.flashed == nil {
		return data, nil
	}
	return o.flashed.Encode(data)
}
