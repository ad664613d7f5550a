package guest

import (
	"context"

	"goldrun/internal/emutest"
	"goldrun/internal/machine"
	"goldrun/internal/machine/boot"
	"goldrun/internal/machine/files"
	"goldrun/internal/program"
)

// Boot runs a reproducer as `goldrun run` would. config has what is special to the architecture.
func (t *Engine) Boot(ctx context.Context, executable []byte, config *machine.Config) (emutest.Exit, error) {
	const limit = 100 * InstructionLimit // it fills a megabyte first
	object, err := program.Parse("reproducer", executable)
	if err != nil {
		return emutest.Exit{}, err
	}
	config.Program, config.Host, config.Args = object, files.NewHost(), []string{object.Name}
	config.Backend, config.Limits = t.Backend, machine.DefaultLimits
	booted, err := boot.New(config)
	if err != nil {
		return emutest.Exit{}, &emutest.SetupError{Target: "goldrun", Cause: err}
	}
	defer booted.Close()
	exit := emutest.Exit{Status: -1}
	booted.SetSink(func(output machine.Output) bool {
		exit.Output += string(output.Data)
		return true
	})
	stop := booted.Run(limit)
	if exit.Output, exit.Hung = exit.Output+stop.Message, stop.Kind == machine.Limit; stop.Kind == machine.Exited {
		exit.Status = int(stop.Status)
	}
	return exit, ctx.Err()
}
