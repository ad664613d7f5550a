package semihost

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/machine/files"
)

// Semihosting passes one line, and each C library splits it in its own way: newlib knows quotes, and
// picolibc only spaces. So start-up code gets words that none would split, and the true arguments
// take their place when it calls main.

// commandLine is how far the arguments have come.
type commandLine struct {
	asked, delivered bool
	room             ir.Address // that start-up code had for the line
}

const splitters = " \t\r\n\"'"

// disguised returns a word of the same length, or one character for an empty one.
func disguised(word string) string {
	plain := []byte(word)
	for i, c := range plain {
		if strings.IndexByte(splitters, c) >= 0 {
			plain[i] = '_'
		}
	}
	return cmp.Or(string(plain), "_")
}

// quoted is for firmware whose main cannot be found, or that asks from main on. It follows newlib.
func quoted(word string) string {
	switch {
	case word != "" && !strings.Contains(word, " ") && word[0] != '"' && word[0] != '\'':
		return word
	case strings.Contains(word, `"`):
		return "'" + word + "'"
	}
	return `"` + word + `"`
}

func joined(words []string, spell func(string) string) string {
	spelled := make([]string, len(words))
	for i, word := range words {
		spelled[i] = spell(word)
	}
	return strings.Join(spelled, " ")
}

// words returns the arguments. The program's folder is left out if there is no room for it.
func (h *Host) words(room ir.Address) []string {
	words := h.Config.Args
	if len(words) > 0 && len(joined(words, quoted)) >= int(room) {
		return slices.Concat([]string{filepath.Base(words[0])}, words[1:])
	}
	return words
}

func (h *Host) getCommandLine(block, address, room ir.Address) files.Errno {
	spell := quoted
	if _, hasMain := h.Config.Program.Symbol("main"); hasMain && !h.line.delivered {
		spell, h.line = disguised, commandLine{asked: true, room: room}
	}
	line := joined(h.words(room), spell)
	if errno := h.writeText(address, room, line); errno != 0 {
		return errno
	}
	return h.writeWords(block+4, uint32(len(line)))
}

// Reset readies the host for start-up code that runs again.
func (h *Host) Reset() { h.line = commandLine{} }

// DeliverArguments takes the argc and argv with which main is being called, and returns those that it
// is to get. It fails if start-up code has lost some.
func (h *Host) DeliverArguments(argc uint32, argv ir.Address) (uint32, ir.Address, error) {
	line := h.line
	if h.line = (commandLine{delivered: true}); !line.asked {
		return argc, argv, nil
	}
	words := h.words(line.room)
	// picolibc 1.8 puts a name of its own before the program's.
	for extra := range uint32(2) {
		if first := argv + ir.Address(4*extra); argc == uint32(len(words))+extra && h.reveal(first, words) {
			return argc - extra, first, nil
		}
	}
	length := len(joined(words, disguised))
	switch {
	case len(words) <= 1:
	case length >= int(line.room):
		return 0, 0, fmt.Errorf("the command line has %d bytes, and the start-up code has room for %d; give fewer arguments", length, int(line.room)-1)
	case h.holds(argv, words[0]) || h.holds(argv+4, words[0]):
		return 0, 0, fmt.Errorf("the start-up code has not passed all %d arguments on to main; give fewer", len(words)-1)
	case joined(words[1:], disguised) != strings.Join(words[1:], " "):
		return 0, 0, errors.New("the start-up code passes no arguments to main, so none can be empty or have spaces or quotes")
	}
	return argc, argv, nil
}

// reveal writes the true words over their disguises, if the list at argv has them all.
func (h *Host) reveal(argv ir.Address, words []string) bool {
	for i, word := range words {
		if !h.holds(argv+4*ir.Address(i), word) {
			return false
		}
	}
	for i, word := range words {
		h.write(h.pointerAt(argv+4*ir.Address(i)), append([]byte(word), 0))
	}
	return true
}

// holds reports whether the pointer at an address leads to a word's disguise.
func (h *Host) holds(address ir.Address, word string) bool {
	want := disguised(word) + "\x00"
	text := make([]byte, len(want))
	return h.Memory.Inspect(h.pointerAt(address), text) == nil && string(text) == want
}

// pointerAt gives 0 where there is no memory.
func (h *Host) pointerAt(address ir.Address) ir.Address {
	var pointer [4]byte
	_ = h.Memory.Inspect(address, pointer[:])
	return ir.Address(binary.LittleEndian.Uint32(pointer[:]))
}
