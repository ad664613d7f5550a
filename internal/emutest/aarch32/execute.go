package aarch32

import (
	"context"
	"fmt"

	"goldrun/internal/emutest"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/machine"
)

// boardRAM holds the data and the code page of a case on a Cortex-M.
var boardRAM = machine.Region{Address: emutest.DataStart, Size: 32 << 10}

// Info describes the target.
func (t *Engine) Info() emutest.TargetInfo {
	command := "goldrun run --cpu " + t.arch.cpu.Name
	if t.arch.has(arm.MProfile) {
		command += fmt.Sprintf(" --memory %#x:%d", boardRAM.Address, boardRAM.Size)
	}
	if t.Backend != "" {
		command += " --engine " + string(t.Backend)
	}
	return emutest.TargetInfo{Name: "goldrun", Version: t.arch.options.Version, Command: command, Emulated: true}
}

// Execute runs a reproducer as the command of Info would.
func (t *Engine) Execute(ctx context.Context, executable []byte) (emutest.Exit, error) {
	config := &machine.Config{CPU: t.arch.cpu.Name}
	if t.arch.has(arm.MProfile) {
		config.Regions = []machine.Region{boardRAM}
	}
	return t.Boot(ctx, executable, config)
}
