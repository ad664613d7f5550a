package solve

import (
	"slices"

	"goldrun/internal/mutation/prove"
	"goldrun/internal/terminal"
)

func (s *solver) proverOptions() prove.Options {
	return prove.Options{Effort: s.Effort, CaDiCaL: s.CaDiCaL}
}

// prove is for the mutants that a search has left: most others die sooner than a proof would fail.
// With quickly it finds only the easy proofs, and gives no reason for the rest.
func (s *solver) prove(stageName string, cases []*solving, quickly bool) error {
	cases = slices.DeleteFunc(slices.Clone(cases), func(c *solving) bool { return !c.awaitsProof() })
	progress := terminal.NewProgress(s.Notes, "proofs", len(cases))
	defer progress.Done()
	provers := make([]*prove.Prover, s.Jobs)
	proofs, err := runStage(s, stage{stageName, len(cases), progress, cases}, func(seat, i int) (proof prove.Proof, err error) {
		// A prover gets its seat back only if the job leaves it whole.
		prover := provers[seat]
		if provers[seat] = nil; prover == nil {
			prover = prove.New(s.proverOptions())
		}
		if quickly {
			proof, err = prover.ProveQuickly(s.ctx, cases[i].Changes)
			proof.Reason = ""
		} else {
			proof, err = prover.Prove(s.ctx, cases[i].Changes)
		}
		provers[seat] = prover
		return proof, err
	})
	for i, c := range cases {
		c.proof, c.obstacle = proofs[i].Text, proofs[i].Reason
	}
	return err
}
