package aarch32

import (
	"context"
	"fmt"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/isa/arm32/arm"
)

type generator struct {
	*Arch
	plan      emutest.Plan
	everyRow  []*arm.Row // of any CPU
	supported []*arm.Row
	// The rows that the CPU has, by instruction set: ARM first, then Thumb.
	rows [2]rowSets
	// given lists the ways in which the plan's own code can run.
	given []*snippet
}

type rowSets struct {
	all, core, floating []*arm.Row
	// common are those that set or use flags, move data and branch: what an optimiser works on.
	common []*arm.Row
}

func setOf(thumb bool) int {
	if thumb {
		return 1
	}
	return 0
}

// NewGenerator needs neither side: the table says what there is, and random words what it lacks.
func (a *Arch) NewGenerator(_ context.Context, plan emutest.Plan) (emutest.Generator, error) {
	g := &generator{Arch: a, plan: plan, everyRow: arm.Rows()}
	for _, row := range g.everyRow {
		if !row.Supported(a.cpu.Features) {
			continue
		}
		g.supported = append(g.supported, row)
		sets := &g.rows[setOf(row.Thumb)]
		sets.all = append(sets.all, row)
		if !row.Op.IsVector() {
			sets.core = append(sets.core, row)
		} else if row.Op <= arm.VSEL {
			sets.floating = append(sets.floating, row)
		}
		if row.Op.Between(arm.AND, arm.MLA) || row.Op.Between(arm.LDR, arm.STRD) || row.Op == arm.LDM || row.Op == arm.STM {
			sets.common = append(sets.common, row)
		}
	}
	if plan.Code == nil {
		return g, nil
	}
	var refusal error
	for _, thumb := range []bool{true, false} {
		if !thumb && (a.has(arm.MProfile) || len(plan.Code)%4 != 0) {
			continue
		}
		if err := a.screen(plan.Code, a.start(thumb)); err != nil {
			refusal = err
		} else {
			g.given = append(g.given, a.newSnippet(plan.Code, a.start(thumb)))
		}
	}
	if len(g.given) == 0 {
		return nil, fmt.Errorf("the code %x cannot be tested: %w", plan.Code, refusal)
	}
	return g, nil
}

// snippet is the code of some cases.
type snippet struct {
	code []byte
	pc   uint32
	list []placed
	// uses is what each instruction reads.
	uses []registerSet
	// touched is all that the instructions read or write.
	touched registerSet
	// counter is the register that counts a loop's rounds, or NoReg.
	counter arm.Reg
}

func (a *Arch) newSnippet(code []byte, pc uint32) *snippet {
	p := &snippet{code: code, pc: pc, list: a.decode(code, pc), counter: arm.NoReg}
	for i := range p.list {
		reads, writes := effectsOf(&p.list[i].Inst)
		p.uses, p.touched = append(p.uses, reads), p.touched.Union(reads).Union(writes)
	}
	return p
}

// deserves returns how many cases get the snippet: see guest.Snippet.
func (p *snippet) deserves() int {
	switch in := &p.list[0]; {
	case len(p.list) > 1:
	case in.Op == arm.Undefined || in.Unpredictable || p.touched.Empty():
		return 2
	case !in.SIMD && in.Vm != arm.NoVReg && in.Op != arm.VMOV, p.touched.Flags&arm.FlagQ != 0 && in.Op < arm.B:
		return 64
	}
	return 16
}

// drawing is the making of one batch.
type drawing struct {
	*generator
	*guest.Dice
	background state  // what the registers that a case leaves alone hold
	spare      []byte // room for states and memory
}

func (g *generator) Batch(index uint64) []emutest.Case {
	d := &drawing{generator: g, Dice: guest.NewDice(g.plan, index)}
	d.drawBackground()
	return d.FillBatch(func(turn uint64) guest.Snippet {
		var p *snippet
		if turn < rowsInTurn && g.given == nil && g.plan.Strategy != emutest.Random {
			p = d.nextInTurn(index*rowsInTurn + turn)
		} else {
			p = d.snippet()
		}
		if p == nil || d.screen(p.code, p.pc) != nil {
			return guest.Snippet{}
		}
		return guest.Snippet{Code: p.code, Cases: p.deserves(), DrawData: func(c *emutest.Case) { d.drawData(c, p) }}
	})
}

// snippet draws code, or gives up with nil.
func (d *drawing) snippet() *snippet {
	if d.given != nil {
		return guest.Pick(d.Dice, d.given...)
	}
	thumb := d.has(arm.MProfile) || d.OneIn(2)
	pc := d.start(thumb)
	if thumb && d.OneIn(2) {
		pc += 2
	}
	var p *snippet
	switch share := d.IntN(100); {
	case d.plan.Strategy == emutest.Random || d.plan.Strategy != emutest.Assisted && share < 40:
		p = d.alone(d.word(thumb), pc)
	case d.OneIn(4) && !d.plan.Singles:
		p = d.sequence(pc)
	case d.OneIn(6) && d.options.Mutate != nil:
		p = d.alone(d.mutant(thumb), pc)
	default:
		p = d.alone(d.instance(d.rows[setOf(thumb)].all, 0), pc)
	}
	return p
}

// rowsInTurn is how many rows each batch takes in the table's order, so that no row depends on luck.
const rowsInTurn = 8

func (d *drawing) nextInTurn(turn uint64) *snippet {
	row := d.supported[turn%uint64(len(d.supported))]
	for range 200 {
		if in, ok := row.Random(d.Rand, 0, d.cpu.Features); ok && !in.Unpredictable {
			if p := d.alone(in, d.start(in.Thumb)); p != nil {
				return p
			}
		}
	}
	return nil
}

// instance draws an instruction of one of the rows. Most are unconditional and not UNPREDICTABLE.
func (d *drawing) instance(rows []*arm.Row, it arm.ITState) arm.Inst {
	for {
		in, ok := guest.Pick(d.Dice, rows...).Random(d.Rand, it, d.cpu.Features)
		for tries := guest.Pick(d.Dice, 0, 1, 50, 50, 50, 50); ok && in.Unpredictable && tries > 0; tries-- {
			in, ok = in.Row.Random(d.Rand, it, d.cpu.Features)
		}
		if !ok {
			continue
		}
		if !in.Thumb && in.Cond < arm.AL && !d.OneIn(4) {
			in = arm.DecodeWord(in.Raw&0x0fffffff|uint32(arm.AL)<<28, false, 0, d.cpu.Features)
		}
		return in
	}
}

// word draws bits with no regard to the CPU: at random, or a row of any CPU with a few bits flipped.
func (d *drawing) word(thumb bool) arm.Inst {
	raw := d.Uint32()
	if row := guest.Pick(d.Dice, d.everyRow...); row.Thumb == thumb {
		raw = row.Value | raw&^row.Mask&uint32(guest.Ones(8*int(row.Size)))
		for range d.IntN(3) {
			raw ^= 1 << d.IntN(8*int(row.Size))
		}
		if row.Size == 2 {
			raw <<= 16
		}
	} else if thumb && !d.OneIn(4) {
		raw |= 0xe0000000
	}
	if !thumb {
		return arm.DecodeWord(raw, false, 0, d.cpu.Features)
	}
	return arm.Decode(le.AppendUint32(nil, raw>>16|raw<<16), true, 0, d.cpu.Features)
}

func (d *drawing) mutant(thumb bool) arm.Inst {
	original := d.instance(d.rows[setOf(thumb)].all, 0)
	if mutants := d.options.Mutate(original, d.cpu.Features); len(mutants) > 0 {
		if encoded, ok := arm.Encode(guest.Pick(d.Dice, mutants...), 0, d.cpu.Features); ok {
			return encoded
		}
	}
	return original
}

// alone makes a snippet of one instruction, or nil if it cannot be kept in bounds.
func (d *drawing) alone(in arm.Inst, pc uint32) *snippet {
	if _, _, direct := in.Target(0); direct && (d.has(arm.MProfile) || d.OneIn(2)) {
		if near, ok := d.retarget(in, pc&^1, d.landing(in.Thumb == (in.Op != arm.BLX))); ok {
			in = near
		}
	}
	if !d.containable(&placed{in, pc &^ 1}) {
		return nil
	}
	return d.newSnippet(in.Bytes(), pc)
}

// retarget points a direct branch at an address.
func (d *drawing) retarget(in arm.Inst, address, target uint32) (arm.Inst, bool) {
	old, _, _ := in.Target(address)
	in.Imm += target&^1 - old
	return arm.Encode(in, int(in.Size), d.cpu.Features)
}

// landing returns a place in the filling, with the low bit set for Thumb.
func (d *drawing) landing(thumb bool) uint32 {
	const clearance = 80 // more than any code
	distance := uint32(clearance + d.IntN(halfPage/2-2*clearance))
	if d.OneIn(2) {
		distance = -distance
	}
	if thumb {
		return d.start(true) + distance&^1
	}
	return d.start(false) + distance&^3
}
