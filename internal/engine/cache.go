package engine

import (
	"slices"

	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/interp"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
)

// maxTranslations bounds the memory that a guest can fill by running new code without end.
const maxTranslations = 1 << 18

// cache knows which bytes each translation was made from. The blocks are the back end's to keep.
type cache struct {
	byPage    map[ir.Address]*codePage
	steps     map[uint64]*interp.Program // single instructions
	recent    [1024]*interp.Program      // of steps, by address
	changedBy map[*Hook][]*translated    // some may have been dropped
	count     int
	doomed    []*translated
}

// translated is a block or a step.
type translated struct {
	entry   ir.Entry
	step    bool
	dropped bool
	path    []backend.Step // of a trace
	pages   []ir.Address
	room    [2]ir.Address // for the usual number of pages
}

// span is a range of bytes within one page.
type span struct{ first, last ir.Address }

func (s span) page() ir.Address { return s.first >> memory.PageBits }

// codePage is a page that translations have been made from.
type codePage struct {
	dependencies []dependency
	// calmAt is the Engine.executed from which traces may hold its code again.
	calmAt uint64
}

// dependency says that a translation was made from a span.
type dependency struct {
	span
	*translated
}

func newCache() cache {
	return cache{byPage: map[ir.Address]*codePage{}, steps: map[uint64]*interp.Program{}, changedBy: map[*Hook][]*translated{}}
}

// addBlock translates the code at an entry for the back end: as a trace, if there is a path from there.
func (e *Engine) addBlock(entry ir.Entry, path []backend.Step) *memory.Fault {
	limit := maxBlockLength
	if path != nil {
		limit = maxTraceLength
	}
	block, fault := e.translator.translate(entry, limit, path)
	if fault != nil {
		return fault
	}
	e.translator.optimize(block)
	if e.cache.count >= maxTranslations || !e.backend.Add(block) {
		e.InvalidateAll()
		if path != nil {
			return nil // the path may not be hot for long, and the block comes back by itself
		}
		if !e.backend.Add(block) {
			panic("engine: a block does not fit in an empty code cache")
		}
	}
	e.record(&translated{entry: entry, path: e.translator.route.taken})
	return nil
}

func (e *Engine) stepProgram(entry ir.Entry) (*interp.Program, *memory.Fault) {
	recent := e.cache.recentStep(entry)
	if *recent != nil && (*recent).Block().Entry == entry {
		return *recent, nil
	}
	if program := e.cache.steps[entry.Key()]; program != nil {
		*recent = program
		return program, nil
	}
	block, fault := e.translator.translate(entry, 1, nil)
	if fault != nil {
		return nil, fault
	}
	program := interp.Prepare(block)
	e.cache.steps[entry.Key()] = program
	e.record(&translated{entry: entry, step: true})
	return program, nil
}

func (c *cache) recentStep(entry ir.Entry) **interp.Program {
	return &c.recent[entry.Address/2%ir.Address(len(c.recent))]
}

// record notes what the latest translation depends on.
func (e *Engine) record(t *translated) {
	t.pages = t.room[:0]
	for _, source := range e.translator.sources {
		page := e.cache.byPage[source.page()]
		if page == nil {
			page = &codePage{}
			e.cache.byPage[source.page()] = page
		}
		if len(page.dependencies) == 0 {
			e.Memory.MarkTranslated(source.first, 1)
		}
		page.dependencies = append(page.dependencies, dependency{source, t})
		if !slices.Contains(t.pages, source.page()) {
			t.pages = append(t.pages, source.page())
		}
	}
	for _, hook := range e.translator.changers {
		changed := e.cache.changedBy[hook]
		if len(changed) == cap(changed) {
			changed = slices.DeleteFunc(changed, func(old *translated) bool { return old.dropped })
			changed = slices.Grow(changed, len(changed))
		}
		e.cache.changedBy[hook] = append(changed, t)
	}
	e.cache.count++
}

// Invalidate drops the translations made from any byte of a range. Changes to memory do this by
// themselves. It must not be called from an ir.Helper.
func (e *Engine) Invalidate(address, size ir.Address) {
	space := e.Memory.Space()
	if size == 0 || address >= space {
		return
	}
	last := address + min(size, space-address) - 1
	doomed := e.cache.doomed[:0]
	for number := address >> memory.PageBits; number <= last>>memory.PageBits; number++ {
		if page := e.cache.byPage[number]; page != nil {
			for _, d := range page.dependencies {
				if d.first <= last && d.last >= address {
					doomed, page.calmAt = append(doomed, d.translated), e.executed+calmPeriods*uint64(e.options.samplePeriod)
				}
			}
		}
	}
	for _, t := range doomed {
		e.drop(t)
	}
	e.cache.doomed = doomed
}

// blockAt returns the block at an entry, or nil.
func (e *Engine) blockAt(entry ir.Entry) *translated {
	if page := e.cache.byPage[entry.Address>>memory.PageBits]; page != nil {
		for _, d := range page.dependencies {
			if d.first <= entry.Address && entry.Address <= d.last && d.entry == entry && !d.step {
				return d.translated
			}
		}
	}
	return nil
}

func (e *Engine) drop(t *translated) {
	if t.dropped {
		return
	}
	if t.step {
		delete(e.cache.steps, t.entry.Key())
		*e.cache.recentStep(t.entry) = nil
	} else {
		e.backend.Remove(t.entry)
	}
	t.dropped = true
	e.cache.count--
	for _, number := range t.pages {
		page := e.cache.byPage[number]
		list := page.dependencies
		for i := len(list) - 1; i >= 0; i-- {
			if list[i].translated == t {
				list[i], list = list[len(list)-1], list[:len(list)-1]
			}
		}
		if page.dependencies = list; len(list) == 0 {
			e.Memory.UnmarkTranslated(number << memory.PageBits)
		}
	}
}

// InvalidateAll drops every translation.
func (e *Engine) InvalidateAll() {
	for page := range e.cache.byPage {
		e.Memory.UnmarkTranslated(page << memory.PageBits)
	}
	clear(e.cache.byPage)
	clear(e.cache.steps)
	clear(e.cache.recent[:])
	clear(e.cache.changedBy)
	e.cache.count = 0
	e.backend.Clear()
}
