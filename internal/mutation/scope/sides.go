package scope

import "goldrun/internal/program"

// Side says whether a function is of the user's product or of its tests.
type Side uint8

// The sides. Libraries and frameworks are on neither.
const (
	Neither Side = iota
	Product
	Tests
)

// Sides returns the side of each function that is on one.
func Sides(programs, sharedLibraries []*program.Object, sysroot string) map[*program.Function]Side {
	c := &chooser{Options: Options{Sysroot: sysroot}, programs: programs, pieces: map[*program.Object][]*piece{}}
	c.objects = append(append(c.objects, programs...), sharedLibraries...)
	sides := map[*program.Function]Side{}
	for _, p := range c.piecesOf(c.userObjects()) {
		switch isInlined := len(p.Frames) > 1; {
		case isInlined && sides[p.function] != Neither:
		case p.owner == ownCode:
			sides[p.function] = Product
		case p.owner <= testFunction:
			sides[p.function] = Tests
		case !isInlined:
			sides[p.function] = Neither
		}
	}
	return sides
}

// IsSystemHeader reports whether a file belongs to the tool chain.
func IsSystemHeader(file string) bool { return firstMatch(fileRules, file) >= systemHeader }
