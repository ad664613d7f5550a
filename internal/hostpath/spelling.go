package hostpath

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// Slashed spells a path from any host with forward slashes.
func Slashed(path string) string { return strings.ReplaceAll(path, `\`, "/") }

var drive = regexp.MustCompile(`^[A-Za-z]:[/\\]`)

// HasDrive reports whether a path from any host starts at the top of a drive, as C:\src does.
func HasDrive(path string) bool { return len(path) > 2 && path[1] == ':' && drive.MatchString(path) }

// Shared reads a path or a glob from a file that may have been written on Windows. A backslash parts
// folders, unless the path leads somewhere as it is.
func Shared(path string) string {
	if runtime.GOOS != "windows" && strings.Contains(path, `\`) && Exists(Expand(path)[0]) {
		return path
	}
	return Slashed(path)
}

// Expand replaces each glob with the files that it matches, which Windows' shells leave to a program.
// What names a file, or matches none, stays as it is.
func Expand(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		matches := []string{pattern}
		if _, err := os.Lstat(pattern); err != nil {
			if found, _ := filepath.Glob(inEitherCase(pattern)); len(found) > 0 {
				matches = found
			}
		}
		paths = append(paths, matches...)
	}
	return paths
}

var (
	wildElement   = regexp.MustCompile(`[^/\\]*[*?][^/\\]*`)
	classOrLetter = regexp.MustCompile(`\[[^]]*]|\pL`)
)

// inEitherCase makes a glob ignore case on Windows, as its file names do.
func inEitherCase(pattern string) string {
	if runtime.GOOS != "windows" {
		return pattern
	}
	return wildElement.ReplaceAllStringFunc(pattern, func(element string) string {
		return classOrLetter.ReplaceAllStringFunc(element, func(match string) string {
			if match[0] == '[' {
				return match
			}
			return "[" + strings.ToLower(match) + strings.ToUpper(match) + "]"
		})
	})
}
