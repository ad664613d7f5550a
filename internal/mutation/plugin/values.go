package plugin

import (
	"errors"
	"fmt"
	"math"

	"goldrun/internal/ir"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// call is a script's call of one of our functions.
type call struct {
	name   string
	args   starlark.Tuple
	kwargs []starlark.Tuple
	thread *starlark.Thread
}

func (c call) unpack(pairs ...any) error {
	return starlark.UnpackArgs(c.name, c.args, c.kwargs, pairs...)
}

// origin returns the line that makes the call.
func (c call) origin() syntax.Position { return c.thread.CallFrame(1).Pos }

func builtin(name string, body func(call) (starlark.Value, error)) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		result, err := body(call{name, args, kwargs, thread})
		if result == nil {
			result = starlark.None
		}
		return result, err
	})
}

// word is a number from a script, cut to 64 bits as a C cast would. What takes it may cut it further.
type word uint64

func (w *word) Unpack(value starlark.Value) error {
	switch value := value.(type) {
	case starlark.Bool:
		if *w = 0; value {
			*w = 1
		}
	case starlark.Int:
		low, _ := value.And(starlark.MakeUint64(math.MaxUint64)).Uint64()
		*w = word(low)
	default:
		return fmt.Errorf("got %s, want int", value.Type())
	}
	return nil
}

func numberValue(value ir.Address) starlark.Value { return starlark.MakeUint64(uint64(value)) }

// opaque is the part of starlark.Value that our types have in common.
type opaque struct{}

func (opaque) Freeze()              {}
func (opaque) Truth() starlark.Bool { return true }
func (opaque) Hash() (uint32, error) {
	return 0, errors.New("unhashable; use its address or name as the key")
}
