// Command goldrun mutation-tests ARM and RISC-V binaries and tests emulators against the CPU.
package main

import (
	"os"

	"goldrun/internal/cli"
)

func main() {
	paceCollector()
	os.Exit(cli.Main(os.Args[1:]))
}
