package native

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"
)

// Code is memory for generated code. Write is the only way to change it.
type Code struct {
	// Address is where it runs.
	Address uintptr
	mapping
}

// mapping is memory that a system has given for code, with what that system demands of a writer.
// A demand that it does not make is nil.
type mapping struct {
	// writable and executable are the same memory, at two addresses or at one.
	writable, executable []byte
	// commit must come before the first use of a range.
	commit func(offset, size int)
	// allowWrites(true) must come before a write, and allowWrites(false) after it.
	allowWrites func(bool)
	// flush must come between a write and the running of what was written.
	flush   func(address uintptr, size int)
	release func() error
}

// A mapper is one way of asking a system for memory for code.
type mapper func(size int) (mapping, error)

// workingMapper is the first of this host's ways that passes a trial.
var workingMapper = sync.OnceValues(func() (mapper, error) {
	if err := checkCPU(); err != nil {
		return nil, err
	}
	return firstWorking(mappers)
})

func firstWorking(candidates []mapper) (_ mapper, err error) {
	for _, candidate := range candidates {
		if err = try(candidate); err == nil {
			return candidate, nil
		}
	}
	return nil, err
}

// try runs code, changes it and runs it again. Some emulators of the host miss a change that is made
// at another address.
func try(candidate mapper) (err error) {
	code, err := newCode(candidate, 64<<10)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, code.Close()) }()
	for _, value := range []byte{1, 2} {
		code.Write(0, returning(value))
		if enter(code.Address, 0, 0) != uint32(value) {
			return errors.New("this system goes on running code that has been replaced")
		}
	}
	return nil
}

// NewCode returns memory for code, or the reason why this host runs none.
func NewCode(size int) (*Code, error) {
	chosen, err := workingMapper()
	if err != nil {
		return nil, err
	}
	return newCode(chosen, size)
}

func newCode(from mapper, size int) (*Code, error) {
	m, err := from(size)
	if err != nil {
		return nil, fmt.Errorf("this system gives no executable memory: %w", err)
	}
	return &Code{addressOf(m.executable), m}, nil
}

// Size returns the number of bytes.
func (c *Code) Size() int { return len(c.writable) }

// Write puts code at an offset, ready to run.
func (c *Code) Write(offset int32, code []byte) {
	if len(code) == 0 {
		return
	}
	target := c.writable[offset:][:len(code)]
	if c.commit != nil {
		c.commit(int(offset), len(code))
	}
	if c.allowWrites != nil {
		c.allowWrites(true)
	}
	copy(target, code)
	if c.allowWrites != nil {
		c.allowWrites(false)
	}
	if c.flush != nil {
		c.flush(c.Address+uintptr(offset), len(code))
	}
}

// Read copies out code that has been written.
func (c *Code) Read(offset int32, into []byte) { copy(into, c.writable[offset:]) }

// Enter calls the routine at one offset in the code, and hands it the address of another. Go can
// pre-empt a goroutine on the way into this function, and nowhere in generated code.
//
//go:noinline
func (c *Code) Enter(routine, target int32, arena *Arena) uint32 {
	return enter(c.Address+uintptr(routine), c.Address+uintptr(target), addressOf(arena.Window))
}

// Close gives the memory back.
func (c *Code) Close() error {
	release := c.release
	*c = Code{}
	if release == nil {
		return nil
	}
	return release()
}

func addressOf(memory []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(memory))) }
