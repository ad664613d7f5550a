// Package pattern has regular expressions for tables in package variables. They cost nothing until they are
// used, so that no command pays at its start for the tables of all the others.
package pattern

import (
	"regexp"
	"strings"
	"sync"
)

// A Pattern matches what any of some regular expressions does. A nil one matches nothing.
type Pattern struct {
	alternatives []string
	each         func() []*regexp.Regexp
	joined       func() *regexp.Regexp
}

// AnyOf returns a pattern. The flags of one alternative do not apply to the next. A bad one panics when it is first used.
func AnyOf(alternatives ...string) *Pattern {
	p := &Pattern{alternatives: alternatives}
	p.each, p.joined = sync.OnceValue(p.compileEach), sync.OnceValue(p.compileJoined)
	made = append(made, p)
	return p
}

// made has all patterns. They are made while packages are initialised, which is on one goroutine.
var made []*Pattern

// CompileAll lets a test find a bad pattern that nothing else would use.
func CompileAll() {
	for _, p := range made {
		p.each()
	}
}

func (p *Pattern) compileEach() (compiled []*regexp.Regexp) {
	for _, text := range p.alternatives {
		compiled = append(compiled, regexp.MustCompile(text))
	}
	return compiled
}

func (p *Pattern) compileJoined() *regexp.Regexp {
	if len(p.alternatives) == 1 {
		return p.each()[0]
	}
	return regexp.MustCompile("(?:" + strings.Join(p.alternatives, ")|(?:") + ")")
}

// MatchString tries the alternatives one by one. Joined, they would lose the anchors and prefixes by which regexp gives up early.
func (p *Pattern) MatchString(text string) bool {
	if p == nil {
		return false
	}
	for _, alternative := range p.each() {
		if alternative.MatchString(text) {
			return true
		}
	}
	return false
}

// Regexp returns the alternatives as one expression.
func (p *Pattern) Regexp() *regexp.Regexp { return p.joined() }
