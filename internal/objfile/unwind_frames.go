package objfile

import (
	"debug/elf"

	"goldrun/internal/ir"
)

// This file reads .eh_frame, as the Linux Standard Base describes it.

// A record is an entry of .eh_frame, or what is left of it.
type record struct {
	cursor
	end         ir.Address
	pointerSize ir.Address
}

func (r *record) here() ir.Address { return r.end - ir.Address(len(r.data)) }

// pointer reads an address. 0 stays 0, whatever it is relative to.
func (r *record) pointer(encoding uint64) ir.Address {
	here, value := r.here(), r.encoded(encoding, r.pointerSize)
	if encoding&encodedFromHere != 0 && value != 0 {
		value += here
	}
	return value
}

// frameEncodings is what a common entry says of the pointers in its functions' entries.
type frameEncodings struct{ start, data uint64 }

func (o *File) readFrames() map[ir.Address]ir.Address {
	functions, common := map[ir.Address]ir.Address{}, map[ir.Address]frameEncodings{}
	for at := o.framesAddress(); at != 0; {
		length, _ := o.Word(at)
		body := o.Bytes(at + 4)
		if length == 0 || uint64(length) > uint64(len(body)) {
			break
		}
		r := record{cursor{data: body[:length]}, at + 4 + ir.Address(length), o.PointerSize()}
		if distance := r.address(4); distance == 0 {
			common[at] = r.commonEntry()
		} else if encodings, known := common[at+4-distance]; known {
			if start, data := r.functionEntry(encodings); !r.overrun && o.IsCode(start) {
				functions[start] = data
			}
		}
		at = r.end
	}
	return functions
}

func (o *File) framesAddress() ir.Address {
	if section, ok := o.Section(".eh_frame"); ok {
		return section.Addr
	}
	for _, segment := range o.Segments {
		if header := o.SegmentData(segment); segment.Type == elf.PT_GNU_EH_FRAME && len(header) > 4 {
			r := record{cursor{data: header[4:]}, segment.Addr + segment.FileSize, o.PointerSize()}
			return r.pointer(uint64(header[1]))
		}
	}
	return 0
}

func (r *record) commonEntry() frameEncodings {
	encodings := frameEncodings{start: encodedWhole, data: omitted}
	r.skip(1) // the version
	augmentation := r.text()
	for range 3 { // two alignments, and the register of the return address
		r.uleb()
	}
	for _, letter := range augmentation {
		switch letter {
		case 'z':
			r.uleb()
		case 'P':
			r.pointer(r.fixed(1))
		case 'L':
			encodings.data = r.fixed(1)
		case 'R':
			encodings.start = r.fixed(1)
		}
	}
	return encodings
}

func (r *record) functionEntry(encodings frameEncodings) (start, data ir.Address) {
	start = r.pointer(encodings.start)
	if encodings.data != omitted {
		r.pointer(encodings.start) // the length
		r.uleb()
		data = r.pointer(encodings.data)
	}
	return start, data
}
