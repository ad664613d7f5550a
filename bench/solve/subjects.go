package main

import (
	"strings"

	"goldrun/internal/fixture"
)

func paths(folder, names string) (all []string) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, fixture.Path(folder+"/"+name))
	}
	return all
}

const linux = fixture.GCCHardFloat + " -g -static "

// demo has the flags of examples/demo/build. Its own driver starts at _start, so only that is linked without a library.
func demo() subject {
	return subject{
		name: "demo", compiler: linux + "-Og -marm -fno-pie", least: 100,
		code: paths("examples/demo", "charger.c"), drivers: paths("examples/demo", "charger_test.c"), driverFlags: []string{"-nostdlib"},
	}
}

func controller(name, mutators string) subject {
	return subject{
		name: name, compiler: linux + "-O0 -marm -fwrapv", least: 90, flags: []string{"--mutators", mutators},
		code: paths("examples/fuel/controller", "sensors.c fuel.c tables.c"), drivers: paths("examples/fuel/tests", "engine.c"),
	}
}

// stb is a header of Debian's libstb-dev, with our own driver.
func stb(name, folder string) subject {
	header := "/usr/include/stb/" + name + ".h"
	return subject{
		name: name, compiler: linux + "-Os -I/usr/include/stb", least: 70, flags: []string{"--source", header},
		code: []string{header}, codeFlags: []string{"-w", "-D" + strings.ToUpper(name) + "_IMPLEMENTATION"}, drivers: paths(folder, name+".c"),
	}
}

func station(name, compiler string, board ...string) subject {
	return subject{name: name, compiler: compiler, board: board, code: paths("testdata/station", "station.c"), drivers: paths("testdata/station", "test_station.c")}
}

func subjects() []subject {
	return []subject{
		demo(), controller("fuel", "branch"), controller("fuel-default", "default"),
		stb("stb_c_lexer", "bench/sentences/testdata"), stb("stb_rect_pack", "bench/sentences/testdata"),
	}
}
