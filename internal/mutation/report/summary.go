package report

import "goldrun/internal/mutation"

// Summary counts verdicts and gives the three metrics, in percent.
type Summary struct {
	Mutants    int `json:"mutants"`
	Killed     int `json:"killed"`
	Timeout    int `json:"timeout"`
	Survived   int `json:"survived"`
	NotCovered int `json:"not_covered"`
	Equivalent int `json:"equivalent"`
	Ignored    int `json:"ignored"`
	Error      int `json:"error"`

	// Score is the share of the scored mutants that were detected, and MutationCoverage the share
	// that were reached. Both are 0 if there are none.
	Score               float64 `json:"score"`
	InstructionCoverage float64 `json:"instruction_coverage"`
	MutationCoverage    float64 `json:"mutation_coverage"`

	// KilledByCrash is the part of Killed that a target with other memory protection may not see.
	KilledByCrash int `json:"killed_by_crash"`
	// NeverInfected and Unnoticed are parts of Survived.
	NeverInfected int `json:"never_infected"`
	Unnoticed     int `json:"unnoticed"`

	Instructions        int `json:"instructions"`
	CoveredInstructions int `json:"covered_instructions"`
}

// Detected returns the number of mutants that the tests noticed.
func (s *Summary) Detected() int { return s.Killed + s.Timeout }

// Undetected returns the number of mutants that count against the score.
func (s *Summary) Undetected() int { return s.Survived + s.NotCovered + s.Error }

// Scored returns the number of mutants that are neither equivalent nor ignored.
func (s *Summary) Scored() int { return s.Detected() + s.Undetected() }

// Add counts one verdict. It leaves the metrics as they are.
func (s *Summary) Add(verdict *mutation.Verdict) {
	s.Mutants++
	switch verdict.Status {
	case mutation.Killed:
		s.Killed++
		if verdict.Reason == mutation.ByCrash {
			s.KilledByCrash++
		}
	case mutation.Timeout:
		s.Timeout++
	case mutation.Survived:
		s.Survived++
		switch verdict.Survival {
		case mutation.NeverInfected:
			s.NeverInfected++
		case mutation.Unnoticed:
			s.Unnoticed++
		}
	case mutation.NotCovered:
		s.NotCovered++
	case mutation.Equivalent:
		s.Equivalent++
	case mutation.Ignored:
		s.Ignored++
	case mutation.Error:
		s.Error++
	}
}

func (s *Summary) addInstructions(instructions []Instruction) {
	s.Instructions += len(instructions)
	for i := range instructions {
		if len(instructions[i].ReachedBy) > 0 {
			s.CoveredInstructions++
		}
	}
}

func (s *Summary) computeMetrics() {
	s.Score = percent(s.Detected(), s.Scored())
	s.MutationCoverage = percent(s.Scored()-s.NotCovered, s.Scored())
	s.InstructionCoverage = percent(s.CoveredInstructions, s.Instructions)
}

func percent(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * float64(part) / float64(whole)
}

// Recount derives the summaries, curves, killing cases and test cases from the mutants and the functions.
// Whoever changes those calls it.
func (r *Report) Recount() {
	r.Summary = Summary{}
	for i := range r.Functions {
		function := &r.Functions[i]
		function.Summary = Summary{}
		function.Summary.addInstructions(function.Instructions)
		r.Summary.addInstructions(function.Instructions)
	}
	for i := range r.Mutants {
		mutant := &r.Mutants[i]
		r.Summary.Add(&mutant.Verdict)
		r.Functions[mutant.FunctionIndex].Summary.Add(&mutant.Verdict)
	}
	for i := range r.Functions {
		r.Functions[i].Summary.computeMetrics()
	}
	r.Summary.computeMetrics()
	r.traceCurves()
	r.weighTests()
	r.recountSolved()
}

// Of returns the number of mutants with a status.
func (s *Summary) Of(status mutation.Status) int {
	return map[mutation.Status]int{
		mutation.Killed: s.Killed, mutation.Timeout: s.Timeout, mutation.Survived: s.Survived,
		mutation.NotCovered: s.NotCovered, mutation.Equivalent: s.Equivalent, mutation.Ignored: s.Ignored,
		mutation.Error: s.Error,
	}[status]
}
