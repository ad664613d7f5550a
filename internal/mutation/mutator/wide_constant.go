package mutator

import (
	"slices"

	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/program"
)

// wrongWideConstant makes the mutant of a constant that needs more than 32 bits of a register, and reports whether it is one.
func (g *generator) wrongWideConstant(in *program.Instruction) bool {
	parts := []*program.Instruction{in}
	for users := g.users(in); len(users) == 1 && g.completes(users[0], parts[len(parts)-1]); users = g.users(users[0]) {
		parts = append(parts, users[0])
	}
	last := parts[len(parts)-1]
	whole, known := g.Values().Number(g.Values().Result(last))
	if !known || isa.FitsWord(whole) {
		return false
	}
	computesWithIt := func(user *program.Instruction) bool { return !g.onlyMoves(user, g.destination(last)) }
	const exponentLsb, topLsb = 52, 48
	var p proposal
	switch isDouble := looksLikeFloat(whole>>32) && !slices.ContainsFunc(g.users(last), computesWithIt); {
	case isDouble && g.Form(last).Constant.Lsb == topLsb:
		p = g.withConstant(last, whole>>topLsb+1<<(exponentLsb-topLsb))
		p.sentence = doubledSentence(whole)
	case isDouble && last == in:
		p = one(in, "Op2->"+isa.Hex(whole+1<<exponentLsb))
		p.sentence = doubledSentence(whole)
	case g.isProgrammersConstant(in):
		// The lowest bits are those of the last part that sets them.
		lowest := in
		for _, part := range parts {
			if g.Form(part).Constant.Lsb == 0 {
				lowest = part
			}
		}
		step := nearby(uint32(whole)) - uint32(whole)
		p = g.withConstant(lowest, g.Form(lowest).Constant.Value+step)
		p.sentence = isa.ConstantSentence(isa.Hex(whole), isa.Hex(whole+uint64(int32(step))))
	}
	g.addIfLive(p)
	return true
}

func doubledSentence(bits uint64) string {
	return isa.ConstantSentence(edit.DataText(bits, 8, true), edit.DataText(doubled(bits, 8), 8, true))
}
