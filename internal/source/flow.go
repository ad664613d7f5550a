package source

// A flow links the statements of C and C++ as they are read. Where ways meet it puts a junction, which is a
// Statement that its function does not list.
type flow struct {
	// ends are the ways that lead to whatever is read next.
	ends []*[]*Statement
	// exit and turn are where break and continue go, and chooser is the switch that a label belongs to.
	exit, turn, chooser *Statement
	labels              map[string]*Statement
}

// arrive leads the open ways to a statement, and goes on from that.
func (f *flow) arrive(s *Statement) *Statement {
	for _, end := range f.ends {
		*end = append(*end, s)
	}
	f.ends = append(f.ends[:0], &s.Next)
	return s
}

// jump leads the open ways to a statement, or out of the function for nil.
func (f *flow) jump(to *Statement) {
	if to != nil {
		f.arrive(to)
	}
	f.ends = nil
}

func (f *flow) label(name string) *Statement {
	if f.labels == nil {
		f.labels = map[string]*Statement{}
	}
	if f.labels[name] == nil {
		f.labels[name] = &Statement{}
	}
	return f.labels[name]
}

// chosen adds the way from the present switch.
func (f *flow) chosen() {
	if f.chooser != nil {
		f.ends = append(f.ends, &f.chooser.Next)
	}
}

// within reads the body of a loop or a switch, and returns where a break in it goes.
func (f *flow) within(turn, chooser *Statement, read func()) (exit *Statement) {
	outer, exit := *f, &Statement{}
	f.exit, f.turn, f.chooser = exit, turn, chooser
	read()
	f.exit, f.turn, f.chooser = outer.exit, outer.turn, outer.chooser
	return exit
}

// leave goes on after a loop or a switch.
func (f *flow) leave(head, exit *Statement) {
	f.ends = append(f.ends, &head.Otherwise)
	f.arrive(exit)
}
