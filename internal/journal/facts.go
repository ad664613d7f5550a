package journal

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"goldrun/internal/terminal"
)

// Facts are all that a campaign's results depend on, each under a name that its user knows, such as
// "--seed" or "the program tests.elf". Files appear as digests, so they may lie anywhere.
type Facts map[string]string

// VersionFact is the name of the fact that every journal has.
const VersionFact = "the goldrun version"

const digestPrefix = "sha256:"

// Digest stands for contents in Facts.
func Digest(data []byte) string { return fmt.Sprintf("%s%x", digestPrefix, sha256.Sum256(data)) }

// DigestFile is Digest for a regular file that can be read. Anything else, such as a pipe, gives "".
func DigestFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%s%x", digestPrefix, hash.Sum(nil))
}

// Add notes a fact. Values under one name add up, in order.
func (f Facts) Add(name string, values ...string) {
	name = terminal.SpellBytes(name) // it must come back from JSON as it is
	for _, value := range values {
		if known, ok := f[name]; ok {
			value = known + ", " + value
		}
		f[name] = terminal.SpellBytes(value)
	}
}

// Difference says how other facts differ from these, or returns "". The two words say where or
// when each holds.
func (f Facts) Difference(other Facts, here, there string) string {
	const mostShown = 3
	all := Facts{}
	maps.Copy(all, f)
	maps.Copy(all, other)
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch ours, theirs := f[name], other[name]; {
		case ours == theirs:
		case ours != "" && theirs != "" && strings.Contains(ours+theirs, digestPrefix):
			changes = append(changes, name+" is not the same")
		default:
			changes = append(changes, fmt.Sprintf("%s is %s %s, and %s %s", name, showValue(ours), here, showValue(theirs), there))
		}
	}
	return strings.Join(terminal.Abridge(changes, mostShown), "; ")
}

func showValue(value string) string {
	if strings.Contains(value, digestPrefix) {
		return "used"
	}
	return cmp.Or(value, "not used")
}
