package linux

import (
	"bytes"
	"encoding/binary"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine/files"
)

const (
	pageSize = memory.PageSize
	// transferSize is the most bytes that move between the guest and a file in one step.
	transferSize = 64 << 10
)

// long is what a C long, a size or a pointer holds in the guest.
type long = ir.Address

// userMemory is the live address space as a system call sees it. Its methods give 0 or an error such as EFAULT.
type userMemory struct {
	mem    *memory.Memory
	long   ir.Type            // of a C long, and of a pointer
	words  [1024]byte         // scratch space for putWords
	buffer [transferSize]byte // and for all who move data
	meter  *meter
}

func (u *userMemory) check(address, size ir.Address, access memory.Perm) result {
	fault := u.mem.Check(address, size, access)
	if fault != nil {
		u.meter.spend(uint64(min(fault.Address-address, size)) / pageSize * pageEffort)
		return efault
	}
	u.meter.spend(uint64(size) / pageSize * pageEffort)
	return 0
}

func (u *userMemory) get(address ir.Address, into []byte) result {
	u.meter.spend(uint64(len(into)))
	if u.mem.Read(address, into) != nil {
		return efault
	}
	return 0
}

func (u *userMemory) put(address ir.Address, data []byte) result {
	u.meter.spend(uint64(len(data)))
	if u.mem.Write(address, data) != nil {
		return efault
	}
	return 0
}

func (u *userMemory) getWords(address ir.Address, count int) ([]uint32, result) {
	data, words := make([]byte, 4*count), make([]uint32, count)
	failed := u.get(address, data)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	return words, failed
}

func (u *userMemory) getWord(address ir.Address) (uint32, result) {
	var data [4]byte
	failed := u.get(address, data[:])
	return binary.LittleEndian.Uint32(data[:]), failed
}

func (u *userMemory) putWords(address ir.Address, words ...uint32) result {
	return u.put(address, appendWords(u.words[:0], words...))
}

// longs lays out longs or pointers as words.
func (u *userMemory) longs(values ...long) (words []uint32) {
	for _, value := range values {
		words = append(words, quad(uint64(value))[:u.long.Slots()]...)
	}
	return words
}

func (u *userMemory) getLongs(address ir.Address, count int) ([]long, result) {
	size := int(u.long.Slots())
	words, failed := u.getWords(address, count*size)
	values := make([]long, count)
	for i := range values {
		values[i] = long(ir.State(words).Get(ir.Slot(i*size), u.long))
	}
	return values, failed
}

// signed reads a long that has a sign.
func (u *userMemory) signed(value long) int64 { return u.long.Signed(uint64(value)) }

// putOptional is putWords for a pointer that may be null.
func (u *userMemory) putOptional(address ir.Address, words ...uint32) result {
	if address == 0 {
		return 0
	}
	return u.putWords(address, words...)
}

func appendWords(data []byte, words ...uint32) []byte {
	for _, word := range words {
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	return data
}

// getString reads a C string. It gives tooLong if there is no NUL in the first limit bytes.
func (u *userMemory) getString(address ir.Address, limit int, tooLong result) (string, result) {
	var text []byte
	for len(text) < limit {
		// Looking first keeps watches from hearing of the bytes beyond the string.
		piece := u.buffer[:min(256, pageSize-address%pageSize)]
		if u.mem.Inspect(address, piece) != nil {
			return "", efault
		}
		end := bytes.IndexByte(piece, 0)
		if end >= 0 {
			piece = piece[:end+1]
		}
		if u.get(address, piece) != 0 {
			return "", efault
		}
		if text = append(text, piece...); end >= 0 && len(text) <= limit {
			return string(text[:len(text)-1]), 0
		}
		address += long(len(piece))
	}
	return "", tooLong
}

func (u *userMemory) getPath(address ir.Address) (string, result) {
	return u.getString(address, files.MaxPath, enametoolong)
}

func join64(low, high uint32) uint64 { return uint64(high)<<32 | uint64(low) }

// quad lays out a 64-bit number as words.
func quad(value uint64) []uint32 { return []uint32{low(value), high(value)} }

func low(value uint64) uint32  { return uint32(value) }
func high(value uint64) uint32 { return uint32(value >> 32) }

// orValue returns a value, unless there was a failure.
func orValue[T int | int32 | uint32 | int64 | long](failed result, value T) result {
	if failed != 0 {
		return failed
	}
	return result(value)
}

func (u *userMemory) pokeWords(address ir.Address, words ...uint32) {
	u.mem.Poke(address, appendWords(nil, words...))
}

func (u *userMemory) getStrings(list ir.Address, room *int) (texts []string, failed result) {
	const longest = 32 * pageSize
	for ; list != 0; list += u.long.Bytes() {
		pointer, failed := u.getLongs(list, 1)
		if failed != 0 || pointer[0] == 0 {
			return texts, failed
		}
		text, failed := u.getString(pointer[0], longest, e2big)
		if failed != 0 {
			return nil, failed
		}
		if *room -= len(text) + 1 + int(u.long.Bytes()); *room < 0 {
			return nil, e2big
		}
		u.meter.spend(callEffort)
		texts = append(texts, text)
	}
	return texts, 0
}

// putFitting stores as much of some data as the size at sizeAt has room for.
func (u *userMemory) putFitting(address, sizeAt ir.Address, data []byte) (written uint32, failed result) {
	room, failed := u.getWord(sizeAt)
	switch {
	case failed != 0:
		return 0, failed
	case int32(room) < 0:
		return 0, einval
	}
	written = min(room, uint32(len(data)))
	return written, u.put(address, data[:written])
}

func (u *userMemory) getSet(address, size ir.Address) (signalSet, result) {
	if size != setSize {
		return 0, einval
	}
	words, failed := u.getWords(address, 2)
	return signalSet(join64(words[0], words[1])), failed
}
