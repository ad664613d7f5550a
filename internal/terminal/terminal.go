// Package terminal writes for people: safe text, colour, tables and progress. Without a terminal
// there is no colour and no progress, and NO_COLOR turns colour off.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/lipgloss/table"
	"github.com/muesli/termenv"
	"golang.org/x/term"
)

// Printable spells out whatever in users' text could act on a terminal or disguise a line: control
// characters, line ends, changes of writing direction and bytes that are not UTF-8.
func Printable(text string) string { return printable(text, "") }

// PrintableLines is Printable for text whose line ends and tabs are its own.
func PrintableLines(text string) string { return printable(text, "\n\t") }

// SpellBytes is Printable for text that is not UTF-8, and leaves all other text as it is.
func SpellBytes(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return Printable(text)
}

func printable(text, kept string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var safe strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case strings.ContainsRune(kept, r):
			safe.WriteRune(r)
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&safe, `\x%02x`, text[0])
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			safe.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		default:
			safe.WriteRune(r)
		}
		text = text[size:]
	}
	return safe.String()
}

// Shorten cuts the middle out of text that has more than limit characters.
func Shorten(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	const gap = "..."
	runes := []rune(text)
	tail := (limit - len(gap)) / 2
	return string(runes[:limit-len(gap)-tail]) + gap + string(runes[len(runes)-tail:])
}

// Count returns "1 mutant" or "12,000 mutants".
func Count(number int, noun string) string {
	if number != 1 {
		noun += "s"
	}
	return Number(number) + " " + noun
}

// Number groups the digits of a count in threes.
func Number(number int) string {
	if number < 1000 {
		return fmt.Sprint(number)
	}
	return fmt.Sprintf("%s,%03d", Number(number/1000), number%1000)
}

// Is reports whether w is a terminal that can move its cursor.
func Is(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Styles colour single lines of text for one writer. They use the terminal's own palette, so they
// suit light and dark alike.
type Styles struct {
	Bold, Faint, Good, Warn, Bad, Accent func(...string) string
}

// NewStyles returns the styles for w.
func NewStyles(w io.Writer) Styles {
	renderer := lipgloss.NewRenderer(w)
	if _, err := termenv.EnableVirtualTerminalProcessing(renderer.Output()); err != nil { // Windows' legacy console
		renderer.SetColorProfile(termenv.Ascii)
	}
	plain := renderer.NewStyle()
	colour := func(code string) func(...string) string { return plain.Foreground(lipgloss.Color(code)).Render }
	return Styles{
		Bold: plain.Bold(true).Render, Faint: plain.Faint(true).Render,
		Good: colour("2"), Warn: colour("3"), Bad: colour("1"), Accent: colour("6"),
	}
}

// Table aligns rows of printable cells: the first textColumns to the left, the rest to the right.
func Table(rows [][]string, textColumns int) string {
	layout := table.New().Rows(rows...).
		BorderTop(false).BorderBottom(false).BorderLeft(false).BorderRight(false).BorderColumn(false).
		StyleFunc(func(_, column int) lipgloss.Style {
			style := lipgloss.NewStyle()
			if column > 0 {
				style = style.PaddingLeft(2)
			}
			if column >= textColumns {
				style = style.Align(lipgloss.Right)
			}
			return style
		})
	var text strings.Builder
	for line := range strings.Lines(layout.Render()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return text.String()
}

// Abridge keeps the first items of a list, and counts the others in a last one.
func Abridge(items []string, most int) []string {
	if len(items) <= most {
		return items
	}
	return append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
}
