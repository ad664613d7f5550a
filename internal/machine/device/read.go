package device

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"github.com/BurntSushi/toml"

	"goldrun/internal/ir"
	"goldrun/internal/number"
	"goldrun/internal/program"
	"goldrun/internal/textfile"
)

// Format is the version of the device file.
const Format = 1

const (
	mostLines      = 496
	shortestPeriod = 100
)

// file is a device file as TOML has it.
type file struct {
	Format     word            `toml:"format"`
	Learn      *bool           `toml:"learn"`
	UARTs      []word          `toml:"uarts"`
	Registers  []span          `toml:"registers"`
	Memory     []span          `toml:"memory"`
	Resets     []resetLine     `toml:"resets"`
	Rules      []ruleLine      `toml:"rules"`
	Interrupts []interruptLine `toml:"interrupts"`
	Core
}

type resetLine struct {
	Register *word `toml:"register"`
	Value    word  `toml:"value"`
}

type ruleLine struct {
	Register  *word  `toml:"register"`
	Bits      *word  `toml:"bits"`
	Reads     *word  `toml:"reads"`
	Clears    bool   `toml:"clears"`
	Follows   *word  `toml:"follows"`
	Inverts   *word  `toml:"inverts"`
	Pulses    *word  `toml:"pulses-after"`
	ClearedBy *word  `toml:"cleared-by"`
	Counts    string `toml:"counts"`
	In        *word  `toml:"in"`
	At        string `toml:"at"`
}

type interruptLine struct {
	Line  *word `toml:"line"`
	While *word `toml:"while"`
	In    *word `toml:"in"`
	After *word `toml:"after"`
	Every *word `toml:"every"`
}

// word is a number of 32 bits, quoted or not.
type word uint32

func (w *word) UnmarshalTOML(value any) error {
	parsed, err := number.Address(strings.TrimSpace(fmt.Sprint(value)))
	if err != nil {
		return fmt.Errorf("%v is no number of 32 bits; write it like 0x40004400", value)
	}
	*w = word(parsed)
	return nil
}

// span is an address, or "FIRST-LAST".
type span Range

func (s *span) UnmarshalTOML(value any) error {
	first, last, isRange := strings.Cut(fmt.Sprint(value), "-")
	if !isRange {
		last = first
	}
	var from, to word
	if errors.Join(from.UnmarshalTOML(first), to.UnmarshalTOML(last)) != nil || from > to {
		return fmt.Errorf("%v is no register or range of them; write it like \"0x40004400-0x4000441c\"", value)
	}
	*s = span{ir.Address(from) &^ (RegisterSize - 1), ir.Address(to) &^ (RegisterSize - 1)}
	return nil
}

// Read reads a device file. Its errors are for the user.
func Read(path string, object *program.Object) (*Description, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, object)
}

// Parse is Read for text that is at hand.
func Parse(path, text string, object *program.Object) (*Description, error) {
	var version struct{ Format word }
	if _, err := toml.Decode(text, &version); err == nil && version.Format > Format {
		return nil, fmt.Errorf("%s has format %d, and this goldrun reads format %d; use a newer one", path, version.Format, Format)
	}
	var f file
	meta, err := toml.Decode(text, &f)
	var syntax toml.ParseError
	switch {
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("%s:%d: %s", path, syntax.Position.Line, syntax.Message)
	case err != nil:
		return nil, fmt.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "toml: "))
	case len(meta.Undecoded()) > 0:
		return nil, fmt.Errorf("%s: %s is no key of a device file; docs/devices.md lists them", path, meta.Undecoded()[0])
	}
	d, err := f.description(object)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

func (f *file) description(object *program.Object) (*Description, error) {
	d := &Description{Core: f.Core, Complete: f.Learn != nil && !*f.Learn, Resets: map[ir.Address]uint32{}}
	var ranges []Range
	for _, s := range f.Registers {
		ranges = append(ranges, Range(s))
	}
	d.Add(ranges...)
	for _, s := range f.Memory {
		d.Memory = append(d.Memory, Range(s))
	}
	for _, address := range f.UARTs {
		d.UARTs = append(d.UARTs, ir.Address(address))
	}
	for i, line := range f.Resets {
		address, err := registerAt("register", line.Register)
		if err != nil {
			return nil, fmt.Errorf("reset %d %w", i+1, err)
		}
		d.Resets[address] = uint32(line.Value)
	}
	for i := range f.Rules {
		rule, err := f.Rules[i].rule(object)
		if err != nil {
			return nil, fmt.Errorf("rule %d %w", i+1, err)
		}
		d.Rules = append(d.Rules, rule)
	}
	timers := 0
	for i, line := range f.Interrupts {
		interrupt, err := line.interrupt()
		if err != nil {
			return nil, fmt.Errorf("interrupt %d %w", i+1, err)
		}
		if interrupt.Trigger == Periodic {
			timers++
		}
		d.Interrupts = append(d.Interrupts, interrupt)
	}
	if timers > MaxTimers {
		return nil, fmt.Errorf("%d interrupts have `every`, and the limit is %d; keep those that the tests need", timers, MaxTimers)
	}
	return d, nil
}

func registerAt(key string, address *word) (ir.Address, error) {
	switch {
	case address == nil:
		return 0, fmt.Errorf("has no `%s`; add one, like %[1]s = 0x40004400", key)
	case *address%RegisterSize != 0:
		return 0, fmt.Errorf("has %s = %#x, which is not a multiple of 4; name the word at %#x, and shift the bits left by %d",
			key, *address, *address&^(RegisterSize-1), *address%RegisterSize*8)
	}
	return ir.Address(*address), nil
}

func (l *ruleLine) rule(object *program.Object) (rule Rule, err error) {
	if rule.Register, err = registerAt("register", l.Register); err != nil {
		return rule, err
	}
	if rule.Bits = ^uint32(0); l.Bits != nil {
		rule.Bits = uint32(*l.Bits)
	}
	if err := l.setKind(&rule); err != nil {
		return rule, err
	}
	switch copies := rule.Kind == Follows || rule.Kind == Inverts || rule.Kind == Latches; {
	case rule.Bits == 0:
		return rule, errors.New("has bits = 0; give a mask, like bits = 0x80, or leave it out for the whole register")
	case rule.Value&^rule.Bits != 0:
		return rule, fmt.Errorf("has reads = %#x, which lies outside bits = %#x; give the value in the place of the bits", rule.Value, rule.Bits)
	case copies && rule.From>>bits.TrailingZeros32(rule.From) != rule.Bits>>bits.TrailingZeros32(rule.Bits):
		return rule, fmt.Errorf("copies the bits %#x to the bits %#x; give two masks of the same shape", rule.From, rule.Bits)
	case l.In != nil && !copies:
		return rule, errors.New("has `in`, which goes only with `follows`, `inverts` and `cleared-by`; leave it out")
	case rule.Kind.Counts() && (l.At != "" || rule.Bits != ^uint32(0)):
		return rule, errors.New("counts, as only a whole register can; leave out `bits` and `at`")
	case l.At == "":
		return rule, nil
	}
	place, err := number.ParsePlace(l.At)
	var found bool
	if rule.At, found = resolve(object, place); err != nil || !found {
		return rule, fmt.Errorf("is for the instruction at %q, which the program lacks; delete the rule to have it learnt again", l.At)
	}
	return rule, nil
}

func (l *ruleLine) setKind(rule *Rule) (err error) {
	kinds := 0
	is := func(kind Kind, given bool) bool {
		if given {
			rule.Kind, kinds = kind, kinds+1
		}
		return given
	}
	if is(Constant, l.Reads != nil) {
		rule.Value = uint32(*l.Reads)
	}
	is(Clears, l.Clears)
	is(CountsUp, strings.EqualFold(l.Counts, "up"))
	is(CountsDown, strings.EqualFold(l.Counts, "down"))
	if is(Pulses, l.Pulses != nil) {
		rule.Source, err = registerAt("pulses-after", l.Pulses)
	}
	for kind, from := range map[Kind]*word{Follows: l.Follows, Inverts: l.Inverts, Latches: l.ClearedBy} {
		if !is(kind, from != nil) {
			continue
		}
		if rule.From, rule.Source = uint32(*from), rule.Register; l.In != nil {
			rule.Source, err = registerAt("in", l.In)
		}
	}
	if kinds != 1 {
		return errors.New(`needs exactly one of reads, clears = true, follows, inverts, cleared-by, pulses-after, and counts = "up" or "down"`)
	}
	return err
}

func (l interruptLine) interrupt() (interrupt Interrupt, err error) {
	if l.Line == nil || *l.Line >= mostLines {
		return interrupt, fmt.Errorf("needs a `line` from 0 to %d: the number of the IRQ", mostLines-1)
	}
	interrupt.Line = int(*l.Line)
	switch {
	case l.While != nil && l.After == nil && l.Every == nil:
		interrupt.Trigger, interrupt.Bits = WhileSet, uint32(*l.While)
		interrupt.Register, err = registerAt("in", l.In)
	case l.After != nil && l.While == nil && l.In == nil && l.Every == nil:
		interrupt.Trigger = AfterWrite
		interrupt.Register, err = registerAt("after", l.After)
	case l.Every != nil && l.While == nil && l.In == nil && l.After == nil:
		if interrupt.Trigger, interrupt.Period = Periodic, uint32(*l.Every); interrupt.Period < shortestPeriod {
			err = fmt.Errorf("has every = %d, which leaves no time for its handler; give at least %d cycles", interrupt.Period, shortestPeriod)
		}
	default:
		err = errors.New("needs exactly one of `while` with `in`, `after` and `every`")
	}
	return interrupt, err
}
