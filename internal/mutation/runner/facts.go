package runner

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"goldrun/internal/hostpath"
	"goldrun/internal/journal"
	"goldrun/internal/mutation/spec"
	"goldrun/internal/objfile"
	"goldrun/internal/option"
)

// facts returns all that the verdicts depend on, once the golden runs have been made.
func (r *run) facts() journal.Facts {
	facts := factsOf(r.Options(), spec.New().Options())
	facts.Add(journal.VersionFact, r.Version)
	for i, test := range r.Tests {
		own := factsOf(test.Options(), r.Shared.Options())
		own.Add("the argument list", shellquote.Join(test.Args...))
		for name, value := range own {
			facts.Add(fmt.Sprintf("%s of test %d", name, i+1), value)
		}
	}
	for _, test := range r.tests {
		facts.Add("the program "+filepath.Base(test.Program.Path), journal.Digest(test.Program.Data))
		if test.device != nil && test.device.Text() != "" {
			facts.Add("what was learnt of the peripherals", journal.Digest([]byte(test.device.Text())))
		}
		facts.Add("the standard input", journal.Digest(test.config.Stdin))
		facts.Add("the tests' environment", journal.Digest([]byte(strings.Join(test.config.Env, "\x00"))))
	}
	read := map[string][]string{}
	for _, path := range r.tests[0].config.Host.FilesRead() {
		if !slices.ContainsFunc(r.tests, func(test *Test) bool { return hostpath.Same(test.Program.Path, path) }) {
			name := "the file " + filepath.Base(path)
			read[name] = append(read[name], journal.DigestFile(path))
		}
	}
	for name := range read {
		facts.Add(name, slices.Compact(slices.Sorted(slices.Values(read[name])))...)
	}
	var mutants []byte
	for _, target := range r.suite.Targets {
		mutants = append(append(mutants, target[0].ID...), target[0].Name...)
	}
	facts.Add("the set of mutants", journal.Digest(mutants))
	return facts
}

// factsOf returns the options that differ from base and can change a result. A file counts by its
// contents, not its name.
func factsOf(options, base option.List) journal.Facts {
	facts := journal.Facts{}
	for name, values := range options.Changes(base) {
		for _, value := range values {
			switch {
			case name == "source-map": // what is found through it shows in the set of mutants
				continue
			case name == "file": // what is read through it counts anyway
				value, _, _ = strings.Cut(value, "=")
			case name == "image":
				path, _, _ := objfile.SplitAddress(value)
				value = journal.DigestFile(path) + value[len(path):]
			case name == "stdin":
				value = journal.DigestFile(value)
			case options.Find(name).Traits&option.Path != 0:
				value = digestText(value)
			}
			if value != "" || options.Find(name).Traits&option.Path == 0 { // a folder or a pipe has no digest
				facts.Add("--"+name, value)
			}
		}
	}
	return facts
}

// digestText is journal.DigestFile for a file whose line ends a checkout may have changed.
func digestText(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(path)
	return journal.Digest(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
}
