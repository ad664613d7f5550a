package suite

import "goldrun/internal/program"

// Objects returns the programs, and the libraries that the golden runs load, each with its debug file and sources.
func (s *Suite) Objects(choice Choice) (programs, libraries []*program.Object, err error) {
	libraries, err = s.gatherObjects(choice)
	return s.programs, libraries, err
}
