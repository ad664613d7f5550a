package source

import (
	"strconv"
	"strings"
)

// A Number is what a literal spells.
type Number struct {
	Integer uint64
	Float   float64
	IsFloat bool
	// Suffix has the letters that give it a type, as they were written.
	Suffix string
}

// ParseNumber reads an integer, a character or a floating-point number of C, C++ or Rust.
func ParseNumber(text string, isRust bool) (n Number, ok bool) {
	if quoted := strings.TrimPrefix(text, "b"); strings.HasPrefix(quoted, "'") && len(quoted) > 2 {
		inner := quoted[1 : len(quoted)-1]
		if octal, err := strconv.ParseUint(strings.TrimPrefix(inner, `\`), 8, 8); err == nil && inner[0] == '\\' {
			return Number{Integer: octal}, true
		}
		character, _, rest, err := strconv.UnquoteChar(strings.Replace(inner, `\"`, `"`, 1), '\'')
		return Number{Integer: uint64(character)}, err == nil && rest == ""
	}
	letters := "uUlLfFzZ"
	if len(text) > 1 && text[1]|0x20 == 'x' {
		letters = "uUlLzZ"
	}
	digits := strings.TrimRight(text, letters)
	if at := strings.IndexAny(text, letters+"i"); isRust && at > 0 {
		digits = strings.TrimRight(text[:at], "_")
	}
	n.Suffix = text[len(digits):]
	digits = strings.NewReplacer("'", "", "_", "").Replace(digits)
	base := 0
	if isRust && strings.Trim(digits, "0123456789") == "" {
		base = 10
	}
	var err error
	if n.Integer, err = strconv.ParseUint(digits, base, 64); err != nil || strings.ContainsAny(n.Suffix, "fF") {
		n.Float, err = strconv.ParseFloat(digits, 64)
		n.IsFloat = true
	}
	return n, err == nil
}

// Evaluate works out an expression of integers as the preprocessor does. other gives the value of any other part.
func Evaluate(n *Node, other func(*Node) (int64, bool)) (int64, bool) {
	if number, ok := ParseNumber(n.Op, false); n.Kind == Literal && ok {
		return int64(number.Integer), true
	}
	if n.Kind != Group && n.Kind != Unary && n.Kind != Binary && n.Kind != Choice {
		return other(n)
	}
	x, ok := Evaluate(n.Args[0], other)
	switch {
	case !ok || n.Kind == Group:
		return x, ok
	case n.Kind == Choice && x != 0:
		return Evaluate(n.Args[1], other)
	case n.Kind == Choice:
		return Evaluate(n.Args[2], other)
	case n.Kind == Unary:
		return Operate(n.Op, 0, x, true), true
	case n.Op == "&&" && x == 0, n.Op == "||" && x != 0:
		return Operate("!=", x, 0, true), true
	}
	y, ok := Evaluate(n.Args[1], other)
	return Operate(n.Op, x, y, true), ok
}

// Operate applies an operator to 64-bit numbers. A unary one takes y, with 0 for x.
func Operate(operator string, x, y int64, signed bool) int64 {
	var holds bool
	less := signed && x < y || !signed && uint64(x) < uint64(y)
	switch operator {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		if y == 0 {
			return 0
		} else if signed {
			return x / y
		}
		return int64(uint64(x) / uint64(y))
	case "%":
		return x - y*Operate("/", x, y, signed)
	case "&":
		return x & y
	case "|":
		return x | y
	case "^":
		return x ^ y
	case "~":
		return ^y
	case "<<":
		return x << (y & 63)
	case ">>":
		if signed {
			return x >> (y & 63)
		}
		return int64(uint64(x) >> (y & 63))
	case ",":
		return y
	case "!":
		holds = y == 0
	case "&&":
		holds = x != 0 && y != 0
	case "||":
		holds = x != 0 || y != 0
	case "==", "!=":
		holds = (x == y) == (operator == "==")
	case "<", ">=":
		holds = less == (operator == "<")
	case "<=", ">":
		holds = (less || x == y) == (operator == "<=")
	}
	if holds {
		return 1
	}
	return 0
}
