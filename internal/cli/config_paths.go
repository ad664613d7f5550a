package cli

import (
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/hostpath"
	"goldrun/internal/option"
)

const backslashAdvice = `between double quotes a backslash starts an escape, so write a path as 'build\tests.elf' or "build/tests.elf"`

// sharedPaths reads the values of a key that names files, so that one goldrun.toml serves every host.
func sharedPaths(values []string, traits option.Traits) ([]string, error) {
	if traits&(option.Path|option.PathPair|option.PathGlob) == 0 {
		return values, nil
	}
	// No one means these, and "build\tests.elf" has one.
	isEscaped := func(value string) bool { return strings.ContainsAny(value, "\b\t\n\f\r\x1b") }
	if index := slices.IndexFunc(values, isEscaped); index >= 0 {
		return nil, fmt.Errorf("%q has a control character; %s", values[index], backslashAdvice)
	}
	option.Option{Field: &values, Traits: traits}.MovePaths(hostpath.Shared)
	return values, nil
}
