// Command goldrun mutation-tests ARM and RISC-V binaries and tests emulators against the CPU.
package main

import (
	"os"

	"goldrun/internal/cli"
	"goldrun/internal/engine/native"
)

func main() {
	native.PrepareHeap(usualHeap)
	paceCollector()
	os.Exit(cli.Main(os.Args[1:]))
}
