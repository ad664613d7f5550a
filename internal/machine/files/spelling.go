package files

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"goldrun/internal/hostpath"
)

// On Windows the guest's root is that of the current drive, and another drive is a folder such as /D:.

// guestForm spells a host path as the guest does.
func guestForm(path string) string {
	volume := filepath.VolumeName(path)
	if volume == "" {
		return filepath.ToSlash(path)
	}
	rest := filepath.ToSlash(path[len(volume):])
	if here, _ := os.Getwd(); strings.EqualFold(filepath.VolumeName(here), filepath.FromSlash(volume)) {
		return rest
	}
	return "/" + filepath.ToSlash(strings.ToUpper(volume)) + rest
}

// isWindowsPath reports whether a guest is using a path as it was typed on this host, in an argument.
func isWindowsPath(name string) bool {
	return runtime.GOOS == "windows" && (strings.Contains(name, `\`) || hostpath.HasDrive(name))
}

// drive returns the top of the drive that a name in this folder stands for, or nil.
func (n *hostNode) drive(name string) *hostNode {
	top := name + `\`
	if runtime.GOOS != "windows" || n.inode.name != "" || len(top) != len(`C:\`) || !hostpath.HasDrive(top) {
		return nil
	}
	info, err := os.Stat(top)
	if err != nil {
		return nil
	}
	return n.host.describe(n.inode.self, strings.Clone(name), top, info)
}
