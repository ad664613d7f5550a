package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"goldrun/internal/journal"
	"goldrun/internal/mutation"
)

// Read reads a report.json, given its path or that of its folder. Every error is bad input, and is
// written for the user. Every index in the result is in range.
func Read(path string) (*Report, error) {
	if err := journal.Mutate.CheckCurrent(path); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; name the folder that 'goldrun mutate' wrote, or its %s", path, FileName)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := Decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return r, nil
}

// Decode is Read for a stream. Its errors lack their subject: "is damaged ...".
func Decode(from io.Reader) (*Report, error) {
	buffered := bufio.NewReaderSize(from, 64<<10)
	if first, _, err := buffered.ReadRune(); err == nil && first != '\ufeff' {
		_ = buffered.UnreadRune() // cannot fail after ReadRune
	}
	r := new(Report)
	err := r.decode(jsontext.NewDecoder(buffered, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
	if r.Format > Format {
		return nil, fmt.Errorf("has format %d, and this goldrun reads format %d; use the goldrun that wrote it", r.Format, Format)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("it ends too soon")
	} else if syntax := new(jsontext.SyntacticError); errors.As(err, &syntax) {
		err = fmt.Errorf("byte %d is not JSON", syntax.ByteOffset)
	}
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return nil, fmt.Errorf("is damaged or is not a report of 'goldrun mutate' (%w); run the campaign again", err)
	}
	return r, nil
}

// decode takes the long lists one item at a time, so that the file is never in memory as a whole.
// The standard library's decoder would read each item twice.
func (r *Report) decode(decoder *jsontext.Decoder) error {
	if err := expect(decoder, '{'); err != nil {
		return err
	}
	header := map[string]jsontext.Value{}
	for decoder.PeekKind() == '"' {
		key, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		switch name := key.String(); name {
		case "format":
			err = json.UnmarshalDecode(decoder, &r.Format)
		case "summary":
			err = json.UnmarshalDecode(decoder, &r.Summary)
		case "functions":
			r.Functions, err = decodeList(decoder, 0, func(*Function) {})
		case "mutants":
			r.Mutants, err = decodeList(decoder, min(max(r.Summary.Mutants, 0), mostExpected), newPool().share)
		case "files":
			r.Files, err = decodeList(decoder, 0, func(*File) {})
		default:
			var value jsontext.Value
			value, err = decoder.ReadValue()
			header[name] = value.Clone()
		}
		if err != nil {
			return err
		}
	}
	if err := expect(decoder, '}'); err != nil {
		return err
	}
	text, err := json.Marshal(header, decoder.Options())
	if err != nil {
		return err
	}
	return json.Unmarshal(text, &r.Header, decoder.Options())
}

// mostExpected is the most mutants for which room is made on the summary's word.
const mostExpected = 1 << 20

func expect(decoder *jsontext.Decoder, want jsontext.Kind) error {
	token, err := decoder.ReadToken()
	if err == nil && token.Kind() != want {
		err = fmt.Errorf("byte %d should be %q", decoder.InputOffset(), want.String())
	}
	return err
}

func decodeList[T any](decoder *jsontext.Decoder, expected int, tidy func(*T)) ([]T, error) {
	if err := expect(decoder, '['); err != nil {
		return nil, err
	}
	items := make([]T, 0, expected)
	for decoder.PeekKind() != ']' {
		items = append(items, *new(T))
		if err := json.UnmarshalDecode(decoder, &items[len(items)-1]); err != nil {
			return nil, err
		}
		tidy(&items[len(items)-1])
	}
	return items, expect(decoder, ']')
}

// pool keeps one copy of what many mutants repeat, beyond the recent strings that the decoder shares.
type pool struct {
	texts map[string]string
	last  *Mutant
}

func newPool() *pool { return &pool{texts: map[string]string{}, last: new(Mutant)} }

func (p *pool) share(mutant *Mutant) {
	for _, text := range [...]*string{&mutant.Sentence, &mutant.Detail} {
		if first, known := p.texts[*text]; known {
			*text = first
		} else {
			p.texts[*text] = *text
		}
	}
	if slices.Equal(mutant.ReachedBy, p.last.ReachedBy) {
		mutant.ReachedBy = p.last.ReachedBy
	}
	p.last = mutant
}

// Statuses lists every status, those that most call for action first.
func Statuses() []mutation.Status {
	return []mutation.Status{
		mutation.Survived, mutation.NotCovered, mutation.Error,
		mutation.Killed, mutation.Timeout, mutation.Ignored, mutation.Equivalent,
	}
}

func (r *Report) check() error {
	if r.Format != Format || r.Mutants == nil {
		return errors.New(`it lacks "format" or "mutants"`)
	}
	unknownTest := func(reach Reach) bool { return reach.Test < 0 || reach.Test >= len(r.Tests) }
	for i := range r.Functions {
		for _, instruction := range r.Functions[i].Instructions {
			badFile := instruction.Line != 0 && (instruction.Line < 0 || instruction.File < 0 || instruction.File >= len(r.Files))
			if badFile || slices.ContainsFunc(instruction.ReachedBy, unknownTest) {
				return fmt.Errorf("the instruction at %v names a line or test that is not listed", instruction.Address)
			}
		}
	}
	statuses := Statuses()
	for i := range r.Mutants {
		switch mutant := &r.Mutants[i]; {
		case mutant.ID == "" || len(mutant.Edits) == 0:
			return fmt.Errorf("mutant number %d has no id or no edits", i+1)
		case slices.ContainsFunc(mutant.Joined, func(c Copy) bool { return !c.isWhole(r) }):
			return fmt.Errorf("a copy of mutant %q lacks its function or its edits", mutant.ID)
		case !slices.Contains(statuses, mutant.Status):
			return fmt.Errorf("mutant %q has the unknown status %q", mutant.ID, mutant.Status)
		case mutant.FunctionIndex < 0 || mutant.FunctionIndex >= len(r.Functions),
			slices.ContainsFunc(mutant.ReachedBy, unknownTest), slices.ContainsFunc(mutant.Kills, unknownTest):
			return fmt.Errorf("mutant %q names a function or test that is not listed", mutant.ID)
		}
	}
	return r.checkNamedTests()
}
