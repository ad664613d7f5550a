package memory

// mark has the pages that were written since Mark, as they were then.
type mark struct {
	kept  bool
	pages []markedPage
}

type markedPage struct {
	number pageNumber
	data   pageData
}

const mostMarkedPages = 4

// Mark is a Snapshot for a stretch of a few instructions. It allocates nothing, and serves only AsAtMark.
func (m *Memory) Mark() {
	for _, page := range m.changed {
		if m.attributes[page]&written != 0 {
			m.update(page, 0, written)
		}
	}
	m.mark = mark{kept: true, pages: m.mark.pages[:0]}
}

// keepForMark comes before the first write to a page.
func (m *Memory) keepForMark(page pageNumber) {
	if len(m.mark.pages) == mostMarkedPages {
		m.mark.kept = false
	} else if m.mark.kept {
		m.mark.pages = append(m.mark.pages, markedPage{page, *m.contents(page)})
	}
}

// AsAtMark reports whether every byte is as it was at Mark, and forgets that. It may err towards no.
func (m *Memory) AsAtMark() bool {
	same := m.mark.kept
	for i := 0; same && i < len(m.mark.pages); i++ {
		page := &m.mark.pages[i]
		same = *m.contents(page.number) == page.data
	}
	m.mark.kept = false
	return same
}
