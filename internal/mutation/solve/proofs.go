package solve

import (
	"goldrun/internal/mutation/prove"
	"goldrun/internal/terminal"
)

func (s *solver) proverOptions() prove.Options {
	return prove.Options{Effort: s.Effort, CaDiCaL: s.CaDiCaL}
}

// prove is for the mutants that a first, short search has left: most others die sooner than a proof would fail.
func (s *solver) prove(stageName string, cases []*solving) error {
	progress := terminal.NewProgress(s.Notes, "proofs", len(cases))
	defer progress.Done()
	provers := make([]*prove.Prover, s.Jobs)
	proofs, err := runStage(s, stage{stageName, len(cases), progress}, func(seat, i int) (prove.Proof, error) {
		if provers[seat] == nil {
			provers[seat] = prove.New(s.proverOptions())
		}
		return provers[seat].Prove(s.ctx, cases[i].Changes)
	})
	for i, c := range cases {
		c.proof, c.obstacle = proofs[i].Text, proofs[i].Reason
	}
	return err
}
