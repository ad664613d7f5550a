package edit

import (
	"errors"
	"fmt"

	"goldrun/internal/isa"
	"goldrun/internal/program"
)

// ConditionStep gives an instruction another condition. Never leaves it out.
func (f *Function) ConditionStep(in *program.Instruction, to isa.Cond) Step {
	return Step{in.Addr, f.Form(in).Cond.String() + "->" + to.String()}
}

// changeCondition applies "MI->NV".
func (d *draft) changeCondition(s isa.Spelling) (isa.Outcome, error) {
	current := d.Editor.Form(&d.inst).Cond
	from, _ := isa.ParseCond(s.From)
	to, ok := isa.ParseCond(s.To)
	if !ok {
		return isa.Outcome{}, fmt.Errorf("%q is no condition; AL is always and NV is never", s.To)
	}
	if s.Swap && to == current {
		from, to = to, from
	}
	if from != current {
		return isa.Outcome{}, isa.Mismatch("has the condition " + current.String())
	}
	var err error
	d.inst, err = d.Editor.WithCondition(&d.inst, to)
	return isa.Outcome{Spelling: from.String() + "->" + to.String(), Sentence: d.conditionSentence(from, to)}, err
}

// limitToOnce applies "once 3", which confines the instruction's other edits to its third execution.
func (d *draft) limitToOnce(s isa.Spelling) (isa.Outcome, error) {
	execution, err := isa.ParseNumber(s.To, 32)
	if err == nil && (execution == 0 || s.To[0] == '-') {
		err = errors.New("executions are counted from 1")
	}
	d.once = uint32(execution)
	return isa.Outcome{Spelling: fmt.Sprint("once ", execution), Sentence: fmt.Sprint("only in execution number ", execution)}, err
}

func (d *draft) conditionSentence(from, to isa.Cond) string {
	in, forced := d.site, to >= isa.Always
	computes := forced && from != isa.Always && !in.Conditional && in.Role == program.RolePlain
	switch {
	case computes && d.Meaning(in).GivesTruth():
		return "the comparison is always " + [...]string{"true", "false"}[to&1]
	case computes && d.OnlyCompares(in):
		return "the comparison is " + [...]string{"always", "never"}[to&1] + " made"
	case computes:
		return "the selection always takes its " + [...]string{"first", "second"}[to&1] + " value"
	case forced && in.Role == program.RoleJump:
		return "the branch is " + [...]string{"always", "never"}[to&1] + " taken"
	case to == isa.Never:
		return d.PhraseOf(in) + " is left out"
	case to == isa.Always:
		return d.PhraseOf(in) + " happens whatever the condition"
	case to == from.Not():
		return "the condition is negated"
	case from == isa.Always:
		return d.PhraseOf(in) + " happens only on " + to.String()
	}
	return "the condition " + from.String() + " behaves as " + to.String()
}
