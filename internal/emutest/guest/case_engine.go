package guest

import (
	"context"
	"errors"

	"goldrun/internal/emutest"
)

// CaseEngine is an Engine as a target that runs cases, and no reproducers.
type CaseEngine struct {
	Engine
	info emutest.TargetInfo
}

// NewCaseEngine returns that of an architecture, by its name in --arch. The options name a CPU.
func NewCaseEngine(harness Harness, arch string, options Options) *CaseEngine {
	command := "goldrun emu test goldrun --arch " + arch + " --cpu " + options.CPU
	if options.Backend != "" {
		command += " --engine " + string(options.Backend)
	}
	return &CaseEngine{
		Engine{Harness: harness, Backend: options.Backend},
		emutest.TargetInfo{Name: "goldrun", Version: options.Version, Command: command, Emulated: true, OnlyCases: true},
	}
}

func (e *CaseEngine) Info() emutest.TargetInfo { return e.info }

func (*CaseEngine) Execute(context.Context, []byte) (emutest.Exit, error) {
	return emutest.Exit{}, errors.ErrUnsupported
}
