package machine

import "cmp"

// CoreOptions are a chip maker's choices. Zero leaves one open.
type CoreOptions struct {
	PriorityBits int
	// MPURegions may be NoMPU.
	MPURegions int
}

// NoMPU is the MPURegions of a core that has none.
const NoMPU = -1

// Or fills in what is open from other options.
func (o CoreOptions) Or(other CoreOptions) CoreOptions {
	return CoreOptions{cmp.Or(o.PriorityBits, other.PriorityBits), cmp.Or(o.MPURegions, other.MPURegions)}
}

// CoreChoice is one of the CoreOptions.
type CoreChoice uint8

// The choices.
const (
	PriorityBits CoreChoice = iota
	MPURegions
)

// CoreChooser makes the choices that a Config leaves open.
type CoreChooser interface {
	// Choose is called when firmware first depends on one, and may take its time. It returns the same
	// for all machines that share snapshots. What it leaves open is as the model usually has it.
	// The answer for PriorityBits may leave MPURegions open until firmware depends on that too.
	Choose(CoreChoice) CoreOptions
	// Asked hears of each read by which the firmware finds one out, and of the instruction count.
	Asked(choice CoreChoice, count uint64)
}
