package objfile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"strings"
	"sync"

	"goldrun/internal/ir"
)

// A debugFile holds the symbols and DWARF that were split off a program.
type debugFile struct {
	path string
	file *elf.File
}

// ErrForeignDebugFile is returned by WithDebugFile for a file that describes another program or build.
var ErrForeignDebugFile = errors.New("is from another build")

// WithDebugFile returns a copy of o that takes symbols and source lines from the file at path: one made
// by objcopy --only-keep-debug, or the program before it was stripped.
func (o *File) WithDebugFile(path string) (*File, error) {
	if o.flashed != nil && o.flashed.elfPath == path {
		return o, nil
	}
	separate, err := o.openDebugFile(path)
	if err != nil {
		return nil, err
	}
	with := *o
	with.debugFile = func() *debugFile { return separate }
	with.resetCaches()
	return &with, nil
}

// WithSysroot returns a copy of o that looks for its debug file in the sysroot's /usr/lib/debug too.
// Every File looks where GDB does: beside itself, in .debug and in the host's /usr/lib/debug.
func (o *File) WithSysroot(sysroot string) *File {
	with := *o
	with.debugFile = sync.OnceValue(func() *debugFile {
		if found := o.debugFile(); found != nil {
			return found
		}
		return o.findDebugFile(sysroot)
	})
	with.resetCaches()
	return &with
}

func (o *File) findDebugFile(sysroot string) *debugFile {
	if debugSection(o.file, "info") != nil {
		return nil
	}
	store := filepath.Join(sysroot, "/usr/lib/debug")
	var candidates []string
	if id := hex.EncodeToString(o.note("GNU", noteBuildID)); len(id) > 2 {
		candidates = append(candidates, filepath.Join(store, ".build-id", id[:2], id[2:]+".debug"))
	}
	if name, _ := o.debugLink(); name != "" {
		folder, _ := filepath.Abs(filepath.Dir(o.Path))
		root, _ := filepath.Abs(filepath.Join(sysroot, "/"))
		candidates = append(candidates,
			filepath.Join(folder, name),
			filepath.Join(folder, ".debug", name),
			filepath.Join(store, strings.TrimPrefix(folder, root), name),
			filepath.Join(store, name))
	}
	for _, path := range candidates {
		if separate, err := o.openDebugFile(path); err == nil {
			return separate
		}
	}
	return nil
}

// debugLink returns the name and CRC of the debug file that objcopy --add-gnu-debuglink recorded.
func (o *File) debugLink() (name string, checksum uint32) {
	link := sectionData(o.file.Section(".gnu_debuglink"))
	if len(link) < 8 {
		return "", 0
	}
	return filepath.Base(cString(link)), binary.LittleEndian.Uint32(link[len(link)-4:])
}

func (o *File) openDebugFile(path string) (*debugFile, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	const wayOut = "give the file that objcopy --only-keep-debug wrote, or the unstripped program"
	file, err := newELF(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not a readable ELF file; %s", path, wayOut)
	}
	if err := checkUnpackedSizes(file); err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	if debugSection(file, "info") == nil && file.SectionByType(elf.SHT_SYMTAB) == nil {
		return nil, fmt.Errorf("%s has neither symbols nor debug information; %s", path, wayOut)
	}
	if !o.describedBy(file, data) {
		return nil, fmt.Errorf("%s %w than %s; %s", path, ErrForeignDebugFile, o.Path, wayOut)
	}
	return &debugFile{path, file}, nil
}

// describedBy compares by the strongest evidence that both files have.
func (o *File) describedBy(file *elf.File, data []byte) bool {
	ours, theirs := o.note("GNU", noteBuildID), sectionNote(file, "GNU", noteBuildID)
	if ours != nil && theirs != nil {
		return bytes.Equal(ours, theirs)
	}
	text := file.Section(".text")
	if file.Machine != o.file.Machine || text == nil {
		return false
	}
	if code := sectionData(text); code != nil {
		return bytes.HasPrefix(o.Bytes(ir.Address(text.Addr)), code)
	}
	if name, checksum := o.debugLink(); name != "" {
		return crc32.ChecksumIEEE(data) == checksum
	}
	own, _ := o.Section(".text")
	return uint64(own.Addr) == text.Addr && uint64(own.Size) == text.Size
}
