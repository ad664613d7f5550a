package report

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"goldrun/internal/hostpath"
)

// PathRule moves source files from the folder where a program was built to where they are now.
type PathRule struct{ Old, New string }

// ParsePathRules reads rules that are spelled OLD=NEW, and adds those that the host needs.
func ParsePathRules(texts []string) (rules []PathRule, err error) {
	for _, text := range texts {
		old, replacement, found := strings.Cut(text, "=")
		if !found || old == "" {
			return nil, fmt.Errorf("%q is not OLD=NEW; for source that was in /build/firmware and is now here, write /build/firmware=./", text)
		}
		if replacement, err = filepath.Abs(replacement); err != nil {
			return nil, err
		}
		rules = append(rules, PathRule{Old: slashed(old), New: filepath.ToSlash(replacement)})
	}
	here, _ := os.Getwd()
	return append(rules, rulesForVolume(filepath.ToSlash(filepath.VolumeName(here)))...), nil
}

// rulesForVolume leads to the current drive of Windows from its names in WSL, Cygwin and MSYS2, or to
// the current network share from its cleaned path.
func rulesForVolume(volume string) (rules []PathRule) {
	if letter, isDrive := strings.CutSuffix(strings.ToLower(volume), ":"); isDrive {
		for _, mounts := range []string{"/mnt/", "/cygdrive/", "/"} {
			rules = append(rules, PathRule{mounts + letter, strings.ToUpper(volume) + "/"})
		}
	} else if volume != "" {
		rules = append(rules, PathRule{path.Clean(volume), volume})
	}
	return rules
}

// slashed cleans a path that may come from another operating system.
func slashed(name string) string { return path.Clean(hostpath.Slashed(name)) }

// Remap applies the first rule whose folder holds the file.
func Remap(file string, rules []PathRule) string {
	for _, rule := range rules {
		if rest, under := rule.below(slashed(file)); under && file != "" {
			return filepath.ToSlash(filepath.Join(rule.New, rest))
		}
	}
	return file
}

// below returns the part of a file's path that follows the rule's old folder.
func (r PathRule) below(file string) (rest string, under bool) {
	if r.Old == "." {
		return file, !path.IsAbs(file) && !hostpath.HasDrive(file)
	}
	file, folder := file+"/", strings.TrimSuffix(r.Old, "/")+"/"
	if hostpath.HasDrive(file) && len(file) >= len(folder) {
		return file[len(folder):], strings.EqualFold(file[:len(folder)], folder)
	}
	return strings.CutPrefix(file, folder)
}
