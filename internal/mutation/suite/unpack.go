package suite

import (
	"maps"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// withUnpacked gives firmware the code that its start-up unpacks into RAM.
func (s *Suite) withUnpacked(object *program.Object) (*program.Object, error) {
	index := slices.IndexFunc(s.Goldens, func(golden *campaign.Golden) bool { return golden.Test.Program == object.Origin() })
	if index < 0 || object.PackedCode() == nil {
		return object, nil
	}
	code, err := watchUnpacking(s.Goldens[index], object.PackedCode())
	if code == nil {
		return object, err
	}
	return object.WithUnpacked(code), nil
}

// watchUnpacking repeats a golden run, and reads each stretch when it first runs or else at the end.
func watchUnpacking(golden *campaign.Golden, stretches []objfile.Range) (code []objfile.Load, err error) {
	guest, err := golden.Test.Boot()
	if err != nil {
		return nil, err
	}
	defer guest.Close()
	e, held := guest.Engine(), map[ir.Address][]byte{}
	read := func(stretch objfile.Range) {
		data := make([]byte, stretch.End-stretch.Start)
		isFilled := e.Memory.Inspect(stretch.Start, data) == nil && slices.Max(data) != 0
		if held[stretch.Start] == nil && isFilled {
			held[stretch.Start] = data
		}
	}
	hook := &engine.Hook{Order: machine.OrderCoverage, BeforeInstruction: func(t *engine.Translation, in *engine.Instruction) {
		index := slices.IndexFunc(stretches, func(stretch objfile.Range) bool { return stretch.Contains(in.Address) })
		if index >= 0 && held[stretches[index].Start] == nil {
			t.Break(t.Const(uint32(index)))
		}
	}}
	e.AddHook(hook)
	for len(held) < len(stretches) {
		stop := guest.Run(golden.Instructions)
		if stop.Kind != machine.Break {
			break
		}
		if stop.Hook == hook {
			stretch := stretches[stop.Value]
			read(stretch)
			e.Invalidate(stretch.Start, stretch.End-stretch.Start)
		}
	}
	for _, stretch := range stretches {
		read(stretch)
	}
	for _, address := range slices.Sorted(maps.Keys(held)) {
		code = append(code, objfile.Load{Addr: address, Data: held[address]})
	}
	return code, nil
}
