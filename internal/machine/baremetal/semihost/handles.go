package semihost

import (
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/files"
)

// maxHandles is well above the 20 files that newlib can have open.
const maxHandles = 48

// handle is an open file. Its number is its index plus one.
type handle struct {
	kind     handleKind
	mode     uint8
	node     files.Node
	position ir.Address
}

type handleKind uint8

const (
	closed handleKind = iota
	console
	featureList
	regular
)

// A mode counts through fopen's: r, rb, r+, r+b, then the same with w and with a.
const (
	modeUpdate = 2
	modeWrite  = 4
	modeAppend = 8
	modes      = 12
)

// features announces an exit with a status, and a separate standard error.
const features = "SHFB\x03"

func (f *handle) readable() bool { return f.mode < modeWrite || f.mode&modeUpdate != 0 }
func (f *handle) writable() bool { return f.mode >= modeWrite || f.mode&modeUpdate != 0 }

func (h *Host) path(address, length ir.Address) (string, files.Errno) {
	if length >= files.MaxPath {
		return "", files.ENAMETOOLONG
	}
	name, errno := h.read(address, length)
	return string(name), errno
}

func (h *Host) open(address, length ir.Address, mode uint32) (uint32, files.Errno) {
	name, errno := h.path(address, length)
	if errno != 0 {
		return 0, errno
	}
	if mode >= modes {
		return 0, files.EINVAL
	}
	index := 0
	for h.handles[index].kind != closed {
		if index++; index == maxHandles {
			return 0, errTooManyFiles
		}
	}
	file := handle{mode: uint8(mode)}
	switch name {
	case ":tt":
		file.kind = console
	case ":semihosting-features":
		if file.kind = featureList; file.writable() {
			return 0, files.EACCES
		}
	default:
		flags := [...]files.Flags{files.Read, files.Write | files.Create | files.Truncate, files.Write | files.Create}[mode/modeWrite]
		if mode&modeUpdate != 0 {
			flags |= files.Read | files.Write
		}
		if file.node, errno = h.fs.Open(h.fs.WorkDir(), name, flags, 0o644); errno != 0 {
			return 0, errno
		}
		file.kind = regular
	}
	h.handles[index] = file
	return uint32(index + 1), 0
}

func (h *Host) changeName(operation uint32, args [4]ir.Address) files.Errno {
	old, errno := h.path(args[0], args[1])
	if errno != 0 {
		return errno
	}
	if operation == sysRemove {
		return h.fs.Remove(h.fs.WorkDir(), old, false)
	}
	name, errno := h.path(args[2], args[3])
	if errno != 0 {
		return errno
	}
	return h.fs.Rename(h.fs.WorkDir(), old, h.fs.WorkDir(), name, true)
}

func (h *Host) callOnHandle(operation uint32, args [4]ir.Address) (uint32, files.Errno) {
	file := &handle{}
	if index := args[0] - 1; index < maxHandles {
		file = &h.handles[index]
	}
	if operation == sysRead || operation == sysWrite {
		// These two return how much they have left undone, even after an error.
		transfer := h.readFile
		if operation == sysWrite {
			transfer = h.writeFile
		}
		done, errno := transfer(file, args[1], args[2])
		h.finish(0, errno)
		return uint32(args[2] - done), 0
	}
	switch {
	case file.kind == closed:
		return 0, errBadHandle
	case operation == sysClose:
		if file.kind == regular {
			h.fs.Close(file.node)
		}
		*file = handle{}
	case operation == sysIsTTY && file.kind == console:
		return 1, 0
	case operation == sysFlen:
		return uint32(h.length(file)), 0
	case operation == sysSeek && file.kind == console:
		return 0, errNotSeekable
	case operation == sysSeek:
		file.position = args[1]
	}
	return 0, 0
}

func (h *Host) length(file *handle) ir.Address {
	switch file.kind {
	case featureList:
		return ir.Address(len(features))
	case regular:
		return ir.Address(h.fs.Stat(file.node).Size)
	}
	return 0
}

func (h *Host) readFile(file *handle, address, size ir.Address) (ir.Address, files.Errno) {
	if file.kind == closed || !file.readable() {
		return 0, errBadHandle
	}
	if !h.permits(address, size, memory.Write) {
		return 0, errBadAddress
	}
	data, count := make([]byte, size), 0
	var errno files.Errno
	switch file.kind {
	case console:
		count = copy(data, h.Config.Input()[h.input:])
		h.input += count
	case featureList:
		count = copy(data, features[min(file.position, h.length(file)):])
	default:
		count, errno = h.fs.ReadAt(file.node, data, int64(file.position))
	}
	if errno != 0 {
		return 0, errno
	}
	file.position += ir.Address(count)
	return ir.Address(count), h.write(address, data[:count])
}

func (h *Host) writeFile(file *handle, address, size ir.Address) (ir.Address, files.Errno) {
	if file.kind == closed || !file.writable() {
		return 0, errBadHandle
	}
	data, errno := h.read(address, size)
	if errno != 0 || size == 0 {
		return 0, errno
	}
	output := machine.Output{Data: data, Address: address}
	if file.kind == console {
		if file.mode >= modeAppend {
			output.Stream = machine.Stderr
		}
		h.Emit(output)
		return size, 0
	}
	if file.mode >= modeAppend {
		file.position = h.length(file)
	}
	if errno := h.fs.WriteAt(file.node, data, int64(file.position)); errno != 0 {
		return 0, errno
	}
	if name, ok := h.fs.OutputName(file.node); ok {
		output.Stream, output.File, output.Offset = machine.File, name, int64(file.position)
		h.Emit(output)
	}
	file.position += size
	return size, 0
}
