package report

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"goldrun/internal/shell"
)

// DefaultFolder is where a campaign goes, and where commands look for one, unless they are told.
const DefaultFolder = "goldrun.out"

// View is where a report is seen from.
type View struct {
	// Folder holds the campaign. The commands that a report suggests name it.
	Folder string
	// Root is the folder that source paths are given relative to, if they lie in it.
	Root string
}

// ViewFromHere returns the view from the working folder.
func ViewFromHere(folder string) View {
	root, _ := os.Getwd()
	return View{Folder: folder, Root: root}
}

// Path returns a source file's name, relative to the root if it lies there.
func (v View) Path(file string) string {
	if relative, err := filepath.Rel(v.Root, filepath.FromSlash(file)); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return file
}

// PageName is the name of the HTML report in an output folder.
const PageName = "report.html"

// PagePath returns the path of the HTML report.
func (v View) PagePath() string { return filepath.Join(v.Folder, PageName) }

// From returns the words that point a command at the campaign, with a space before them.
func (v View) From() string {
	if v.Folder == "" || filepath.Clean(v.Folder) == DefaultFolder {
		return ""
	}
	return " --from " + ShellWord(filepath.ToSlash(v.Folder))
}

// Command returns a test's program and arguments, as 'goldrun run' takes them.
func (t *Test) Command() string {
	words := []string{ShellWord(t.Program)}
	if len(t.Args) > 0 {
		words = append(words, "--")
	}
	for _, arg := range t.Args {
		words = append(words, ShellWord(arg))
	}
	return strings.Join(words, " ")
}

// ReplayCommand returns the command that runs a mutant, in the test that says most about it.
// It is quoted for this host.
func (r *Report) ReplayCommand(m *Mutant, view View) string {
	command := "goldrun run --mutant " + ShellWord(m.ID) + view.From()
	if len(r.Tests) == 0 {
		return shell.ForHost(command)
	}
	test := 0
	if kills := r.KillFinder()(m); len(kills) > 0 {
		test = kills[0].Test
	} else if len(m.ReachedBy) > 0 {
		test = m.ReachedBy[0].Test
	}
	return shell.ForHost(command + " " + r.Tests[test].Command())
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellWord quotes text so that a POSIX shell reads it as one word.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
