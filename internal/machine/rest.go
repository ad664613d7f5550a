package machine

import "goldrun/internal/ir"

// Rest tells of firmware that has come to rest.
type Rest struct {
	// Reached is set for a run that has ended so, be it well or badly.
	Reached bool
	// Loop is the lowest address of the endless loop that it is in, and Name the value of --stop-at that names
	// that. Both are unset under an operating system, where it is chance which thread has the CPU.
	Loop ir.Address
	Name string
	// Since is a count after which it has only done the same again and again.
	Since uint64
	// Patience is set if the rest was taken to be final only because nothing happened for long. It is how
	// many ticks other runs of the same test need wait: see Machine.SetPatience.
	Patience uint64
}
