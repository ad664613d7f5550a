package main

import (
	"fmt"

	"goldrun/bench/peer"
	"goldrun/internal/fixture"
)

// workload is a suite of one program or several, which differ only in their recipes.
type workload struct {
	name    string
	recipes []fixture.Recipe
	subject peer.Subject
	// source names the file to mutate, where goldrun would take it for a system's header.
	source string
}

const (
	testdata       = "bench/campaign/testdata/"
	linuxC         = fixture.GCCHardFloat + " -g -static"
	likeUnity      = "-Iexamples/firmware/test"
	unityPassed    = " 0 Failures"
	debiansHeaders = "-idirafter /usr/include"
)

// own is a program of a folder in testdata, which has a unit and its test.
func own(name, folder, unit string, command ...string) []fixture.Recipe {
	folder = testdata + folder + "/"
	return one(fixture.Recipe{Name: name, Command: append(command, folder+unit+".c", folder+"test_"+unit+".c")})
}

func one(recipe fixture.Recipe) []fixture.Recipe { return []fixture.Recipe{recipe} }

func workloads() []workload {
	mps2 := peer.Subject{Board: []string{"-M", "mps2-an386"}, Passed: unityPassed}
	formatter := fixture.Recipe{Name: "formatter", Command: []string{
		"arm-linux-gnueabihf-g++ -g -static -Wno-psabi", debiansHeaders, testdata + "formatter/formatter.c", testdata + "formatter/test_formatter.cc",
	}}
	var containers []fixture.Recipe
	for test := range 12 {
		containers = append(containers, own(fmt.Sprint("containers", test), "containers", "containers", linuxC, likeUnity, debiansHeaders, fmt.Sprint("-DTEST=", test))...)
	}
	rv32 := fixture.Recipe{Name: "ledger.elf", Command: []string{fixture.RV32("rv32imac"), "-Os -g testdata/ledger/ledger.c testdata/ledger/test_ledger.c"}}
	return []workload{
		{name: "controller-delta", recipes: one(fixture.Controller("delta")), subject: peer.Subject{Args: []string{"4096"}}},
		{name: "controller-engine", recipes: one(fixture.Controller("engine"))},
		{name: "controller-aarch64", recipes: one(fixture.ControllerBy(fixture.GCCArm64+" -static", "engine"))},
		{name: "zlib", recipes: one(fixture.Zlib())},
		{name: "googletest", recipes: one(fixture.GoogleTestSamples()), subject: peer.Subject{Passed: "[  PASSED  ]"}},
		{name: "cortex-m4", recipes: one(fixture.Firmware()), subject: mps2},
		{name: "charger-O0", recipes: own("charger", "charger", "charger", linuxC, "-O0")},
		{name: "charger-O2", recipes: own("charger", "charger", "charger", linuxC, "-O2")},
		{name: "kernel", recipes: one(fixture.Kernel()), subject: mps2},
		{name: "drivers", recipes: one(fixture.Drivers()), subject: mps2},
		{name: "rv32", recipes: one(rv32), subject: peer.Subject{Board: fixture.Virt(), Args: []string{"200"}}},
		{name: "formatter", recipes: one(formatter), subject: peer.Subject{Passed: "Status: SUCCESS!"}, source: "stb_sprintf.h"},
		{name: "many-programs", recipes: containers, subject: peer.Subject{Passed: unityPassed}, source: "stb_ds.h"},
		{name: "heap", recipes: own("store", "heap", "store", linuxC, "-O0"), subject: peer.Subject{Args: []string{"200"}}},
	}
}

// build returns a subject for each program.
func (w *workload) build() (subjects []*peer.Subject, err error) {
	for _, recipe := range w.recipes {
		subject := w.subject
		if subject.Program, err = fixture.Compile(recipe.Name, recipe.Command...); err != nil {
			return nil, err
		}
		subjects = append(subjects, &subject)
	}
	return subjects, nil
}
