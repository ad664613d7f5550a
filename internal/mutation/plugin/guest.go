package plugin

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"go.starlark.net/starlark"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
)

// maxTransfer is the most bytes that one call reads from the guest.
const maxTransfer = 1 << 20

// guest is the m that handlers get: the running machine.
type guest struct {
	opaque
	*wrapper
	// mayJump is set between instructions. jump is then where the CPU goes instead, as for BX.
	mayJump bool
	jump    *ir.Address
}

var flagNames = map[string]ir.Flags{"n": ir.FlagN, "z": ir.FlagZ, "c": ir.FlagC, "v": ir.FlagV}

var guestAttributes = attributes[*guest]{
	"where": func(g *guest) starlark.Value { return starlark.String(machine.Describe(g.Mappings(), g.cpu().PC())) },
	"function": func(g *guest) starlark.Value {
		if object, address, ok := machine.Locate(g.Mappings(), g.cpu().PC()); ok && object.FunctionAt(address) != nil {
			return starlark.String(object.FunctionAt(address).Name)
		}
		return starlark.String("")
	},
	"instructions": func(g *guest) starlark.Value {
		g.clockReads++
		g.session.store.changed = true // time is never the same again
		return starlark.MakeUint64(g.Engine().Count())
	},
	"read":        method("read", (*guest).read),
	"write":       method("write", (*guest).write),
	"read_bytes":  method("read_bytes", (*guest).readBytes),
	"read_string": method("read_string", (*guest).readString),
	"leave":       method("leave", (*guest).leave),
	"output":      method("output", (*guest).output),
	"interrupt":   method("interrupt", (*guest).interrupt),
	"exit":        method("exit", (*guest).exit),
	"fail":        method("fail", (*guest).condemn),
}

func (g *guest) Type() string   { return "machine" }
func (g *guest) String() string { return "<machine>" }
func (g *guest) cpu() isa.CPU   { return g.Engine().CPU }

func (g *guest) AttrNames() []string {
	names := append(guestAttributes.names(), "n", "z", "c", "v")
	for slot := range g.cpu().General.All() {
		if name := g.cpu().NameOf(slot, g.cpu().Word); name != "" {
			names = append(names, name)
		}
	}
	return append(names, "pc")
}

// registerNamed finds a register that is no wider than a pointer, other than the PC.
func (g *guest) registerNamed(name string) (isa.Register, bool) {
	register, found := g.cpu().Find(name)
	return register, found && register.Type <= g.cpu().Word
}

func (g *guest) Attr(name string) (starlark.Value, error) {
	if attribute := guestAttributes[name]; attribute != nil {
		return attribute(g), nil
	}
	switch r, isRegister := g.registerNamed(name); {
	case isRegister:
		return starlark.MakeUint64(g.cpu().Get(r.Slot, r.Type)), nil
	case name == "pc":
		return numberValue(g.cpu().PC()), nil
	case flagNames[name] != 0:
		return starlark.Bool(g.cpu().Flags()&flagNames[name] != 0), nil
	}
	return nil, nil
}

func (g *guest) SetField(name string, value starlark.Value) error {
	var bits word
	if err := bits.Unpack(value); err != nil {
		return fmt.Errorf("m.%s: %w", name, err)
	}
	switch r, isRegister := g.registerNamed(name); {
	case isRegister && g.cpu().General.Has(r.Slot): // writing a lower half clears the upper
		g.cpu().SetRegister(r.Slot, r.Type.Wrap(uint64(bits)))
	case isRegister:
		g.cpu().Set(r.Slot, r.Type, uint64(bits))
	case name == "pc":
		return g.jumpTo(ir.Address(g.cpu().Word.Wrap(uint64(bits))) | g.cpu().Location().Address&1)
	case flagNames[name] != 0:
		g.cpu().SetFlags(flagNames[name], ir.AllFlags*ir.Flags(ir.Truth(bits != 0)))
	default:
		return starlark.NoSuchAttrError("m." + name + " is no register or flag")
	}
	return nil
}

func (g *guest) jumpTo(address ir.Address) error {
	if !g.mayJump {
		return errors.New("an instruction is under way, so the CPU cannot be sent elsewhere; use on_reach for that")
	}
	g.jump = &address
	return nil
}

// leave returns from the function that is being entered.
func (g *guest) leave(c call) (starlark.Value, error) {
	result := word(g.cpu().Result())
	if err := cmp.Or(c.unpack("value?", &result), g.jumpTo(g.cpu().ReturnAddress())); err != nil {
		return nil, err
	}
	g.cpu().SetResult(uint64(result))
	return nil, nil
}

// access reads or writes memory as a debugger does: past permissions, watches and peripherals.
func (g *guest) access(c call, where *place, data []byte, write bool) error {
	address, _, ok := g.locate(where)
	if !ok {
		return fmt.Errorf("%s: %s has no symbol %q", c.name, g.program.Name, where.name)
	}
	transfer := g.Engine().Memory.Inspect
	if write {
		transfer = g.Engine().Memory.Poke
	}
	if fault := transfer(address, data); fault != nil {
		return fmt.Errorf("%s: %#x is not mapped", c.name, fault.Address)
	}
	return nil
}

func checkSize(c call, size int) error {
	if size != 1 && size != 2 && size != 4 && size != 8 {
		return fmt.Errorf("%s: size must be 1, 2, 4 or 8", c.name)
	}
	return nil
}

func (g *guest) read(c call) (starlark.Value, error) {
	var where place
	var data [8]byte
	size := 4
	if err := cmp.Or(c.unpack("where", &where, "size?", &size), checkSize(c, size)); err != nil {
		return nil, err
	}
	err := g.access(c, &where, data[:size], false)
	return starlark.MakeUint64(binary.LittleEndian.Uint64(data[:])), err
}

func (g *guest) write(c call) (starlark.Value, error) {
	var where place
	var value starlark.Value
	size := 4
	if err := cmp.Or(c.unpack("where", &where, "value", &value, "size?", &size), checkSize(c, size)); err != nil {
		return nil, err
	}
	data, isText := bytesOf(value)
	if integer, ok := value.(starlark.Int); ok {
		bits, _ := integer.And(starlark.MakeUint64(math.MaxUint64)).Uint64()
		data = binary.LittleEndian.AppendUint64(nil, bits)[:size]
	} else if !isText {
		return nil, fmt.Errorf("write: got %s, want int, string or bytes", value.Type())
	}
	return nil, g.access(c, &where, data, true)
}

func bytesOf(value starlark.Value) ([]byte, bool) {
	switch value := value.(type) {
	case starlark.String:
		return []byte(value), true
	case starlark.Bytes:
		return []byte(value), true
	}
	return nil, false
}

func (g *guest) readBytes(c call) (starlark.Value, error) {
	var where place
	var size uint32
	if err := c.unpack("where", &where, "size", &size); err != nil {
		return nil, err
	}
	if size > maxTransfer {
		return nil, fmt.Errorf("read_bytes: %d bytes is more than the limit of %d", size, maxTransfer)
	}
	data := make([]byte, size)
	err := g.access(c, &where, data, false)
	return starlark.Bytes(data), err
}

func (g *guest) readString(c call) (starlark.Value, error) {
	var where place
	if err := c.unpack("where", &where); err != nil {
		return nil, err
	}
	var text []byte
	for next := []byte{0}; len(text) < maxTransfer; where.offset++ {
		if err := g.access(c, &where, next, false); err != nil {
			return nil, err
		}
		if next[0] == 0 {
			break
		}
		text = append(text, next[0])
	}
	return starlark.String(text), nil
}

// output adds to the guest's standard output.
func (g *guest) output(c call) (starlark.Value, error) {
	var value starlark.Value
	if err := c.unpack("data", &value); err != nil {
		return nil, err
	}
	data, isText := bytesOf(value)
	if !isText {
		var character word
		if character.Unpack(value) != nil {
			return nil, fmt.Errorf("output: got %s, want string, bytes or a byte's value", value.Type())
		}
		data = []byte{byte(character)}
	}
	g.session.store.changed = true // a loop that prints is not idle
	if g.end == nil && g.sink != nil && len(data) > 0 && !g.sink(machine.Output{Data: data}) {
		g.interrupted = true
		g.Engine().BreakSoon(&g.attention)
	}
	return nil, nil
}

func (g *guest) interrupt(c call) (starlark.Value, error) {
	var line int
	if err := c.unpack("line", &line); err != nil {
		return nil, err
	}
	if g.firmware == nil || !g.firmware.Interrupt(line) {
		return nil, fmt.Errorf("interrupt: the CPU of %s has no interrupt line %d", g.program.Name, line)
	}
	return nil, nil
}

func (g *guest) exit(c call) (starlark.Value, error) {
	var status word
	err := c.unpack("status?", &status)
	if err == nil {
		g.stop(machine.Stop{Kind: machine.Exited, Status: uint32(status)})
	}
	return nil, err
}

// condemn is m.fail.
func (g *guest) condemn(c call) (starlark.Value, error) {
	var reason string
	err := c.unpack("reason", &reason)
	if err == nil {
		g.stop(machine.Stop{Kind: machine.Failed, Message: errorAt(c.origin(), "%s", reason).Error()})
	}
	return nil, err
}
