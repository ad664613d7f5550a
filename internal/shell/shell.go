// Package shell reads and writes command lines as the host's shells do.
//
// Whatever is stored quotes for a POSIX shell, so that a report is the same on every host. It is
// quoted anew where it is shown: here for a console, and by page/assets/shell.js for a browser.
package shell

import (
	"regexp"
	"runtime"
	"strings"

	"github.com/kballard/go-shellquote"
)

// ForHost returns a POSIX command line, or some words of one, as this host's shells take it.
func ForHost(line string) string {
	if runtime.GOOS == "windows" {
		return forWindows(line)
	}
	return line
}

var (
	posixWord = regexp.MustCompile(`(?:'[^']*'|\\.|[^\s'\\])+`)
	// PowerShell takes apart a word with a comma or a leading @, and a short flag with a dot or a colon.
	plainOnWindows = regexp.MustCompile(`^(?:--|[\w+=:./])[\w+=:./@-]*$|^-\w*$`)
	singleQuotes   = regexp.MustCompile(`['‘’‚‛]`)
)

func forWindows(line string) string {
	return posixWord.ReplaceAllStringFunc(line, func(quoted string) string {
		words, err := shellquote.Split(quoted)
		if err != nil || len(words) != 1 || plainOnWindows.MatchString(quoted) {
			return quoted
		}
		return windowsWord(words[0])
	})
}

// windowsWord quotes for cmd.exe and PowerShell alike. Where nothing suits both, it serves PowerShell.
func windowsWord(text string) string {
	if strings.ContainsAny(text, "\"$`“”„") {
		return "'" + singleQuotes.ReplaceAllString(text, "$0$0") + "'"
	}
	// A program takes the backslashes before a quote in pairs.
	trailing := text[len(strings.TrimRight(text, `\`)):]
	return `"` + text + trailing + `"`
}

// Split parts text into words, with the quotes of a POSIX shell. On Windows a backslash belongs to
// a path, unless a quote follows it.
func Split(text string) ([]string, error) {
	if runtime.GOOS == "windows" {
		text = keepBackslashes(text)
	}
	return shellquote.Split(text)
}

var quotedOrBackslash = regexp.MustCompile(`'[^']*'|\\["']?`)

func keepBackslashes(text string) string {
	return quotedOrBackslash.ReplaceAllStringFunc(text, func(match string) string {
		if match == `\` {
			return `\\`
		}
		return match
	})
}
