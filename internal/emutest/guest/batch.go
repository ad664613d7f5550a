package guest

import "goldrun/internal/emutest"

// Snippet is code that several cases share, each with data of its own.
type Snippet struct {
	Code []byte
	// Cases is how many it deserves. Translating is costly in every emulator, so one with many corners gets many.
	Cases int
	// DrawData gives a case its first state.
	DrawData func(c *emutest.Case)
}

// FillBatch fills a batch with the snippets that draw gives for each turn. One that deserves no case is passed over.
func (d *Dice) FillBatch(draw func(turn uint64) Snippet) []emutest.Case {
	seed, cases := d.Uint32()|1, make([]emutest.Case, 0, emutest.BatchSize)
	for turn := uint64(0); len(cases) < emutest.BatchSize; turn++ {
		snippet := draw(turn)
		for i := range min(snippet.Cases, emutest.BatchSize-len(cases)) {
			cases = append(cases, emutest.Case{Code: snippet.Code, Seed: seed, Expendable: i > 0})
			snippet.DrawData(&cases[len(cases)-1])
		}
	}
	return cases
}
