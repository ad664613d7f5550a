package aarch64

import (
	"context"
	"fmt"
	"slices"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/isa/arm64"
)

type generator struct {
	plan emutest.Plan
	rows []*arm64.Row
	// families has the rows of each line of the table, so that one with a hundred spellings is drawn no more often.
	families [][]*arm64.Row
	subjects [subjectCount][][]*arm64.Row
	byOp     map[string][]*arm64.Row
}

// NewGenerator needs neither side: the table says what there is, and random words what it lacks.
func (*Arch) NewGenerator(_ context.Context, plan emutest.Plan) (emutest.Generator, error) {
	if plan.Code != nil {
		if err := screen(plan.Code, start); err != nil {
			return nil, fmt.Errorf("the code %x cannot be tested: %w", plan.Code, err)
		}
	}
	g := &generator{plan: plan, byOp: map[string][]*arm64.Row{}}
	dice := guest.NewDice(emutest.Plan{}, 0)
	for _, row := range rows() {
		in, exists := row.Random(dice.Rand, arm64.CPUFeatures)
		if !exists {
			continue
		}
		g.rows, g.families = append(g.rows, row), withRow(g.families, row)
		if subject, fits := subjectOf(&in); fits {
			g.subjects[subject] = withRow(g.subjects[subject], row)
		}
		if !row.Vector {
			g.byOp[row.Op] = append(g.byOp[row.Op], row)
		}
	}
	if chosen := g.chosen(); len(chosen) > 0 {
		g.rows, g.families = chosen, [][]*arm64.Row{chosen}
	}
	return g, nil
}

// chosen returns the rows that the plan wants, if it does not want all.
func (g *generator) chosen() []*arm64.Row {
	if g.plan.Chooses == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(g.rows), func(row *arm64.Row) bool { return !g.plan.Chooses(nameOf(row)) })
}

// withRow adds a row to its family, which is the last or a new one.
func withRow(families [][]*arm64.Row, row *arm64.Row) [][]*arm64.Row {
	if last := len(families) - 1; last >= 0 && families[last][0].SharesLine(row) {
		families[last] = append(families[last], row)
		return families
	}
	return append(families, []*arm64.Row{row})
}

// snippet is the code of some cases.
type snippet struct {
	list []arm64.Inst
	// counter is the register that counts a loop's rounds, if loops is set.
	counter arm64.Reg
	loops   bool
}

// deserves returns how many cases get the snippet: see guest.Snippet.
func (p snippet) deserves() int {
	in := &p.list[0]
	hasData := slices.ContainsFunc(in.Operands(), func(o arm64.Operand) bool { return o.Kind < arm64.Immediate || o.Kind == arm64.Condition })
	switch {
	case len(p.list) > 1:
	case !hasData && !jumpsToRegister(in):
		return 1
	case isFloating(in):
		return 64
	case in.Vector:
		return 32
	}
	return 16
}

// drawing is the making of one batch.
type drawing struct {
	*generator
	*guest.Dice
}

// rowsInTurn is how many rows each batch takes in the table's order, so that no row depends on luck.
const rowsInTurn = 10

func (g *generator) Batch(index uint64) []emutest.Case {
	d := &drawing{g, guest.NewDice(g.plan, index)}
	states := slices.Repeat(d.background(), emutest.BatchSize)
	return d.FillBatch(func(turn uint64) guest.Snippet {
		p := d.snippet(index*rowsInTurn+turn, turn < rowsInTurn)
		code := codeOf(p.list)
		if len(code) == 0 || screen(code, start) != nil {
			return guest.Snippet{}
		}
		return guest.Snippet{Code: code, Cases: p.deserves(), DrawData: func(c *emutest.Case) {
			c.State, states = states[:stateSize:stateSize], states[stateSize:]
			d.drawData(c, p)
		}}
	})
}

// snippet draws code, which may be none.
func (d *drawing) snippet(turn uint64, inTurn bool) snippet {
	switch strategy := d.plan.Strategy; {
	case d.plan.Code != nil:
		return snippet{list: decode(d.plan.Code)}
	case inTurn && strategy != emutest.Random:
		return d.alone(d.instance(d.rows[turn%uint64(len(d.rows))]))
	case strategy == emutest.Random || strategy != emutest.Assisted && d.IntN(100) < 40:
		return d.alone(d.word())
	case d.OneIn(3) && !d.plan.Singles:
		return d.sequence()
	}
	return d.alone(d.instance(guest.Pick(d.Dice, d.families...)...))
}

// instance draws an instruction of one of the rows. Many have a constant at an edge, or registers that are
// the same or number 31.
func (d *drawing) instance(rows ...*arm64.Row) arm64.Inst {
	row := guest.Pick(d.Dice, rows...)
	in, ok := row.Random(d.Rand, arm64.CPUFeatures)
	for !ok {
		in, ok = row.Random(d.Rand, arm64.CPUFeatures)
	}
	if _, isSystem := systemRegister(&in); isSystem && !d.OneIn(4) {
		return edited(in, 'i', uint32(guest.Pick(d.Dice, ownRegisters...)))
	}
	register := func() byte { return arm64.RegisterLetters[d.IntN(len(arm64.RegisterLetters))] }
	switch d.IntN(8) {
	case 0, 1:
		return edited(in, 'i', uint32(guest.Pick(d.Dice, 0, 1, ^uint64(0), d.Integer(1+d.IntN(16)))))
	case 2, 3:
		return edited(in, register(), in.Field('n'))
	case 4:
		return edited(in, register(), 31)
	}
	return in
}

// edited returns an instruction with another value in a field, or as it was if its row has no room for that.
func edited(in arm64.Inst, letter byte, value uint32) arm64.Inst {
	if changed := arm64.Decode(in.WithField(letter, value), arm64.CPUFeatures); changed.Row == in.Row {
		return changed
	}
	return in
}

// word draws bits with no regard to the CPU: at random, or a row of any CPU with a few bits flipped.
func (d *drawing) word() arm64.Inst {
	raw := d.Uint32()
	if row := guest.Pick(d.Dice, arm64.Rows()...); !d.OneIn(4) {
		raw = row.Value | raw&^row.Mask
		for range d.IntN(4) {
			raw ^= 1 << d.IntN(32)
		}
	}
	return arm64.Decode(raw, arm64.CPUFeatures)
}

// alone makes a snippet of one instruction, or none if that would jump to itself or the prologue.
func (d *drawing) alone(in arm64.Inst) snippet {
	if in.Find(arm64.Label) == nil {
		return snippet{list: []arm64.Inst{in}}
	}
	if !d.OneIn(4) {
		target := d.landing()
		if in.AccessSize() > 0 { // the only literal that is not 0
			target = start - instSize*uint64(d.IntN(3))
		}
		in = aimed(in, int64(target-start))
	}
	if offset := in.Find(arm64.Label).Imm; in.AccessSize() == 0 && -instSize <= offset && offset <= 0 {
		return snippet{}
	}
	return snippet{list: []arm64.Inst{in}}
}

func aimed(in arm64.Inst, offset int64) arm64.Inst { return edited(in, 'i', uint32(offset/instSize)) }

// landing returns a place in the filling.
func (d *drawing) landing() uint64 {
	const clearance = 80 // more than any code
	distance := uint64(clearance+d.IntN(emutest.PageSize/2-2*clearance)) &^ (instSize - 1)
	return start + distance*guest.Pick(d.Dice, 1, ^uint64(0))
}
