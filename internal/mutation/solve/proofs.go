package solve

// obstacle is why a mutant has no proof.
type obstacle struct{ Name, Sentence string }

func (s *solver) prove() error { return nil }
