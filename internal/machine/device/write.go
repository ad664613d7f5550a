package device

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"goldrun/internal/ir"
	"goldrun/internal/program"
)

const preamble = `# The peripherals as goldrun ran them. To keep or change this, copy it and name it with --device.
# Registers keep what is written to them, but for the rules. docs/devices.md explains each key.
`

// Text returns the description as a device file.
func (d *Description) Text(object *program.Object) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%sformat = %d\n", preamble, Format)
	if d.Complete {
		out.WriteString("learn = false\n")
	}
	if d.Core.PriorityBits != nil {
		fmt.Fprintf(&out, "priority-bits = %d\n", *d.Core.PriorityBits)
	}
	if d.Core.MPURegions != nil {
		fmt.Fprintf(&out, "mpu-regions = %d\n", *d.Core.MPURegions)
	}
	list := func(key string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&out, "\n%s = [\n  %s\n]\n", key, strings.Join(lines, "\n  "))
		}
	}
	var memory, uarts, rules, interrupts, resets []string
	for _, address := range d.UARTs {
		uarts = append(uarts, d.line(fmt.Sprintf("%#x", address), address, ""))
	}
	for i := range d.Rules {
		rule := &d.Rules[i]
		rules = append(rules, d.line(rule.text(object), rule.Register, rule.Why))
	}
	for _, interrupt := range d.Interrupts {
		interrupts = append(interrupts, d.line(interrupt.text(), interrupt.Register, interrupt.Why))
	}
	for _, address := range slices.Sorted(maps.Keys(d.Resets)) {
		resets = append(resets, d.line(fmt.Sprintf("{ register = %#x, value = %#x }", address, d.Resets[address]), address, ""))
	}
	for _, r := range d.Memory {
		memory = append(memory, fmt.Sprintf(`"%#x-%#x",`, r.First, r.Last+RegisterSize-1))
	}
	list("memory", memory)
	list("uarts", uarts)
	list("rules", rules)
	list("interrupts", interrupts)
	list("resets", resets)
	list("registers", d.registerLines())
	return out.String()
}

// line returns an item of a list, with a comment.
func (d *Description) line(item string, register ir.Address, why string) string {
	remarks := slices.DeleteFunc([]string{d.Names[register&^(RegisterSize-1)], why}, func(remark string) bool { return remark == "" })
	if len(remarks) == 0 {
		return item + ","
	}
	return item + ", # " + strings.Map(func(c rune) rune {
		if !unicode.IsPrint(c) {
			return unicode.ReplacementChar
		}
		return c
	}, strings.Join(remarks, ", "))
}

// registerLines puts neighbours on one line.
func (d *Description) registerLines() (lines []string) {
	const neighbourhood, mostOnLine = 0x400, 6
	for rest := d.Registers; len(rest) > 0; {
		var items []string
		first := rest[0].First
		for ; len(rest) > 0 && rest[0].First/neighbourhood == first/neighbourhood && len(items) < mostOnLine; rest = rest[1:] {
			if r := rest[0]; r.First == r.Last {
				items = append(items, fmt.Sprintf(`"%#x"`, r.First))
			} else {
				items = append(items, fmt.Sprintf(`"%#x-%#x"`, r.First, r.Last))
			}
		}
		lines = append(lines, d.line(strings.Join(items, ", "), first, ""))
	}
	return lines
}

func (r *Rule) text(object *program.Object) string {
	parts := []string{fmt.Sprintf("register = %#x", r.Register)}
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	if r.Bits != ^uint32(0) {
		add("bits = %#x", r.Bits)
	}
	switch r.Kind {
	case Constant:
		add("reads = %#x", r.Value)
	case Clears:
		add("clears = true")
	case Follows:
		add("follows = %#x", r.From)
	case Inverts:
		add("inverts = %#x", r.From)
	case Pulses:
		add("pulses-after = %#x", r.Source)
	case Latches:
		add("cleared-by = %#x", r.From)
	case CountsUp:
		add(`counts = "up"`)
	case CountsDown:
		add(`counts = "down"`)
	}
	if r.From != 0 && r.Source != r.Register {
		add("in = %#x", r.Source)
	}
	if r.At != 0 {
		add("at = %+q", placeOf(object, r.At))
	}
	return "{ " + strings.Join(parts, ", ") + " }"
}

func (i Interrupt) text() string {
	switch i.Trigger {
	case WhileSet:
		return fmt.Sprintf("{ line = %d, while = %#x, in = %#x }", i.Line, i.Bits, i.Register)
	case AfterWrite:
		return fmt.Sprintf("{ line = %d, after = %#x }", i.Line, i.Register)
	}
	return fmt.Sprintf("{ line = %d, every = %d }", i.Line, i.Period)
}
