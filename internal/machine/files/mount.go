package files

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goldrun/internal/program"
)

// Options say what a guest sees at first.
type Options struct {
	// Host may be nil if no other machine is to share this one's states.
	Host *Host
	// Sysroot is a host folder that is laid over the host's root.
	Sysroot string
	// Libraries is a toolchain's sysroot. Its libraries lie between Sysroot's and the host's.
	Libraries string
	// Files makes host files and folders appear under other names: guest path to host path.
	Files map[string]string
	// Program appears at its own path, even if it was never on disk.
	Program *program.Object
	// MaxBytes bounds what the guest writes. Past it, there is no space left on the device.
	MaxBytes uint64
	// Generate describes the paths in GeneratedRoots and all below them, whenever they are used.
	Generate       func(path string) (Generated, bool)
	GeneratedRoots []string
}

// New returns a file system to which the guest has done nothing. Its errors are for the user.
func New(options Options) (*FS, error) {
	if options.Host == nil {
		options.Host = NewHost()
	}
	hostWork, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("the current folder: %w", err)
	}
	layers := []string{filepath.VolumeName(hostWork) + string(filepath.Separator)}
	if options.Sysroot != "" {
		if info, err := os.Stat(options.Sysroot); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("the sysroot %s is not a folder; give the one that holds the target's lib and usr", options.Sysroot)
		}
		layers = slices.Insert(layers, 0, absolute(options.Sysroot))
	}
	f := &FS{options: options}
	f.root = options.Host.mount(mountKey{hostPaths: fmt.Sprintf("%q", append(layers, options.Libraries, hostWork))}, func() *hostNode {
		root := options.Host.newNode(Node{}, "", Directory)
		root.paths, root.libraries, root.workDir, root.inode.parent = layers, options.Libraries, hostWork, root.inode.self
		return root
	}).inode.self

	f.State.lastID = 1
	if options.Generate != nil {
		for _, dir := range []string{"/tmp", "/dev/shm"} {
			f.makeAll(f.root, dir)
		}
	}
	for _, name := range options.GeneratedRoots {
		f.setEntry(f.makeAll(f.root, path.Dir(name)), path.Base(name), generatedNode(name))
	}
	if f.work = f.makeAll(f.root, guestForm(hostWork)); f.work == (Node{}) {
		f.work = f.root
	}
	workPath, _ := f.Path(f.work)
	f.workPrefix = strings.TrimSuffix(workPath, "/") + "/"
	for _, guestPath := range slices.Sorted(maps.Keys(options.Files)) {
		if err := f.mountFile(guestPath, absolute(options.Files[guestPath])); err != nil {
			return nil, err
		}
	}
	if options.Program != nil {
		f.mountProgram(options.Program)
	}
	f.State.bytes, f.State.wasFull, f.effort = 0, false, 0
	return f, nil
}

func absolute(name string) string {
	if filepath.IsAbs(name) {
		return filepath.FromSlash(name)
	}
	name, _ = filepath.Abs(name) // the current folder is known by now
	return name
}

// makeAll is mkdir -p. It returns the zero Node if a file is in the way.
func (f *FS) makeAll(dir Node, name string) Node {
	if path.IsAbs(name) {
		dir = f.root
	}
	for part := range strings.SplitSeq(name, "/") {
		at, errno := f.walk(dir, "./"+part, true)
		if errno == 0 && at.node == (Node{}) && at.dir.generated == "" {
			at.node = f.add(at, attributes{kind: Directory, perm: 0o755})
		}
		if dir = at.node; dir == (Node{}) || f.inode(dir).kind != Directory {
			return Node{}
		}
	}
	return dir
}

func (f *FS) mountFile(guestPath, hostPath string) error {
	info, err := os.Stat(hostPath)
	if err != nil {
		return fmt.Errorf("the file for the guest's %s: %w", guestPath, err)
	}
	dir, name := f.makeAll(f.work, path.Dir(path.Clean(guestPath))), path.Base(path.Clean(guestPath))
	if dir == (Node{}) || dir.generated != "" || name == "/" || name == "." || name == ".." {
		return fmt.Errorf("%s cannot appear as %s; choose a path in one of the guest's ordinary folders", hostPath, guestPath)
	}
	mounted := f.options.Host.mount(mountKey{dir: dir, name: name, hostPaths: hostPath}, func() *hostNode {
		return f.options.Host.describe(dir, name, hostPath, info)
	})
	if mounted == nil {
		return fmt.Errorf("%s is not an ordinary file or folder; save its contents to a file first", hostPath)
	}
	f.setEntry(dir, name, mounted.inode.self)
	return nil
}

func (f *FS) mountProgram(object *program.Object) {
	name := guestForm(object.Path)
	f.makeAll(f.work, path.Dir(name))
	at, errno := f.walk(f.work, name, true)
	if errno != 0 || at.dir.generated != "" || at.node != (Node{}) && f.inode(at.node).kind != Regular {
		at = place{dir: f.root, name: "program"}
	}
	f.program = f.options.Host.mount(mountKey{dir: at.dir, name: at.name, object: object}, func() *hostNode {
		n := f.options.Host.newNode(at.dir, at.name, Regular)
		n.data, n.object, n.parsed = object.Data, object, true
		n.inode.size, n.inode.inherited = int64(len(n.data)), int64(len(n.data))
		return n
	}).inode.self
	f.setEntry(at.dir, at.name, f.program)
}
