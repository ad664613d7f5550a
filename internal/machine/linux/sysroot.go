package linux

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"goldrun/internal/machine"
)

// findLibraries returns the sysroot of a cross toolchain that has the program's dynamic loader, or "".
// A static program gets one too, for the programs that it starts.
func (g *guest) findLibraries(config *machine.Config) string {
	loader := cmp.Or(config.Program.Interpreter, g.loader(config.Program))
	if _, err := os.Stat(loader); err == nil && config.Sysroot == "" {
		return "" // the host has the target's libraries, and a loader must go with its own
	}
	for _, root := range g.toolchainSysroots(config.Program.Interpreter != "") {
		if _, err := os.Lstat(filepath.Join(root, "lib", path.Base(loader))); err == nil {
			return root
		}
	}
	return ""
}

// toolchainSysroots lists the folders where cross toolchains keep libraries. Searching the PATH takes
// as long as a small program's whole run, so it is optional.
func (g *guest) toolchainSysroots(searchPath bool) (roots []string) {
	if prefix, err := filepath.Abs(os.Getenv("QEMU_LD_PREFIX")); err == nil && os.Getenv("QEMU_LD_PREFIX") != "" {
		roots = append(roots, prefix)
	}
	if searchPath {
		for _, toolchain := range toolchainsOnPath() {
			if strings.HasPrefix(filepath.Base(toolchain), g.compilerPrefix) {
				roots = append(roots, filepath.Join(toolchain, "libc"), filepath.Join(toolchain, "sysroot"), filepath.Join(toolchain, "sys-root"), toolchain)
			}
		}
	}
	for _, triple := range g.triples {
		roots = append(roots, "/usr/"+triple)
	}
	return roots
}

// toolchainsOnPath returns the folder of each cross compiler for Linux, which is named after its triple.
var toolchainsOnPath = sync.OnceValue(func() (folders []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			triple, isCompiler := strings.CutSuffix(strings.TrimSuffix(entry.Name(), ".exe"), "-gcc")
			if !isCompiler || !strings.Contains(triple, "-linux-") || !filepath.IsAbs(dir) {
				continue
			}
			if compiler, err := filepath.EvalSymlinks(filepath.Join(dir, entry.Name())); err == nil {
				folders = append(folders, filepath.Join(compiler, "..", "..", triple))
			}
		}
	}
	return folders
})
