// Package option gives names to the fields of a typed spec. The command line, goldrun.toml and the
// options in a report all go by one list of them, so a new option works in all three.
package option

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Option is a field under its name.
type Option struct {
	Name string
	// Field is a *string, *[]string, *bool, *int or *float64, or a Value. A *[]string is repeatable.
	Field  any
	Usage  string
	Traits Traits
	// Short is a letter that stands for the name on the command line.
	Short string
}

// Value is a field that reads and writes its own text.
type Value interface {
	Set(text string) error
	String() string
	// Type names the value in help.
	Type() string
}

// Traits are what must be known of an option to store it, or to use it in another folder.
type Traits uint8

const (
	// Transient cannot change a result, and so is not stored with it.
	Transient Traits = 1 << iota
	// Path names a host file.
	Path
	// PathPair names a host file after its "=".
	PathPair
	// PathGlob is matched against paths, which need not be the host's.
	PathGlob
)

// IsRepeatable reports whether each value adds to the others.
func (o Option) IsRepeatable() bool {
	_, isList := o.Field.(*[]string)
	return isList
}

// MovePaths changes each host file that the option names.
func (o Option) MovePaths(move func(path string) string) {
	change := move
	switch {
	case o.Traits&PathPair != 0:
		change = func(pair string) string {
			name, path, isPair := strings.Cut(pair, "=")
			if !isPair {
				return pair
			}
			return name + "=" + move(path)
		}
	case o.Traits&Path == 0:
		return
	}
	switch field := o.Field.(type) {
	case *string:
		*field = change(*field)
	case *[]string:
		*field = slices.Clone(*field)
		for i, text := range *field {
			(*field)[i] = change(text)
		}
	}
}

func (o Option) set(text string) (err error) {
	switch field := o.Field.(type) {
	case *string:
		*field = text
	case *[]string:
		*field = append(slices.Clip(*field), text) // so that a copy of a spec stays as it is
	case *bool:
		*field, err = strconv.ParseBool(text)
	case *int:
		if text, err = Decimal(text); err == nil {
			*field, err = strconv.Atoi(text)
		}
	case *float64:
		*field, err = strconv.ParseFloat(text, 64)
	default:
		err = field.(Value).Set(text)
	}
	return err
}

func (o Option) texts() []string {
	switch field := o.Field.(type) {
	case *[]string:
		return *field
	case Value:
		return []string{field.String()}
	}
	return []string{fmt.Sprint(o.value())}
}

func (o Option) value() reflect.Value { return reflect.ValueOf(o.Field).Elem() }

// Texts are values by their options' names, as files hold them.
type Texts map[string][]string

// List is the options of one value. Those of two values of one type are in the same order.
type List []Option

// Find returns nil if no option has the name.
func (l List) Find(name string) *Option {
	if index := slices.IndexFunc(l, func(o Option) bool { return o.Name == name }); index >= 0 {
		return &l[index]
	}
	return nil
}

// Set reads the texts of those options that the list has.
func (l List) Set(texts Texts) error {
	for _, o := range l {
		for _, text := range texts[o.Name] {
			if err := o.set(text); err != nil {
				return fmt.Errorf("invalid argument %q for \"--%s\" flag: %w", text, o.Name, err)
			}
		}
	}
	return nil
}

// Changes returns the texts with which Set makes this value of base, transient options apart.
// Its repeatable options must begin as those of base do.
func (l List) Changes(base List) Texts {
	changes := Texts{}
	for i, o := range l {
		now, before := o.texts(), base[i].texts()
		if o.Traits&Transient != 0 || slices.Equal(now, before) {
			continue
		}
		if o.IsRepeatable() {
			now = now[len(before):]
		}
		changes[o.Name] = now
	}
	return changes
}

// Take copies the chosen fields of another value.
func (l List) Take(from List, isChosen func(name string) bool) {
	for i, o := range l {
		if isChosen(o.Name) {
			o.value().Set(from[i].value())
		}
	}
}
