package linux

import (
	"cmp"
	"encoding/binary"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/machine/files"
)

// paths serves the calls that open, make, list and remove names.
type paths struct {
	fs          *files.FS
	meter       *meter
	user        *userMemory
	tasks       *tasks
	descriptors *descriptors
	proc        *procFS
}

// What the "at" calls take for a directory, and their flags.
const (
	atWorkDir = 0xffffff9c // -100

	atNoFollow  = 0x100
	atRemoveDir = 0x200
	atFollow    = 0x400
	atEmptyPath = 0x1000
)

// pathAt reads a path, and finds the directory that it starts from.
func (p *paths) pathAt(directory uint32, address ir.Address) (files.Node, string, result) {
	path, failed := p.user.getPath(address)
	if failed != 0 || directory == atWorkDir || strings.HasPrefix(path, "/") {
		return p.tasks.process.workDir, path, failed
	}
	file, failed := p.descriptors.file(directory)
	if failed == 0 && file.node == (files.Node{}) && path != "" {
		failed = enotdir
	}
	return file.node, path, failed
}

// findAt returns the node at a path. It is zero for an empty path on a descriptor such as a pipe's.
func (p *paths) findAt(directory uint32, address ir.Address, flags uint32) (files.Node, result) {
	dir, path, failed := p.pathAt(directory, address)
	if failed != 0 || path == "" && flags&atEmptyPath != 0 {
		return dir, failed
	}
	node, errno := p.fs.Find(dir, path, flags&atNoFollow == 0)
	if file, behind := p.proc.fileBehind(node); behind && file.node != (files.Node{}) && flags&atNoFollow == 0 {
		node = file.node
	}
	return node, failure(errno)
}

// onPath runs an operation of the file system on a path.
func (p *paths) onPath(directory uint32, address ir.Address, operation func(dir files.Node, path string) files.Errno) result {
	dir, path, failed := p.pathAt(directory, address)
	if failed != 0 {
		return failed
	}
	return failure(operation(dir, path))
}

func openFlags(flags uint32) files.Flags {
	translated := [...]files.Flags{files.Read, files.Write, files.Read | files.Write, files.Read | files.Write}[flags&openAccess]
	if flags&openPathOnly != 0 {
		translated, flags = 0, flags&(openDirectory|openNoFollow)
	}
	for _, flag := range []struct {
		bit     uint32
		meaning files.Flags
	}{
		{openCreate, files.Create}, {openExclusive, files.Exclusive}, {openTruncate, files.Truncate},
		{openDirectory, files.OnlyDirectory}, {openNoFollow, files.NoFollow},
	} {
		if flags&flag.bit != 0 {
			translated |= flag.meaning
		}
	}
	return translated
}

func (p *paths) creat(a arguments) result {
	return p.openAt(arguments{atWorkDir, a[0], openCreate | openWriteOnly | openTruncate, a[1]})
}

func (p *paths) openAt(a arguments) result {
	flags, perm, closeOnExec := a.int(2), a.int(3)&^p.tasks.process.umask, a.int(2)&openCloseOnExec != 0
	if p.tasks.thread.call.retried {
		return p.descriptors.awaitFIFO()
	}
	dir, path, failed := p.pathAt(a.int(0), a[1])
	if failed == 0 {
		_, failed = p.descriptors.free(0)
	}
	if failed != 0 {
		return failed
	}
	file := openFile{flags: flags &^ (openCreate | openExclusive | openNoTerminal | openTruncate | openCloseOnExec)}
	if flags&openTemporary != 0 {
		if _, errno := p.fs.Find(dir, path+"/", true); errno != 0 || !file.writable() {
			return cmp.Or(failure(errno), einval)
		}
		file.node = p.fs.OpenUnnamed(perm)
		return p.descriptors.installAnywhere(file, closeOnExec)
	}
	node, errno := p.fs.Open(dir, path, openFlags(flags), perm)
	if errno != 0 {
		return failure(errno)
	}
	file.node = node
	switch kind := p.fs.Stat(node).Kind; {
	case flags&openPathOnly != 0:
		file.kind = filePath
	case kind == files.Directory:
		file.kind = fileDirectory
	case kind == files.FIFO:
		return p.descriptors.openFIFO(file, closeOnExec)
	case kind == files.Device:
		if file.kind = devices[node.Generated()].kind; file.kind == fileRegular { // a terminal, of which there is none
			p.fs.Close(node)
			return enxio
		}
	case kind == files.Link:
		p.fs.Close(node)
		return p.reopen(node, file, closeOnExec)
	}
	return p.descriptors.installAnywhere(file, closeOnExec)
}

// reopen opens a link in /proc/PID/fd whose file has no path.
func (p *paths) reopen(link files.Node, file openFile, closeOnExec bool) result {
	old, _ := p.proc.fileBehind(link)
	if old.kind != fileRegular {
		return p.descriptors.duplicate(old.id, 0, closeOnExec)
	}
	file.node = old.node
	p.fs.Hold(file.node)
	return p.descriptors.installAnywhere(file, closeOnExec)
}

func (p *paths) memfdCreate(a arguments) result {
	const closeOnExec, sealable, longestName = 1, 2, 250
	_, failed := p.user.getString(a[0], longestName, einval)
	switch {
	case a.int(1)&^(closeOnExec|sealable) != 0:
		return einval
	case failed != 0:
		return failed
	}
	return p.descriptors.installAnywhere(openFile{flags: openReadWrite, node: p.fs.OpenUnnamed(0o777)}, a.int(1)&closeOnExec != 0)
}

func (p *paths) makeAt(directory uint32, address ir.Address, kind files.Kind, perm uint32, target string) result {
	return p.onPath(directory, address, func(dir files.Node, path string) files.Errno { return p.fs.Make(dir, path, kind, perm, target) })
}

func (p *paths) mkdirAt(a arguments) result {
	return p.makeAt(a.int(0), a[1], files.Directory, a.int(2)&0o1777&^p.tasks.process.umask, "")
}

func (p *paths) mknodAt(a arguments) result {
	switch a.int(2) & modeType {
	case 0, modeRegular:
		return p.makeAt(a.int(0), a[1], files.Regular, a.int(2)&^p.tasks.process.umask, "")
	case modeFIFO:
		return p.makeAt(a.int(0), a[1], files.FIFO, a.int(2)&^p.tasks.process.umask, "")
	}
	return eperm
}

func (p *paths) symlink(a arguments) result { return p.symlinkAt(arguments{a[0], atWorkDir, a[1]}) }

func (p *paths) symlinkAt(a arguments) result {
	target, failed := p.user.getPath(a[0])
	if failed != 0 {
		return failed
	}
	return p.makeAt(a.int(1), a[2], files.Link, 0o777, target)
}

func (p *paths) linkAt(a arguments) result {
	flags := a.int(4)
	if flags&^(atFollow|atEmptyPath) != 0 {
		return einval
	}
	if flags&atFollow == 0 {
		flags |= atNoFollow
	}
	node, failed := p.findAt(a.int(0), a[1], flags)
	if failed != 0 || node == (files.Node{}) {
		return cmp.Or(failed, enoent)
	}
	return p.onPath(a.int(2), a[3], func(dir files.Node, path string) files.Errno { return p.fs.HardLink(node, dir, path) })
}

func (p *paths) unlinkAt(a arguments) result {
	if a.int(2)&^atRemoveDir != 0 {
		return einval
	}
	return p.onPath(a.int(0), a[1], func(dir files.Node, path string) files.Errno { return p.fs.Remove(dir, path, a.int(2) != 0) })
}

func (p *paths) renameAt(a arguments) result {
	const noReplace = 1
	oldDir, oldPath, failed := p.pathAt(a.int(0), a[1])
	switch {
	case a.int(4)&^noReplace != 0:
		return einval
	case failed != 0:
		return failed
	}
	return p.onPath(a.int(2), a[3], func(dir files.Node, path string) files.Errno {
		return p.fs.Rename(oldDir, oldPath, dir, path, a.int(4) == 0)
	})
}

func (p *paths) readlinkAt(a arguments) result {
	if int32(a[3]) <= 0 {
		return einval
	}
	node, failed := p.findAt(a.int(0), a[1], atNoFollow)
	if failed != 0 {
		return failed
	}
	target, errno := p.fs.ReadLink(node)
	if errno != 0 {
		return failure(errno)
	}
	target = target[:min(len(target), int(a.int(3)))]
	return orValue(p.user.put(a[2], []byte(target)), len(target))
}

func (p *paths) chdir(a arguments) result { return p.enterDirectory(p.findAt(atWorkDir, a[0], 0)) }

func (p *paths) fchdir(file openFile, _ arguments) result { return p.enterDirectory(file.node, 0) }

func (p *paths) enterDirectory(node files.Node, failed result) result {
	switch info := p.fs.Stat(node); {
	case failed != 0:
		return failed
	case info.Kind != files.Directory:
		return enotdir
	case info.Perm&files.MayExecute == 0:
		return eacces
	}
	p.fs.Hold(node)
	p.fs.Close(p.tasks.process.workDir)
	p.tasks.process.workDir = node
	return 0
}

func (p *paths) getcwd(a arguments) result {
	switch path, exists := p.fs.Path(p.tasks.process.workDir); {
	case !exists:
		return enoent
	case long(len(path)) >= a[1]:
		return erange
	default:
		return orValue(p.user.put(a[0], []byte(path+"\x00")), len(path)+1)
	}
}

func (p *paths) setUmask(a arguments) result {
	old := p.tasks.process.umask
	p.tasks.process.umask = a.int(0) & 0o777
	return result(old)
}

func (p *paths) getdents64(a arguments) result {
	return p.readDirectory(a, func(entry files.Entry, next uint32) []byte {
		size := (19 + len(entry.Name) + 1 + 7) &^ 7
		record := binary.LittleEndian.AppendUint16(appendWords(nil, entry.Node.Number(), 0, next, 0), uint16(size))
		record = append(append(record, byte(modeOf(entry.Kind)>>12)), entry.Name...)
		return append(record, make([]byte, size-len(record))...)
	})
}

func (p *paths) getdents(a arguments) result {
	return p.readDirectory(a, func(entry files.Entry, next uint32) []byte {
		size := (10 + len(entry.Name) + 2 + 3) &^ 3
		record := append(binary.LittleEndian.AppendUint16(appendWords(nil, entry.Node.Number(), next), uint16(size)), entry.Name...)
		return append(append(record, make([]byte, size-1-len(record))...), byte(modeOf(entry.Kind)>>12))
	})
}

// readDirectory lists a directory as it was at the first read, so that entries can go meanwhile.
func (p *paths) readDirectory(a arguments, encode func(entry files.Entry, next uint32) []byte) result {
	file, failed := p.descriptors.file(a.int(0))
	switch {
	case failed != 0 || file.kind == filePath:
		return ebadf
	case file.kind != fileDirectory:
		return enotdir
	case file.listing == nil:
		parent, errno := p.fs.Find(file.node, "..", false)
		if errno != 0 {
			return failure(errno)
		}
		dots := []files.Entry{{Name: ".", Node: file.node, Kind: files.Directory}, {Name: "..", Node: parent, Kind: files.Directory}}
		file.listing = new(append(dots, p.fs.List(file.node)...))
	}
	var records []byte
	for ; file.offset < int64(len(*file.listing)); file.offset++ {
		record := encode((*file.listing)[file.offset], uint32(file.offset+1))
		if p.meter.spend(callEffort); uint32(len(records)+len(record)) > a.int(2) {
			if len(records) == 0 {
				return einval
			}
			break
		}
		records = append(records, record...)
	}
	if failed = p.user.put(a[1], records); failed == 0 {
		p.descriptors.save(file)
	}
	return orValue(failed, len(records))
}
