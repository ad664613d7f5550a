// Command goldrun mutation-tests ARM and RISC-V binaries and tests emulators against the CPU.
package main

import (
	"os"

	"goldrun/internal/cli"
)

func main() {
	prepareHeap(os.Args[1:])
	paceCollector()
	os.Exit(cli.Main(os.Args[1:]))
}
