// Package files is the guest's file system: the host's files, read-only, under whatever the guest
// writes, which stays in memory.
//
// Of the host only regular files, folders and links show, and of those only names, contents and
// whether they can be run. Links are followed here, never by the host. All that a guest has changed
// is one small value, State, which is copied to take a snapshot.
package files

import (
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"goldrun/internal/isa/guests"
	"goldrun/internal/program"
)

// Beyond these a file is read from the host each time, so that no guest can fill the host's memory.
const (
	maxCachedFile   = 64 << 20
	maxCachedBytes  = 512 << 20
	maxCachedMisses = 1 << 16
)

// Host reads each host file once, so that all runs of a campaign see the same bytes. Goroutines
// can share it.
type Host struct {
	mutex   sync.Mutex
	images  map[string]*program.Object // by the name that was given
	objects map[string]*program.Object
	mounts  map[mountKey]*hostNode
	// read has the paths of FilesRead as its keys.
	read sync.Map

	cachedBytes, cachedMisses atomic.Int64
}

type mountKey struct {
	dir             Node
	name, hostPaths string
	object          *program.Object
}

// NewHost returns a view that has read nothing yet.
func NewHost() *Host {
	return &Host{objects: map[string]*program.Object{}, images: map[string]*program.Object{}, mounts: map[mountKey]*hostNode{}}
}

// Object opens an ELF file. All paths to one file give the same Object.
func (h *Host) Object(path string) (*program.Object, error) {
	key := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		key, _ = filepath.Abs(resolved)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if object := h.objects[key]; object != nil {
		return object, nil
	}
	object, err := program.Open(path)
	if err == nil {
		h.objects[key] = object
	}
	return object, err
}

// Image is program.OpenImage. An ELF file is as Object gives it, and a flash image is opened once for each name.
func (h *Host) Image(name string, elfPaths []string, cpu string) (*program.Object, error) {
	if object, err := h.Object(name); err == nil {
		return object, nil
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if object := h.images[name]; object != nil {
		return object, nil
	}
	object, err := program.OpenImage(name, elfPaths, guests.ForCPU(cpu))
	if err == nil {
		h.images[name] = object
	}
	return object, err
}

// FilesRead returns the paths of the host files whose contents a guest has used, in no order.
func (h *Host) FilesRead() (paths []string) {
	for path := range h.read.Range {
		paths = append(paths, path.(string))
	}
	return paths
}

// mount returns the one node for a key, so that machines with the same Host have equal Nodes.
func (h *Host) mount(key mountKey, create func() *hostNode) *hostNode {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.mounts[key] == nil {
		h.mounts[key] = create()
	}
	return h.mounts[key]
}

// hostNode is a host file at one place in the guest's tree, or several host folders laid over each other.
type hostNode struct {
	host  *Host
	inode inode // as it is until the guest changes it
	paths []string
	// libraries is a toolchain's sysroot, in the root and /usr: its lib lies behind the guest's.
	libraries string
	// workDir is where the guest starts. Nothing in a sysroot may bar the way there.
	workDir string

	mutex    sync.Mutex
	children map[string]*hostNode
	names    []string
	data     []byte
	object   *program.Object
	parsed   bool
}

// hostBit marks the ids that are hashes of a place, rather than counted.
const hostBit = 1 << 63

func placeID(parent uint64, name string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return (parent*0x9e3779b97f4a7c15+hash.Sum64())*0xbf58476d1ce4e5b9>>1 | hostBit
}

func (h *Host) newNode(parent Node, name string, kind Kind) *hostNode {
	n := &hostNode{host: h}
	n.inode = inode{attributes: attributes{
		self: Node{id: placeID(parent.id, name), host: n}, parent: parent, name: name,
		kind: kind, perm: 0o755, links: 1, modified: hostTime, accessed: hostTime,
	}}
	return n
}

// describe makes a node of what the host has at a path, or nil if the guest may not see that.
func (h *Host) describe(parent Node, name, path string, info fs.FileInfo) *hostNode {
	var n *hostNode
	switch mode := info.Mode(); {
	case mode&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		if err != nil {
			return nil
		}
		n = h.newNode(parent, name, Link)
		n.inode.target, n.inode.perm = guestForm(target), 0o777
		n.inode.size = int64(len(n.inode.target))
	case mode.IsDir() && !belongsToKernel(path):
		n = h.newNode(parent, name, Directory)
	case mode.IsRegular() && !belongsToKernel(path):
		n = h.newNode(parent, name, Regular)
		n.inode.size, n.inode.inherited = info.Size(), info.Size()
		if mode&0o111 == 0 && hostHasExecuteBits {
			n.inode.perm = 0o644
		}
	default:
		return nil
	}
	n.paths = []string{path}
	return n
}

// child returns what a folder holds under a name, or nil.
func (n *hostNode) child(name string) *hostNode {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	child, known := n.children[name]
	if known {
		return child
	}
	if child = n.findChild(name); child != nil || n.host.cachedMisses.Add(1) < maxCachedMisses {
		if n.children == nil {
			n.children = map[string]*hostNode{}
		}
		n.children[strings.Clone(name)] = child
	}
	return child
}

func (n *hostNode) findChild(name string) (child *hostNode) {
	if !filepath.IsLocal(name) || filepath.Base(name) != name {
		return n.drive(name) // on Windows, it may also be a device's name or a path in disguise
	}
	paths := n.candidates(name)
	for i, path := range paths {
		const slash = string(filepath.Separator)
		mustMerge := i < len(paths)-1 && strings.HasPrefix(n.workDir+slash, paths[len(paths)-1]+slash)
		if child == nil {
			if info, err := os.Lstat(path); err == nil && (info.IsDir() || !mustMerge) {
				child = n.host.describe(n.inode.self, strings.Clone(name), path, info)
			}
		} else if info, err := os.Stat(path); err == nil && info.IsDir() && child.inode.kind == Directory && !belongsToKernel(path) {
			child.paths = append(child.paths, path)
		}
	}
	if child == nil {
		return nil
	}
	if child.workDir = n.workDir; name == "usr" && n.inode.name == "" {
		child.libraries = n.libraries
	}
	return child
}

// candidates returns the host paths that may supply a name, the foremost first.
func (n *hostNode) candidates(name string) (paths []string) {
	for _, dir := range n.paths {
		paths = append(paths, filepath.Join(dir, name))
	}
	last := len(paths) - 1
	switch isRoot := n.inode.name == ""; {
	case isRoot && (name == "dev" || name == "proc" || name == "sys"):
		return nil
	case n.libraries != "" && name == "lib":
		return slices.Insert(paths, last, filepath.Join(n.libraries, "lib"), filepath.Join(n.libraries, "usr", "lib"))
	case last >= 0 && (name == "ld.so.cache" || name == "ld.so.preload") && guestForm(paths[last]) == "/etc/"+name:
		return paths[:last] // the host's loader settings would make runs differ from host to host
	}
	return paths
}

// list returns the names that the host's folders hold, of which child may yet hide some.
func (n *hostNode) list() []string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.names == nil {
		n.names = []string{}
		for _, dir := range n.paths {
			entries, _ := os.ReadDir(dir) // a folder that cannot be read looks empty
			for _, entry := range entries {
				n.names = append(n.names, entry.Name())
			}
		}
	}
	return n.names
}

// readAt fills into. If the file has shrunk since it was first seen, the rest stays as it is.
func (n *hostNode) readAt(into []byte, offset int64) Errno {
	n.mutex.Lock()
	if size := n.inode.size; n.data == nil && size <= maxCachedFile && n.host.cachedBytes.Load()+size <= maxCachedBytes {
		if data := make([]byte, size); n.readUncached(data, 0) == 0 {
			n.data = data
			n.host.cachedBytes.Add(size)
		}
	}
	data := n.data
	n.mutex.Unlock()
	if data == nil {
		return n.readUncached(into, offset)
	}
	copy(into, data[offset:])
	return 0
}

func (n *hostNode) readUncached(into []byte, offset int64) Errno {
	file, err := os.OpenFile(n.paths[0], os.O_RDONLY|openWithoutWaiting, 0)
	if err != nil {
		return EACCES
	}
	defer file.Close()
	n.host.read.Store(n.paths[0], nil)
	if _, err := file.ReadAt(into, offset); err != nil && err != io.EOF {
		return EIO
	}
	return 0
}

// asObject returns the file as a program or library, or nil.
func (n *hostNode) asObject() *program.Object {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if !n.parsed {
		n.parsed = true
		if magic := make([]byte, 4); n.readUncached(magic, 0) == 0 && string(magic) == "\x7fELF" {
			n.object, _ = n.host.Object(n.paths[0])
		}
	}
	return n.object
}
