package report

import (
	"cmp"
	"hash/fnv"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strings"

	"goldrun/internal/mutation"
	"goldrun/internal/source"
)

// A statement is the piece of a function to which a waiver or a baseline holds on. In C source it ends
// at a semicolon or a brace, so an "if" without braces is one with its body. In other languages it is a
// line. Without source it is the instructions of a line, and without line numbers those of a block.
type statement struct {
	digest uint32
	surroundings
	// twins are the statements of its function that have its digest, in order and with itself.
	twins []*statement
	// siblings are the statements of its function, by their digests.
	siblings map[uint32][]*statement
	// refers has the names in its instructions, if it is made of instructions.
	refers []uint16
}

// surroundings tell twins apart. They are digests of the heading that controls a statement, and of its neighbours.
type surroundings struct{ Guard, Before, After uint16 }

func (s surroundings) agreement(other surroundings) (count int) {
	for _, same := range []bool{s.Guard == other.Guard, s.Before == other.Before, s.After == other.After} {
		if same {
			count++
		}
	}
	return count
}

// digestOf is never 0. Waiver files store its results.
func digestOf(parts ...string) uint32 {
	hash := fnv.New32a()
	for _, part := range parts {
		hash.Write([]byte(part))
		hash.Write([]byte{0})
	}
	return max(hash.Sum32(), 1)
}

func folded(digest uint32) uint16 { return uint16(digest ^ digest>>16) }

// link gives the statements of one function their neighbours and twins.
func link(statements []*statement) {
	twins := map[uint32][]*statement{}
	for i, s := range statements {
		if twins[s.digest] = append(twins[s.digest], s); i > 0 {
			s.Before, statements[i-1].After = folded(statements[i-1].digest), folded(s.digest)
		}
	}
	for _, s := range statements {
		s.twins, s.siblings = twins[s.digest], twins
	}
}

func (s *statement) standsBeside(digest uint32) bool { return s.siblings[digest] != nil }

// cSource is a file of C or C++, in statements.
type cSource struct {
	words  []source.Word
	byWord []*statement
}

func splitC(text string) *cSource {
	source := &cSource{words: source.WordsOf([]byte(text))}
	type block struct {
		guard      uint32
		inFunction bool
	}
	var outside, body []*statement
	blocks := []block{{}}
	for first := 0; first < len(source.words); {
		words := source.textsFrom(first)
		first += len(words)
		current, last := blocks[len(blocks)-1], words[len(words)-1]
		s := &statement{digest: digestOf(words...), surroundings: surroundings{Guard: folded(current.guard)}}
		switch {
		case last == "{":
			opened := block{inFunction: current.inFunction || slices.Contains(words, ")") && !slices.Contains(words, "namespace")}
			if slices.ContainsFunc(words, isControl) {
				opened.guard = s.digest
			}
			if blocks = append(blocks, opened); opened.inFunction && !current.inFunction {
				s.digest = digestOf("{") // a new parameter changes no statement
			}
			current = opened
		case last == "}" && len(blocks) > 1:
			s.digest, blocks = max(s.digest^current.guard, 1), blocks[:len(blocks)-1]
		}
		if source.byWord = append(source.byWord, slices.Repeat([]*statement{s}, len(words))...); !current.inFunction {
			outside = append(outside, s)
		} else if body = append(body, s); !blocks[len(blocks)-1].inFunction {
			link(body)
			body = nil
		}
	}
	link(body)
	link(outside)
	return source
}

func isControl(word string) bool {
	return slices.Contains([]string{"if", "else", "for", "while", "do", "switch", "catch"}, word)
}

// textsFrom returns the words of the statement that starts at an index. The head of a "for" and an
// initialiser do not end it.
func (c *cSource) textsFrom(first int) (texts []string) {
	through := -1
	for i := first; i < len(c.words); i++ {
		word := c.words[i]
		texts = append(texts, word.Text)
		isHead := word.Text == "(" && i > first && c.words[i-1].Text == "for"
		isInitialiser := word.Text == "{" && i > first && c.words[i-1].Text == "="
		if isHead || isInitialiser {
			through = max(through, word.Partner)
		}
		if i > through && (word.Text == ";" || word.Text == "{" || word.Text == "}") {
			break
		}
	}
	return texts
}

// at returns the statement at a position, or nil if its line has no words.
func (c *cSource) at(position mutation.Source) *statement {
	first := sort.Search(len(c.words), func(i int) bool { return c.words[i].Line >= position.Line })
	if first == len(c.words) || c.words[first].Line != position.Line {
		return nil
	}
	rest := c.words[first+1:]
	return c.byWord[first+sort.Search(len(rest), func(i int) bool { return rest[i].Line > position.Line || rest[i].Column > position.Column })]
}

// linkedOperand matches what relinking changes in the text of an instruction: a target, an offset from the
// program counter, half of an address, the width of an encoding and the kind of a call.
var linkedOperand = regexp.MustCompile(`^(mov[wt]\S* \w+), #\S+|^(bl)x\b|(pc), #-?\w+|\.[nw]\b| 0x[0-9a-f]+`)

func unlinked(text string) string { return linkedOperand.ReplaceAllString(text, "$1$2$3") }

// A piece is a line or, for code that has none, a block.
type piece struct {
	file        string
	line, block int
}

// pieces is a function in statements, by its instructions and by the text of its lines.
type pieces struct {
	function   *Function
	code, text map[piece]*statement
	// version stands for all its instructions.
	version uint32
}

func (r *Report) piecesOf(function *Function, lineOf func(mutation.Source) string) *pieces {
	p := &pieces{function: function, code: map[piece]*statement{}, text: map[piece]*statement{}}
	texts, refers := map[piece][]string{}, map[piece][]uint16{}
	var whole []string
	for _, in := range function.Instructions {
		at := p.blockAt(in.Address)
		if in.Line > 0 {
			at = piece{file: r.Files[in.File].Path, line: in.Line}
		}
		text := unlinked(in.Text)
		texts[at], whole = append(texts[at], text), append(append(whole, text), in.RefersTo...)
		for _, name := range in.RefersTo {
			refers[at] = append(refers[at], folded(digestOf(name)))
		}
	}
	p.version = digestOf(whole...)

	var code, text []*statement
	for _, at := range slices.SortedFunc(maps.Keys(texts), comparePieces) {
		slices.Sort(refers[at])
		p.code[at] = &statement{digest: digestOf(texts[at]...), refers: slices.Compact(refers[at])}
		code = append(code, p.code[at])
		if line := withoutComment(lineOf(mutation.Source{File: at.file, Line: at.line})); line != "" {
			p.text[at] = &statement{digest: digestOf(line)}
			text = append(text, p.text[at])
		}
	}
	link(code)
	link(text)
	return p
}

func comparePieces(a, b piece) int {
	return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line), cmp.Compare(a.block, b.block))
}

func (p *pieces) blockAt(address Address) piece {
	blocks := p.function.Blocks
	return piece{block: sort.Search(len(blocks), func(i int) bool { return blocks[i].End > address })}
}

func (p *pieces) holding(m *Mutant) piece {
	if m.Source.Line > 0 {
		return piece{file: m.Source.File, line: m.Source.Line}
	}
	return p.blockAt(m.Edits[0].Address)
}

// lineComment matches a comment of Rust, Go or an assembler.
var lineComment = regexp.MustCompile(`/\*.*?\*/|(//|/\*|@\s).*`)

func withoutComment(line string) string {
	return strings.Join(strings.Fields(lineComment.ReplaceAllString(line, "")), "")
}
