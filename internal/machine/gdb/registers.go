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
		if r.Kind == isa.DebugVector && (number == 0 || f.list[number-1].Kind != r.Kind) {
			text.WriteString(vectorType())
		}
		fmt.Fprintf(&text, `<reg name="%s" bitsize="%d" type="%s"/>`, r.Name, 8*r.Size, r.Kind)
		if number == len(f.list)-1 || f.list[number+1].Feature != r.Feature {
			text.WriteString("</feature>")
		}
	}
	return text.String() + "</target>"
}

// vectorType defines isa.DebugVector with the field names that GDB's users know, as in $v0.d.f[1].
func vectorType() string {
	var types, sizes strings.Builder
	for _, lane := range []struct {
		name, float string
		bits        int
	}{{"d", "ieee_double", 64}, {"s", "ieee_single", 32}, {"h", "ieee_half", 16}, {"b", "", 8}, {"q", "", 128}} {
		var fields strings.Builder
		for _, view := range [][2]string{{"f", lane.float}, {"u", fmt.Sprint("uint", lane.bits)}, {"s", fmt.Sprint("int", lane.bits)}} {
			if name, element := view[0], view[1]; element != "" {
				fmt.Fprintf(&types, `<vector id="v_%s" type="%[1]s" count="%d"/>`, element, 128/lane.bits)
				fmt.Fprintf(&fields, `<field name="%s" type="v_%s"/>`, name, element)
			}
		}
		fmt.Fprintf(&types, `<union id="lanes_%s">%s</union>`, lane.name, &fields)
		fmt.Fprintf(&sizes, `<field name="%s" type="lanes_%[1]s"/>`, lane.name)
	}
	return fmt.Sprintf(`%s<union id="%s">%s</union>`, &types, isa.DebugVector, &sizes)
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
