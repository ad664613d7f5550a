package peripherals_test

import (
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/machine"
	"goldrun/internal/machine/boot"
	"goldrun/internal/machine/device"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/peripherals"
	"goldrun/internal/program"
)

func TestPrioritiesAloneStartNoLearning(t *testing.T) {
	const shared, limit = "internal/machine/baremetal/testdata/", 1 << 20
	object, err := program.Open(fixture.Build(t, "priorities.elf", "arm-none-eabi-gcc -mcpu=cortex-m4 -nostdlib -ffreestanding",
		shared+"startup.c", "internal/mutation/peripherals/testdata/priorities.c",
		"-Wl,--defsym=FLASH_START=0,--defsym=RAM_START=0x20000000 -T"+shared+"firmware.ld -lgcc"))
	if err != nil {
		t.Fatal(err)
	}
	boots := 0
	start := func(connect device.Connect, chooser machine.CoreChooser) (machine.Machine, error) {
		boots++
		return boot.New(&machine.Config{Program: object, Device: connect, CoreChooser: chooser})
	}
	model := &peripherals.Model{Test: &campaign.Test{Program: object, MaxInstructions: limit, ExpectExit: new(uint32(0))}, Boot: start}
	guest, err := start(model.Connector(t.Context()), model.Chooser(t.Context()))
	if err != nil {
		t.Fatal(err)
	}
	defer guest.Close()
	if stop := guest.Run(limit); stop.Kind != machine.Exited || stop.Status != 0 || boots != 2 {
		t.Errorf("the run ends with %+v after %d boots; want its own and one short trial", stop, boots)
	}
}
