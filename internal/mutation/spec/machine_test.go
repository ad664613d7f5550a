package spec

import (
	"slices"
	"testing"

	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

func TestPeripheralsAsPeopleWriteThem(t *testing.T) {
	typed := Machine{
		UARTs:   []string{"0x4000_4000", " 0X40004000UL", "1073758208"},
		Stubs:   []string{"0x4000C018 = 0b1001_0000", "0x4000c018=0144"},
		Regions: []string{"0x60000000:8M", "0x60000000+0x800000", "0x60000000=8MiB", "0x60000000,8192kb"},
	}
	var config machine.Config
	if err := typed.setPeripherals(&config); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(slices.Compact(config.UARTs), []ir.Address{0x40004000}) ||
		!slices.Equal(slices.Compact(config.Stubs), []machine.Stub{{Address: 0x4000c018, Value: 0x90}}) ||
		!slices.Equal(slices.Compact(config.Regions), []machine.Region{{Address: 0x60000000, Size: 8 << 20}}) {
		t.Errorf("%+v", config)
	}
	for _, bad := range []Machine{
		{UARTs: []string{"0x100000000"}}, {UARTs: []string{"-1"}}, {Stubs: []string{"4=x"}},
		{Regions: []string{"0xffff0000:1M"}}, {Regions: []string{"0:0"}}, {Regions: []string{"0:99999999999G"}},
	} {
		if bad.setPeripherals(&config) == nil {
			t.Errorf("%+v is accepted", bad)
		}
	}
}
