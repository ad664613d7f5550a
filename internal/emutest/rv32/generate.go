package rv32

import (
	"context"
	"fmt"
	"slices"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/isa/riscv"
)

type generator struct {
	*Arch
	plan      emutest.Plan
	supported []*riscv.Row
	// byOp has the supported rows of each operation.
	byOp map[riscv.Op][]*riscv.Row
}

// NewGenerator needs neither side: the table says what there is, and random words what it lacks.
func (a *Arch) NewGenerator(_ context.Context, plan emutest.Plan) (emutest.Generator, error) {
	if plan.Code != nil {
		if err := a.screen(plan.Code, start); err != nil {
			return nil, fmt.Errorf("the code %x cannot be tested: %w", plan.Code, err)
		}
	}
	g := &generator{Arch: a, plan: plan, supported: a.rows(), byOp: map[riscv.Op][]*riscv.Row{}}
	dice := guest.NewDice(emutest.Plan{}, 0)
	for _, row := range g.supported {
		in, _ := row.Random(dice.Rand, a.features)
		g.byOp[in.Op] = append(g.byOp[in.Op], row)
	}
	return g, nil
}

// snippet is the code of some cases.
type snippet struct {
	list []placed
	// counter is the register that counts a loop's rounds, or Zero.
	counter riscv.Reg
}

func (p snippet) code() (code []byte) {
	for _, in := range p.list {
		code = append(code, in.Bytes()...)
	}
	return code
}

// deserves returns how many cases get the snippet: see guest.Snippet.
func (p snippet) deserves() int {
	switch in := &p.list[0]; {
	case len(p.list) > 1:
	case !isVariable(in.Rs1) && !isVariable(in.Rs2) && !accessesCSR(&in.Inst):
		return 1
	case in.Op.Between(riscv.FMADDS, riscv.FCLASSS):
		return 64
	}
	return 16
}

// drawing is the making of one batch.
type drawing struct {
	*generator
	*guest.Dice
}

// rowsInTurn is how many rows each batch takes in the table's order, so that no row depends on luck.
const rowsInTurn = 4

func (g *generator) Batch(index uint64) []emutest.Case {
	d := &drawing{g, guest.NewDice(g.plan, index)}
	states := slices.Repeat(d.background(), emutest.BatchSize)
	return d.FillBatch(func(turn uint64) guest.Snippet {
		p := d.snippet(index*rowsInTurn+turn, turn < rowsInTurn)
		code := p.code()
		if len(code) == 0 || d.screen(code, p.list[0].address) != nil {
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
	pc := uint32(start)
	if d.features.Has(riscv.C) && d.OneIn(2) {
		pc += 2
	}
	switch strategy := d.plan.Strategy; {
	case d.plan.Code != nil:
		return snippet{list: d.decode(d.plan.Code, pc)}
	case inTurn && strategy != emutest.Random:
		return d.alone(d.instance(d.supported[turn%uint64(len(d.supported))]), pc)
	case strategy == emutest.Random || strategy != emutest.Assisted && d.IntN(100) < 40:
		return d.alone(d.word(), pc)
	case d.OneIn(4) && !d.plan.Singles:
		return d.sequence(pc)
	}
	return d.alone(d.instance(d.supported...), pc)
}

// instance draws an instruction of one of the rows. Many have a constant at an edge, or registers that are
// the same or zero.
func (d *drawing) instance(rows ...*riscv.Row) riscv.Inst {
	row := guest.Pick(d.Dice, rows...)
	in, ok := row.Random(d.Rand, d.features)
	for !ok {
		in, ok = row.Random(d.Rand, d.features)
	}
	if accessesCSR(&in) && !d.OneIn(4) {
		in = d.edited(in, func(in *riscv.Inst) { in.Offset = int32(guest.Pick(d.Dice, riscv.FFlags, riscv.FRM, riscv.FCSR)) })
	}
	return d.edited(in, func(in *riscv.Inst) {
		switch d.IntN(10) {
		case 0, 1:
			in.Imm = int32(d.Integer(12)) << 20 >> 20
		case 2:
			in.Imm = guest.Pick[int32](d.Dice, 0, 1, -1, 31, -32)
		case 3:
			*guest.Pick(d.Dice, &in.Rd, &in.Rs2, &in.Rs3) = in.Rs1
		case 4:
			*guest.Pick(d.Dice, &in.Rd, &in.Rs1, &in.Rs2) = riscv.Zero
		case 5, 6:
			in.Rounding = riscv.Dynamic
		}
	})
}

// edited returns an instruction with other operands, or as it was if its row has no room for those.
func (d *drawing) edited(in riscv.Inst, edit func(*riscv.Inst)) riscv.Inst {
	changed := in
	if edit(&changed); changed != in {
		if encoded, ok := riscv.Encode(changed, in.Size, d.features); ok && encoded.Row == in.Row {
			return encoded
		}
	}
	return in
}

// word draws bits with no regard to the CPU: at random, or a row of any CPU with a few bits flipped.
func (d *drawing) word() riscv.Inst {
	raw := d.Uint32() | guest.Pick[uint32](d.Dice, 0, 3)
	if row := guest.Pick(d.Dice, riscv.Rows()...); !d.OneIn(4) {
		raw = row.Value | d.Uint32()&^row.Mask
		for range d.IntN(4) {
			raw ^= 1 << d.IntN(8*int(row.Size))
		}
	}
	return riscv.Decode(raw, d.features)
}

// alone makes a snippet of one instruction, or none if that would jump into itself or the prologue.
func (d *drawing) alone(in riscv.Inst, pc uint32) snippet {
	if in.Op == riscv.JAL && !d.OneIn(4) {
		in = d.edited(in, func(in *riscv.Inst) { in.Offset = int32(d.landing() - pc) })
	}
	if (in.Op == riscv.JAL || in.Op == riscv.BRANCH) && !d.features.Has(riscv.C) && !d.OneIn(32) { // or QEMU would give up
		in = d.edited(in, func(in *riscv.Inst) { in.Offset &^= 3 })
	}
	if (in.Op == riscv.JAL || in.Op == riscv.BRANCH) && in.Offset >= -int32(len(prologue)) && in.Offset < int32(in.Size) {
		return snippet{}
	}
	return snippet{list: []placed{{in, pc}}}
}

// landing returns a place in the filling.
func (d *drawing) landing() uint32 {
	const clearance = 80 // more than any code
	distance := uint32(clearance+d.IntN(emutest.PageSize/2-2*clearance)) &^ 1
	if !d.features.Has(riscv.C) && !d.OneIn(256) {
		distance &^= 3
	}
	return start + distance*guest.Pick(d.Dice, 1, ^uint32(0))
}
