package files

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

const (
	// MaxPath is the size of the longest path, with its final NUL.
	MaxPath = 4096

	maxName      = 255
	maxLinkDepth = 40
	nameCost     = 1024 // what a name takes of Options.MaxBytes
	stepEffort   = 512
)

// The owner's permissions.
const (
	MayRead    = 0o400
	MayWrite   = 0o200
	MayExecute = 0o100
)

// place is where a path leads. node is zero if the last name alone is missing.
type place struct {
	dir, node Node
	name      string
	slash     bool // one follows the name
	last      bool // the name is the path's last, in a directory that can be searched
}

func (p place) special() bool { return p.name == "" || p.name == "." || p.name == ".." }

// walk follows a path from a directory. A link at its end is followed only if asked.
func (f *FS) walk(dir Node, name string, follow bool) (place, Errno) {
	switch {
	case name == "":
		return place{}, ENOENT
	case len(name) >= MaxPath:
		return place{}, ENAMETOOLONG
	case isWindowsPath(name):
		name = cmp.Or(guestForm(name), "/")
	}
	for links := 0; ; {
		if name[0] == '/' {
			dir = f.root
		}
		part, rest, slash := strings.Cut(strings.TrimLeft(name, "/"), "/")
		rest = strings.TrimLeft(rest, "/")
		node, errno := f.child(dir, part)
		at := place{dir, node, part, slash, rest == "" && errno == 0}
		switch {
		case errno != 0, rest == "" && (node == Node{} || !follow):
			return at, errno
		case node == Node{}:
			return at, ENOENT
		}
		switch in := f.inode(node); {
		case in.kind == Link && (node.generated == "" || !f.generate(node.generated).Opaque):
			if links++; links > maxLinkDepth {
				return at, ELOOP
			}
			if name = in.target; slash {
				name += "/" + rest
			}
		case slash && in.kind != Directory:
			return at, ENOTDIR
		case rest == "":
			return at, 0
		default:
			dir, name = node, rest
		}
	}
}

func (f *FS) child(dir Node, name string) (Node, Errno) {
	f.effort += stepEffort
	in := f.inode(dir)
	switch {
	case in.kind != Directory:
		return Node{}, ENOTDIR
	case name == "":
		return dir, 0
	case in.perm&MayExecute == 0:
		return Node{}, EACCES
	case len(name) > maxName:
		return Node{}, ENAMETOOLONG
	case name == ".":
		return dir, 0
	case in.links == 0:
		return Node{}, ENOENT
	case name == ".." && dir.generated != "":
		return f.Find(f.root, path.Dir(dir.generated), true)
	case name == "..":
		return in.parent, 0
	}
	return f.entry(in, name), 0
}

func (f *FS) entry(dir *inode, name string) Node {
	if node, found := dir.entries.Get(name); found {
		return node
	}
	if host := dir.self.host; host != nil {
		if child := host.child(name); child != nil {
			return child.inode.self
		}
	}
	if dir.self.generated != "" {
		if _, found := f.options.Generate(dir.self.generated + "/" + name); found {
			return generatedNode(dir.self.generated + "/" + name)
		}
	}
	return Node{}
}

func (f *FS) setEntry(dir Node, name string, node Node) {
	if edited := f.edit(dir); node == (Node{}) && (dir.host == nil || dir.host.child(name) == nil) {
		edited.entries.Delete(name)
	} else {
		edited.entries.Set(name, node)
	}
}

// Find returns the node at a path, which starts at dir unless it is absolute.
func (f *FS) Find(dir Node, path string, follow bool) (Node, Errno) {
	at, errno := f.walk(dir, path, follow || strings.HasSuffix(path, "/"))
	if errno == 0 && at.node == (Node{}) {
		errno = ENOENT
	}
	return at.node, errno
}

// Flags say how to open a file.
type Flags uint8

// The flags of Open, as in POSIX.
const (
	Read Flags = 1 << iota
	Write
	Create
	Exclusive
	Truncate
	NoFollow
	OnlyDirectory
)

// Open finds or makes a file, checks that it can be used so, and holds it until Close.
func (f *FS) Open(dir Node, path string, flags Flags, perm uint32) (Node, Errno) {
	exclusive := flags&(Create|Exclusive) == Create|Exclusive
	slash := strings.HasSuffix(path, "/")
	at, errno := f.walk(dir, path, flags&NoFollow == 0 && !exclusive && !slash || slash && flags&Create == 0)
	switch {
	case at.slash && flags&Create != 0 && at.last:
		errno = EISDIR
	case errno != 0:
	case at.node != Node{} && exclusive:
		errno = EEXIST
	case at.node != Node{}:
		errno = f.prepare(at.node, flags)
	case flags&Create == 0:
		errno = ENOENT
	default:
		if errno = f.checkNewName(at); errno == 0 {
			at.node = f.add(at, attributes{kind: Regular, perm: perm, written: true})
		}
	}
	if errno != 0 {
		return Node{}, errno
	}
	f.Hold(at.node)
	return at.node, 0
}

func (f *FS) prepare(n Node, flags Flags) Errno {
	switch in := f.inode(n); {
	case flags&OnlyDirectory != 0 && in.kind != Directory:
		return ENOTDIR
	case in.kind == Link && flags&NoFollow != 0 && flags&(Read|Write) != 0:
		return ELOOP
	case in.kind == Directory && flags&(Write|Create|Truncate) != 0:
		return EISDIR
	case flags&Read != 0 && in.perm&MayRead == 0, flags&(Write|Truncate) != 0 && in.perm&MayWrite == 0:
		return EACCES
	case flags&Truncate != 0 && in.kind == Regular:
		return f.Truncate(n, 0)
	}
	return 0
}

// OpenUnnamed makes an empty file that no path leads to, and holds it until Close.
func (f *FS) OpenUnnamed(perm uint32) Node {
	n := f.add(place{}, attributes{kind: Regular, perm: perm, written: true})
	f.Hold(n)
	return n
}

func (f *FS) checkNewName(at place) Errno {
	switch {
	case at.node != Node{}:
		return EEXIST
	case f.inode(at.dir).perm&MayWrite == 0:
		return EACCES
	case !f.hasSpace(nameCost):
		return ENOSPC
	}
	return 0
}

func (f *FS) add(at place, a attributes) Node {
	f.State.lastID++
	a.self, a.perm, a.modified, a.accessed = Node{id: f.State.lastID}, a.perm&0o7777, guestTime, guestTime
	f.State.inodes.Set(a.self.id, &inode{attributes: a})
	if at.dir != (Node{}) {
		f.addName(at, a.self)
	}
	return a.self
}

func (f *FS) addName(at place, n Node) {
	name := strings.Clone(at.name)
	f.setEntry(at.dir, name, n)
	f.State.bytes += nameCost
	in := f.edit(n)
	if in.links++; in.links == 1 {
		in.parent, in.name = at.dir, name
	}
}

func (f *FS) removeName(at place) {
	f.setEntry(at.dir, strings.Clone(at.name), Node{})
	f.State.bytes = max(0, f.State.bytes-nameCost)
	in := f.edit(at.node)
	if in.links--; in.links == 0 || in.parent != at.dir || in.name != at.name {
		return
	}
	for _, dir := range f.State.inodes.All() {
		f.effort += stepEffort
		for name, node := range dir.entries.All() {
			if node == at.node {
				in.parent, in.name = dir.self, name
				return
			}
		}
	}
}

// Make makes a directory, a FIFO, an empty file, or a link to target.
func (f *FS) Make(dir Node, path string, kind Kind, perm uint32, target string) Errno {
	at, errno := f.walk(dir, path, false)
	switch {
	case kind == Link && target == "":
		return ENOENT
	case errno != 0:
		return errno
	case at.slash && kind != Directory && at.node == Node{}:
		return ENOENT
	}
	if errno = f.checkNewName(at); errno == 0 {
		f.add(at, attributes{kind: kind, perm: perm, target: target, size: int64(len(target)), written: kind == Regular})
	}
	return errno
}

// HardLink gives a file another name.
func (f *FS) HardLink(n Node, dir Node, path string) Errno {
	at, errno := f.walk(dir, path, false)
	if errno == 0 {
		errno = f.checkNewName(at)
	}
	switch {
	case errno != 0:
		return errno
	case at.slash:
		return ENOENT
	case n.generated != "":
		return EXDEV
	case f.inode(n).kind == Directory:
		return EPERM
	}
	f.addName(at, n)
	return 0
}

// Remove takes away the name of an empty directory, or of anything else.
func (f *FS) Remove(dir Node, path string, directory bool) Errno {
	at, errno := f.walk(dir, path, false)
	switch {
	case errno != 0:
		return errno
	case at.special() && !directory:
		return EISDIR
	case at.special():
		return map[string]Errno{"": EBUSY, ".": EINVAL, "..": ENOTEMPTY}[at.name]
	}
	if errno = f.checkRemoval(at, directory); errno == 0 {
		f.removeName(at)
		f.collect(at.node)
	}
	return errno
}

func (f *FS) checkRemoval(at place, directory bool) Errno {
	switch isDirectory := f.inode(at.node).kind == Directory; {
	case at.node == Node{}:
		return ENOENT
	case f.inode(at.dir).perm&MayWrite == 0, at.node.generated != "":
		return EACCES
	case isDirectory && !directory:
		return EISDIR
	case !isDirectory && (directory || at.slash):
		return ENOTDIR
	case isDirectory && len(f.List(at.node)) > 0:
		return ENOTEMPTY
	}
	return 0
}

// Rename moves a name. What is at the new one goes, if replace allows that.
func (f *FS) Rename(oldDir Node, oldPath string, newDir Node, newPath string, replace bool) Errno {
	from, errno := f.walk(oldDir, oldPath, false)
	if errno != 0 {
		return errno
	}
	to, errno := f.walk(newDir, newPath, false)
	isDirectory := f.inode(from.node).kind == Directory
	switch {
	case errno != 0:
		return errno
	case from.special() || to.special():
		return EBUSY
	case from.node == Node{}:
		return ENOENT
	case to.node != Node{} && !replace:
		return EEXIST
	case !isDirectory && (from.slash || to.slash):
		return ENOTDIR
	case f.encloses(from.node, to.dir):
		return EINVAL
	case f.encloses(to.node, from.dir):
		return ENOTEMPTY
	case from.node == to.node:
		return 0
	case from.node.generated != "", f.inode(from.dir).perm&f.inode(to.dir).perm&MayWrite == 0:
		return EACCES
	}
	if to.node != (Node{}) {
		if errno := f.checkRemoval(to, isDirectory); errno != 0 {
			return errno
		}
		f.removeName(to)
		f.collect(to.node)
	}
	f.removeName(from)
	f.addName(to, from.node)
	return 0
}

// encloses reports whether a directory is, or lies below, a node.
func (f *FS) encloses(n, dir Node) bool {
	for ; dir != f.root && dir != (Node{}); dir = f.inode(dir).parent {
		if f.effort += stepEffort; dir == n {
			return true
		}
	}
	return false
}

// Entry is a name in a directory.
type Entry struct {
	Name string
	Node Node
	Kind Kind
}

// List returns a directory's entries by name, without "." and "..".
func (f *FS) List(dir Node) []Entry {
	in := f.inode(dir)
	var names []string
	switch {
	case dir.generated != "":
		names = append(names, f.generate(dir.generated).Names...)
	case dir.host != nil:
		names = append(names, dir.host.list()...)
	}
	for name := range in.entries.All() {
		names = append(names, name)
	}
	slices.Sort(names)
	var entries []Entry
	for _, name := range slices.Compact(names) {
		f.effort += 2 * stepEffort
		if node := f.entry(in, name); node != (Node{}) {
			entries = append(entries, Entry{name, node, f.inode(node).kind})
		}
	}
	return entries
}

// ReadLink returns a link's target.
func (f *FS) ReadLink(n Node) (string, Errno) {
	if in := f.inode(n); in.kind == Link {
		return in.target, 0
	}
	return "", EINVAL
}

// Path returns a node's absolute path, if it still has one that is not too long.
func (f *FS) Path(n Node) (string, bool) {
	if n.generated != "" {
		return n.generated, true
	}
	var names []string
	for length := 0; n != f.root; {
		f.effort += stepEffort / 4
		in := f.inode(n)
		if length += 1 + len(in.name); in.links == 0 || length >= MaxPath {
			return "", false
		}
		names, n = append(names, in.name), in.parent
	}
	slices.Reverse(names)
	return "/" + strings.Join(names, "/"), true
}
