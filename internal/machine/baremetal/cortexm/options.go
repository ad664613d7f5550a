package cortexm

import (
	"errors"
	"fmt"

	"goldrun/internal/machine"
)

// choices is how the core comes by what its chip's maker chose. What the user has left open is asked
// for only once the firmware depends on it, so that other firmware costs nothing.
type choices struct {
	given   machine.CoreOptions
	chooser machine.CoreChooser
	// usual is the model until then, and chosen from then on. state.dependsOn says which is in force.
	usual  model
	chosen [2]*model // by machine.CoreChoice
}

// configure comes before the first Reset. The chooser may be nil.
func (c *Core) configure(options machine.CoreOptions, chooser machine.CoreChooser) (err error) {
	c.model, err = c.model.with(options)
	c.choices = choices{given: options, chooser: chooser, usual: c.model}
	return err
}

func (m model) with(options machine.CoreOptions) (model, error) {
	switch bits := options.PriorityBits; {
	case bits == 0:
	case !m.mainline() && bits != 2:
		return m, fmt.Errorf("--priority-bits %d: this core always has 2; leave the flag out, or name another core with --cpu", bits)
	default:
		m.priorityMask = 0xff00 >> bits & 0xff
	}
	switch regions := options.MPURegions; {
	case regions == machine.NoMPU:
		m.mpuRegions = 0
	case regions == 0:
	case m.alwaysPrivileged:
		return m, errors.New("--mpu-regions: a Cortex-M0 has no MPU; leave the flag out, or name another core with --cpu")
	default:
		m.mpuRegions = uint32(regions)
	}
	return m, nil
}

func (c *Core) isOpen(choice machine.CoreChoice) bool {
	if choice == machine.PriorityBits {
		return c.chooser != nil && c.given.PriorityBits == 0 && c.model.mainline()
	}
	return c.chooser != nil && c.given.MPURegions == 0 && !c.model.alwaysPrivileged
}

// dependOn comes before anything whose effect a choice decides.
func (c *Core) dependOn(choice machine.CoreChoice) {
	if !c.dependsOn[choice] && c.isOpen(choice) {
		c.dependsOn[choice] = true
		c.followChoices()
	}
}

func (c *Core) hasChosen() bool { return c.dependsOn != [2]bool{} }

// followChoices is for after any change to dependsOn.
func (c *Core) followChoices() {
	if !c.hasChosen() {
		c.model = c.usual
		return
	}
	choice := machine.PriorityBits
	if c.dependsOn[machine.MPURegions] {
		choice = machine.MPURegions
	}
	if c.chosen[choice] == nil {
		chosen, err := c.usual.with(c.given.Or(c.chooser.Choose(choice)))
		if err != nil { // the choice of another core's device file
			chosen = c.usual
		}
		c.chosen[choice] = &chosen
	}
	c.model = *c.chosen[choice]
}

// noteQuestion is for a read by which firmware finds a choice out.
func (c *Core) noteQuestion(choice machine.CoreChoice) {
	c.dependOn(choice)
	if c.isOpen(choice) {
		c.chooser.Asked(choice, c.engine.Count())
	}
}

// implemented returns what is kept of a priority. Firmware that sets only the top four bits is taken
// to know its chip.
func (c *Core) implemented(priority uint32) uint32 {
	if priority&0x0f != 0 {
		c.dependOn(machine.PriorityBits)
	}
	return priority & c.model.priorityMask
}
