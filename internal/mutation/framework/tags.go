package framework

import (
	"bytes"
	"slices"

	"goldrun/internal/objfile"
	"goldrun/internal/pattern"
	"goldrun/internal/program"
)

// holdsNoTests matches the shared libraries of the toolchain and of the frameworks.
var holdsNoTests = pattern.AnyOf(`^(ld-|lib(c|m|dl|rt|pthread|atomic|gcc_s|stdc\+\+|c\+\+(abi)?|Catch2\w*)\.so)`)

// hasNoTags reports whether a program has none of the tags that allow a test to fail. They are string literals.
func (d *dialect) hasNoTags(object *program.Object) bool {
	if d.tags == nil || slices.ContainsFunc(object.Needed, func(name string) bool { return !holdsNoTests.Regexp().MatchString(name) }) {
		return false
	}
	return !slices.ContainsFunc(object.Segments, func(segment objfile.Segment) bool { return d.hasTagIn(object.SegmentData(segment)) })
}

func (d *dialect) hasTagIn(data []byte) bool {
	return slices.ContainsFunc(d.tags, func(tag string) bool { return bytes.Contains(data, []byte(tag)) })
}

// isFinal reports whether a line tells of a failure that the framework cannot excuse.
func (t *transcript) isFinal(said statement) bool {
	return said.meaning == testFails || said.needsTag && t.untagged && len(t.excused) == 0
}
