package gdb

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"goldrun/internal/engine"
	"goldrun/internal/isa"
)

type register isa.DebugRegister

// registerFile is a CPU's registers, by GDB's numbers.
type registerFile struct {
	architecture string
	list         []register
}

func registersOf(e *engine.Engine) registerFile {
	view := e.Model().DebugView(e.CPU.State)
	file := registerFile{architecture: view.Architecture}
	for _, r := range view.Registers {
		file.list = append(file.list, register(r))
	}
	return file
}

// describe returns the target description.
func (f registerFile) describe(linux bool) string {
	var text strings.Builder
	system := "none"
	if linux {
		system = "GNU/Linux"
	}
	fmt.Fprintf(&text, `<?xml version="1.0"?><target version="1.0"><architecture>%s</architecture><osabi>%s</osabi>`, f.architecture, system)
	for number, r := range f.list {
		if number == 0 || f.list[number-1].Feature != r.Feature {
			fmt.Fprintf(&text, `<feature name="%s">`, r.Feature)
		}
		fmt.Fprintf(&text, `<reg name="%s" bitsize="%d" type="%s"/>`, r.Name, 8*r.Size, r.Kind)
		if number == len(f.list)-1 || f.list[number+1].Feature != r.Feature {
			text.WriteString("</feature>")
		}
	}
	return text.String() + "</target>"
}

func (r *register) digits() string {
	value := binary.LittleEndian.AppendUint64(nil, r.Get())
	if r.GetUpper != nil {
		value = binary.LittleEndian.AppendUint64(value, r.GetUpper())
	}
	return hex.EncodeToString(value[:r.Size])
}

func (r *register) setDigits(digits string) bool {
	var value [16]byte
	if len(digits) != 2*r.Size {
		return false
	}
	if _, err := hex.Decode(value[:], []byte(digits)); err != nil {
		return false
	}
	r.Set(binary.LittleEndian.Uint64(value[:]))
	if r.SetUpper != nil {
		r.SetUpper(binary.LittleEndian.Uint64(value[8:]))
	}
	return true
}

func (f registerFile) numbered(text string) *register {
	if number, err := strconv.ParseUint(text, 16, 16); err == nil && int(number) < len(f.list) {
		return &f.list[number]
	}
	return nil
}

func (f registerFile) read(number string) string {
	if r := f.numbered(number); r != nil {
		return r.digits()
	}
	return refused
}

// write takes "NUMBER=VALUE".
func (f registerFile) write(request string) bool {
	number, digits, _ := strings.Cut(request, "=")
	r := f.numbered(number)
	return r != nil && r.setDigits(digits)
}

func (f registerFile) readAll() string {
	var all strings.Builder
	for i := range f.list {
		all.WriteString(f.list[i].digits())
	}
	return all.String()
}

func (f registerFile) writeAll(digits string) bool {
	for i := range f.list {
		length := 2 * f.list[i].Size
		if len(digits) < length || !f.list[i].setDigits(digits[:length]) {
			return false
		}
		digits = digits[length:]
	}
	return true
}
