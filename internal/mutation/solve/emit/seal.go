package emit

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
)

// The first line of a file has a checksum of the whole, so that one which a person has edited is never replaced.
const unsealed = "Written by goldrun solve (00000000)."

var seal = regexp.MustCompile(`Written by goldrun solve \([0-9a-f]{8}\)\.`)

func sealed(text string) string {
	return strings.Replace(text, unsealed, strings.Replace(unsealed, "00000000", fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(text))), 1), 1)
}

// IsUntouched reports whether a file is just as this package wrote it.
func IsUntouched(text []byte) bool {
	found := seal.Find(text)
	return found != nil && sealed(strings.Replace(string(text), string(found), unsealed, 1)) == string(text)
}
