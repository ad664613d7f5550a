package baremetal

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/number"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// findStop returns the addresses that a value of --stop-at names: a symbol, an address or FILE:LINE.
func (u *unwinder) findStop(name string) (addresses []ir.Address, err error) {
	for _, symbol := range u.object.SymbolsNamed(name) {
		addresses = append(addresses, symbol.Addr&^1)
	}
	if address, err := number.Address(name); err == nil {
		addresses = append(addresses, ir.Address(address&^1))
	}
	if addresses != nil {
		return addresses, nil
	}
	colon := strings.LastIndexByte(name, ':')
	line, err := strconv.Atoi(name[colon+1:])
	if colon < 0 || err != nil {
		return nil, fmt.Errorf("--stop-at %q: %s has no such symbol; name a function that was not inlined, a FILE:LINE or an address", name, u.object.Path)
	}
	if addresses = u.stopsOnLine(name[:colon], line); addresses == nil {
		return nil, fmt.Errorf("--stop-at %q: %s has no call, jump or return on that line; name a line with one, in a program built with -g", name, u.object.Path)
	}
	return addresses, nil
}

func (u *unwinder) stopsOnLine(file string, line int) (addresses []ir.Address) {
	isFile := func(name string) bool { return strings.HasSuffix("/"+name, path.Clean("/"+file)) }
	for _, function := range u.object.Functions() {
		if slices.ContainsFunc(function.Stretches(), func(s objfile.Stretch) bool { return isFile(s.File) }) {
			addresses = append(addresses, u.routineAt(function.Start).stops(func(at source.Position) bool { return at.Line == line && isFile(at.File) })...)
		}
	}
	return addresses
}

// stops returns the endless loop that the function ends with, if that starts on a line, and otherwise the
// line's calls and jumps. An optimiser may have moved its other instructions ahead of earlier lines.
func (r *routine) stops(isOnLine func(source.Position) bool) (addresses []ir.Address) {
	for _, in := range r.Instructions {
		if at, _ := r.Function.Object.Position(in.Addr); !isOnLine(at) {
			continue
		}
		loop := call{r, in.Addr}.loop()
		switch isHead := loop != nil && loop.Head == in.Addr; {
		case isHead && loop.Shown != in.Addr: // the line is only borrowed
		case isHead && loop.Last:
			return []ir.Address{in.Addr}
		case in.Role != program.RolePlain:
			addresses = append(addresses, in.Addr)
		}
	}
	return addresses
}

// nameOfLoop returns a value for --stop-at that names the head of a loop and nothing else.
func (u *unwinder) nameOfLoop(head ir.Address) string {
	at, known := u.object.Position(head)
	isOnLine := func(other source.Position) bool { return other.Line == at.Line && other.File == at.File }
	if r := u.routineAt(head); known && r != nil && len(u.object.Frames(head)) == 1 && slices.Equal(r.stops(isOnLine), []ir.Address{head}) {
		return fmt.Sprintf("%s:%d", path.Base(at.File), at.Line)
	}
	return fmt.Sprintf("%#x", head)
}
