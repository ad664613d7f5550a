package report

import (
	"cmp"
	"path"
	"regexp"
	"slices"

	"goldrun/internal/mutation"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// A Locator gives the pins of a report's mutants, and finds the mutant that has the pin of one from
// another build. That is the same change to the same statement. In doubt it finds none.
type Locator struct {
	report *Report
	lineOf func(mutation.Source) string
	files  map[string]*File
	// These are by the digest of a function's name, and by its index.
	named     map[uint32][]int
	mutantsIn map[int][]*Mutant
	// Pins are those of single copies, so that they outlast a change in what is joined.
	singles        []*Mutant
	wholes, firsts map[*Mutant]*Mutant

	sources map[string]*cSource
	indexes map[int]*functionIndex
}

// functionIndex has a function's mutants twice: by their statements in the source, and in the code.
type functionIndex struct {
	*pieces
	byText, byCode peerIndex
}

// Peers are mutants that make the same change in one statement. They are in the order of the source.
type peerIndex struct {
	statementOf map[*Mutant]*statement
	peers       map[peerKey][]*Mutant
	// holders has, for a digest, the first twin in each source function that has a mutant in one of them.
	holders map[uint32][]*statement
}

type peerKey struct {
	*statement
	change uint32
}

// NewLocator is for a report whose sources have been loaded.
func NewLocator(r *Report) *Locator {
	l := &Locator{
		report: r, lineOf: r.LineFinder(), files: map[string]*File{}, named: map[uint32][]int{}, mutantsIn: map[int][]*Mutant{},
		sources: map[string]*cSource{}, indexes: map[int]*functionIndex{}, wholes: map[*Mutant]*Mutant{}, firsts: map[*Mutant]*Mutant{},
	}
	for i := range r.Files {
		l.files[r.Files[i].Path] = &r.Files[i]
	}
	for i := range r.Functions {
		name := nameDigest(r.Functions[i].Name)
		l.named[name] = append(l.named[name], i)
	}
	for i := range r.Mutants {
		whole := &r.Mutants[i]
		for _, m := range whole.Apart() {
			l.singles, l.mutantsIn[m.FunctionIndex] = append(l.singles, m), append(l.mutantsIn[m.FunctionIndex], m)
			if m != whole {
				l.wholes[m], l.firsts[whole] = whole, cmp.Or(l.firsts[whole], m)
			}
		}
	}
	return l
}

// Singles returns every copy as a mutant of its own.
func (l *Locator) Singles() []*Mutant { return l.singles }

// Whole returns the report's mutant of which one of Singles is a copy.
func (l *Locator) Whole(single *Mutant) *Mutant { return cmp.Or(l.wholes[single], single) }

func nameDigest(name string) uint32 { return digestOf(program.WithoutCloneSuffix(name)) }

// shortDigest is 0 for what is unknown.
func shortDigest(text string) uint16 {
	if text == "" {
		return 0
	}
	return max(folded(digestOf(text)), 1)
}

func fileDigest(file string) uint16 {
	if file == "" {
		return 0
	}
	return shortDigest(path.Base(file))
}

// jumpDistance matches the part of a mutator that grows with the code that is jumped over.
var jumpDistance = regexp.MustCompile(`Target->[.+-][^,]*`)

// upkeep matches the instructions that are added to a forced condition, which depend on the choice of registers.
var upkeep = regexp.MustCompile(`^(COND .*?(?:AL|NV))(?:, ADDW insert [^,]*)+$`)

func changeOf(m *Mutant) uint32 {
	mutators := jumpDistance.ReplaceAllString(upkeep.ReplaceAllString(m.Mutators(), "$1"), "Target")
	return digestOf(m.Inlined, mutators, unlinked(m.Edits[0].operation()))
}

func (l *Locator) index(function int) *functionIndex {
	if index := l.indexes[function]; index != nil {
		return index
	}
	index := &functionIndex{pieces: l.report.piecesOf(&l.report.Functions[function], l.lineOf), byText: newPeerIndex(), byCode: newPeerIndex()}
	mutants := l.mutantsIn[function]
	slices.SortStableFunc(mutants, func(a, b *Mutant) int {
		return cmp.Or(cmp.Compare(a.Source.Line, b.Source.Line), cmp.Compare(a.Source.Column, b.Source.Column), cmp.Compare(a.Edits[0].Address, b.Edits[0].Address))
	})
	for _, m := range mutants {
		at, change := index.holding(m), changeOf(m)
		if index.code[at] == nil { // a variable, or a line whose code the compiler gave to another
			index.code[at] = &statement{digest: digestOf(unlinked(m.Edits[0].BeforeText))}
			link([]*statement{index.code[at]})
		}
		index.byCode.add(m, index.code[at], change)
		if written := cmp.Or(l.cStatement(m.Source), index.text[at]); written != nil {
			index.byText.add(m, written, change)
		}
	}
	l.indexes[function] = index
	return index
}

func (l *Locator) cStatement(at mutation.Source) *statement {
	file := l.files[at.File]
	if file == nil || !source.IsC(at.File) {
		return nil
	}
	if l.sources[at.File] == nil {
		l.sources[at.File] = splitC(file.Text)
	}
	return l.sources[at.File].at(at)
}

func newPeerIndex() peerIndex {
	return peerIndex{map[*Mutant]*statement{}, map[peerKey][]*Mutant{}, map[uint32][]*statement{}}
}

func (p peerIndex) add(m *Mutant, s *statement, change uint32) {
	p.statementOf[m], p.peers[peerKey{s, change}] = s, append(p.peers[peerKey{s, change}], m)
	if !slices.Contains(p.holders[s.digest], s.twins[0]) {
		p.holders[s.digest] = append(p.holders[s.digest], s.twins[0])
	}
}

func (p peerIndex) standingOf(m *Mutant, change uint32) standing {
	s := p.statementOf[m]
	if s == nil {
		return standing{}
	}
	alike := slices.DeleteFunc(slices.Clone(s.twins), func(twin *statement) bool { return twin.surroundings != s.surroundings })
	return standing{s.digest, s.surroundings, rankOf(s, s.twins), rankOf(s, alike), rankOf(m, p.peers[peerKey{s, change}])}
}

func rankOf[T comparable](one T, all []T) rank {
	return rank{uint16(slices.Index(all, one)), uint16(len(all))}
}

// PinOf returns the pin of one of the report's mutants, or of one of Singles.
func (l *Locator) PinOf(m *Mutant) Pin {
	m = cmp.Or(l.firsts[m], m)
	index, change := l.index(m.FunctionIndex), changeOf(m)
	function := index.function
	return Pin{id: m.ID, refers: index.byCode.statementOf[m].refers, pinDigests: pinDigests{
		Function: nameDigest(function.Name), Change: change, Version: index.version,
		Symbol: shortDigest(program.WithoutCloneSuffix(function.Symbol)), File: fileDigest(m.Source.File), Object: shortDigest(function.Object),
		Text: index.byText.standingOf(m, change), Code: index.byCode.standingOf(m, change),
	}}
}

// Find returns the mutant at a pin, or nil.
func (l *Locator) Find(pin Pin) *Mutant {
	var best *Mutant
	bestLikeness := -1
	for _, function := range l.named[pin.Function] {
		for _, m := range l.index(function).candidates(pin) {
			if likeness := pin.likeness(l.PinOf(m)); likeness > bestLikeness {
				best, bestLikeness = m, likeness
			}
		}
	}
	return l.Whole(best)
}

// candidates goes by the source where both builds have it, and otherwise by the code.
func (f *functionIndex) candidates(pin Pin) []*Mutant {
	found := f.byText.find(pin, pin.Text)
	byCode := f.byCode.find(pin, pin.Code)
	if byCode == nil && f.version == pin.Version { // only one of the builds may have line numbers
		for m := range f.byCode.statementOf {
			if m.ID == pin.id {
				byCode = append(byCode, m)
			}
		}
	}
	if found == nil && f.version == pin.Version && pin.Text.Statement != 0 {
		found = f.placedElsewhere(pin)
	}
	for _, m := range byCode {
		if pin.Text.Statement == 0 || f.byText.statementOf[m] == nil {
			found = append(found, m)
		}
	}
	return found
}

// placedElsewhere finds a mutant that the same code still has, and whose fault another version of goldrun has
// put in another statement than this one does. That statement must still be there.
func (f *functionIndex) placedElsewhere(pin Pin) (found []*Mutant) {
	for m, own := range f.byText.statementOf {
		if m.ID == pin.id && changeOf(m) == pin.Change && own.digest != pin.Text.Statement && own.standsBeside(pin.Text.Statement) {
			found = append(found, m)
		}
	}
	return found
}

func (p peerIndex) find(pin Pin, was standing) (found []*Mutant) {
	for _, holder := range p.holders[was.Statement] {
		peers := p.peers[peerKey{was.among(holder.twins, pin.refers), pin.Change}]
		if len(peers) == int(was.Peer.Of) && int(was.Peer.Index) < len(peers) {
			found = append(found, peers[was.Peer.Index])
		} else if i := slices.IndexFunc(peers, func(m *Mutant) bool { return m.ID == pin.id }); i >= 0 {
			found = append(found, peers[i]) // other mutators were chosen, or it is inlined more or less often
		}
	}
	return found
}

// among returns the twin that had a standing, or nil. The more twins have come or gone, the more of the
// surroundings must be as they were.
func (s standing) among(twins []*statement, refers []uint16) *statement {
	const some, most, all = 1, 2, 3
	var best []*statement
	agreement := some
	for _, twin := range twins {
		switch count := twin.agreement(s.surroundings); {
		case !isSubset(twin.refers, refers) && !isSubset(refers, twin.refers), count < agreement:
		case count > agreement:
			best, agreement = []*statement{twin}, count
		default:
			best = append(best, twin)
		}
	}
	if agreement == all && len(best) == int(s.Alike.Of) && int(s.Alike.Index) < len(best) {
		return best[s.Alike.Index]
	}
	if before := int(s.Twin.Of); len(twins) == before && int(s.Twin.Index) < before {
		if same := twins[s.Twin.Index]; slices.Contains(best, same) && (before == 1 || agreement >= most) {
			return same
		}
	}
	if len(best) == 1 && agreement >= most && len(twins) > int(s.Twin.Of) && s.Alike.Of == 1 {
		return best[0]
	}
	return nil
}

func isSubset(part, whole []uint16) bool {
	return !slices.ContainsFunc(part, func(name uint16) bool { return !slices.Contains(whole, name) })
}

// likeness is negative for the same statement in other code: in an overload, in a namesake from another
// file, or where a macro now stands for something else. Otherwise it ranks the versions of one function.
func (s Pin) likeness(other Pin) int {
	differ := func(a, b uint16) bool { return a != 0 && b != 0 && a != b }
	shared := slices.ContainsFunc(s.refers, func(name uint16) bool { return slices.Contains(other.refers, name) })
	refersElsewhere := len(s.refers) > 0 && len(other.refers) > 0 && !shared
	if refersElsewhere || differ(s.Symbol, other.Symbol) || differ(s.File, other.File) && s.id != other.id {
		return -1
	}
	likeness := 0
	for _, same := range []bool{s.Version == other.Version, s.Object == other.Object, s.id == other.id} {
		if likeness *= 2; same {
			likeness++
		}
	}
	return likeness
}
