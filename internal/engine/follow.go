package engine

import (
	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/interp"
)

// Follower is told of all that a run does. The run then goes step by step, and is slow.
type Follower interface {
	// Stepped comes after each step. The program holds the values of the operations that it carried out.
	Stepped(*interp.Program, *backend.Exit)
	// Left comes as Run returns, and Entered as it begins. In between, the machine has its turn.
	Left(Exit)
	Entered()
	// MayRepeat is asked before laps of a length are counted without being run.
	MayRepeat(length uint64) bool
}

// Follow sets the one follower, or nil for none.
func (e *Engine) Follow(follower Follower) { e.follower = follower }

// IsIncidental reports whether a part of an instruction is the code of a hook that is Incidental.
func (e *Engine) IsIncidental(part uint32) bool {
	for _, hook := range e.hooks {
		if hook.Order == part {
			return hook.Incidental
		}
	}
	return false
}
