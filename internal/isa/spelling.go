package isa

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/number"
)

// Class is one of the paper's classes of mutator.
type Class string

// The classes.
const (
	Operator  Class = "OPTR"
	Condition Class = "COND"
	Flag      Class = "FLAG"
	Operand   Class = "OPRD"
	Data      Class = "DATA"
	AddWord   Class = "ADDW"
)

// Classes lists them all.
var Classes = []Class{Operator, Condition, Flag, Operand, Data, AddWord}

// ParseClass reads the name of a class, in any letter case.
func ParseClass(name string) (Class, bool) {
	class := Class(strings.ToUpper(name))
	return class, slices.Contains(Classes, class)
}

// Spelling is a mutator, taken apart: "from->to", "from<->to", or a word and its argument. Tables are
// spelled alike for every guest, so a row's class is known before its program is.
type Spelling struct {
	Class    Class
	From, To string
	Swap     bool
}

var (
	flagNames    = strings.Fields("s w u p x r n m")
	operandNames = strings.Fields("op1 op2 imm low offset target amount lsb width lane nzcv list rd rdhi rn rm rs ra rt rt2 vd vn vm va rs1 rs2 rs3")
)

// The paper's signs, and what word processors and spreadsheets make of ours.
var plainSigns = strings.NewReplacer(
	"↔", "<->", "⟷", "<->", "⇔", "<->", "<=>", "<->", "<-->", "<->", "←>", "<->", "<→", "<->",
	"→", "->", "⟶", "->", "⇒", "->", "=>", "->", "-->", "->", "–>", "->", "—>", "->",
	"¬", "!", "−", "-", "\u00a0", " ",
)

// ParseSpelling reads a mutator as a table or a plug-in gives it.
func ParseSpelling(text string) (Spelling, error) {
	text = strings.TrimSpace(plainSigns.Replace(text))
	if name, inner, ok := strings.Cut(text, "("); ok && strings.HasSuffix(inner, ")") { // OPTR(add->sub)
		if _, isClass := ParseClass(strings.TrimSpace(name)); isClass {
			text = strings.TrimSpace(strings.TrimSuffix(inner, ")"))
		}
	}
	from, to, arrow := strings.Cut(text, "->")
	if !arrow {
		return parseCommand(text)
	}
	from, swap := strings.CutSuffix(from, "<")
	s := Spelling{Class: Operator, From: strings.TrimSpace(from), To: strings.TrimSpace(to), Swap: swap}
	_, isCondition := ParseCond(s.From)
	switch name := strings.ToLower(s.From); {
	case s.From == "" || s.To == "":
		return s, errors.New("its arrow needs a name on each side, as in sub->add")
	case isCondition:
		s.Class = Condition
	case slices.Contains(flagNames, strings.TrimSpace(strings.TrimPrefix(name, "!"))):
		s.Class = Flag
	case slices.Contains(operandNames, name):
		s.Class = Operand
	}
	return s, nil
}

func parseCommand(text string) (Spelling, error) {
	word, argument, _ := strings.Cut(text, " ")
	s := Spelling{From: strings.ToLower(word), To: strings.TrimSpace(argument)}
	switch s.From {
	case "set8", "set16", "set32", "set64":
		s.Class = Data
	case "insert", "append", "replace":
		s.Class = AddWord
	case "once":
		s.Class = Condition
	default:
		if strings.Contains(text, "?") {
			return s, errors.New("its arrow was lost when the file was saved; write -> or <->, or save as CSV UTF-8")
		}
		return s, errors.New("it is no mutator; they are spelled like sub->add, MI->NV, S->!S, Rm<->Rn, Op2->0x1, set32 0x10 and insert 0xe3a03000")
	}
	if s.To == "" {
		return s, fmt.Errorf("%s needs a value after it, as in \"%[1]s 0x10\"", s.From)
	}
	return s, nil
}

// ParseNumber reads a mutator's number of so many bits, also as an assembler's operand: #-1.
func ParseNumber(text string, bits int) (uint64, error) {
	return number.Bits(strings.TrimPrefix(text, "#"), bits)
}

// Hex spells a number as mutators do.
func Hex[T ~uint32 | ~uint64](value T) string { return "0x" + strconv.FormatUint(uint64(value), 16) }

// Readable spells a constant in a sentence as its programmer probably did.
func Readable(value uint32) string {
	if signed := int32(value); -100_000 <= signed && signed <= 100_000 {
		return strconv.Itoa(int(signed))
	}
	return Hex(value)
}

// ConstantSentence says that one constant stands for another.
func ConstantSentence(from, to any) string {
	return fmt.Sprintf("the constant %v behaves as %v", from, to)
}
