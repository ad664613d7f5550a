// Package report is the result of a campaign, as report.json holds it. Its sub-packages turn that
// into what people and other tools read.
//
// A Report stands alone: it has the disassembly, graphs, coverage and source text, so every format
// can be made with no binary and no new run. It holds no times and nothing else that depends on how
// the campaign was run. Everything that is counted follows from the mutants and the functions, by Recount.
package report

import (
	"encoding/json"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/program"
)

// Format is the version of report.json.
const Format = 1

// FileName is the report's name in an output folder.
const FileName = "report.json"

// Report is report.json.
type Report struct {
	Header
	Functions []Function `json:"functions"`
	Mutants   []Mutant   `json:"mutants"`
	Files     []File     `json:"files"`

	// Opened has the objects by name, in a report that was built and not read.
	Opened map[string]*program.Object `json:"-"`
}

// Header is the part of a report that does not grow with the code.
type Header struct {
	Format int `json:"format"`
	// Version is that of the goldrun that ran the campaign.
	Version string  `json:"version"`
	Summary Summary `json:"summary"`
	// Options is what the command needs to run a mutant again. This package does not look inside.
	Options json.RawMessage `json:"options,omitempty"`
	Objects []Object        `json:"objects"`
	Tests   []Test          `json:"tests"`
	LeftOut []LeftOut       `json:"left_out,omitempty"`
	// Notes are sentences about the campaign that its reader should see.
	Notes []string `json:"notes,omitempty"`
	// Curves has one for each test with cases, and then one for all tests in order if there are several.
	Curves []Curve `json:"curves,omitempty"`
	// KillingCases are the cases that were the first to detect some mutant.
	KillingCases []KillingCase `json:"killing_cases,omitempty"`
	// NamedTests are those of every program in turn. AllKills says that the campaign has found all that detect each
	// mutant. TestCases then has an entry for each.
	NamedTests []NamedTest `json:"named_tests,omitempty"`
	AllKills   bool        `json:"all_kills,omitempty"`
	TestCases  []TestCase  `json:"test_cases,omitempty"`
	// StaleWaivers are those that matched no undetected mutant.
	StaleWaivers []StaleWaiver `json:"stale_waivers,omitempty"`
	// Baseline is set if the campaign was compared with an earlier one.
	Baseline *Baseline `json:"baseline,omitempty"`
	Solved   *Solved   `json:"solved,omitempty"`
}

// Object is a program or a shared library.
type Object struct {
	// Name is what edits and functions call it: its file name, or its path if two share one.
	Name   string `json:"name"`
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	// PathBytes is Path if that is not UTF-8, which JSON cannot hold.
	PathBytes Bytes `json:"path_bytes,omitempty"`
}

// Test is one golden run.
type Test struct {
	Name    string   `json:"name"`
	Program string   `json:"program"`
	Args    []string `json:"args,omitempty"`
	// KillOn is the rule that was used: "output" or "tests".
	KillOn    string `json:"kill_on"`
	Framework string `json:"framework,omitempty"`
	// Instructions is the length of the golden run.
	Instructions uint64 `json:"instructions"`
	// Cases is the number of marked cases, if any.
	Cases int `json:"cases,omitempty"`
	// Device is set for firmware that has used peripherals.
	Device *Device `json:"device,omitempty"`
}

// Device is a device file: the rules that a test's peripherals followed.
type Device struct {
	// File is its name in the campaign's folder.
	File string `json:"file"`
	Text string `json:"text"`
}

// LeftOut is a kind of code that was not mutated.
type LeftOut struct {
	// What is a noun phrase: "the C library".
	What string `json:"what"`
	// Functions is 0 for a whole shared library.
	Functions int `json:"functions"`
	// Examples names a few of them.
	Examples []string `json:"examples,omitempty"`
	// Guess is set where names alone told the code apart, for want of DWARF.
	Guess bool `json:"guess,omitempty"`
	// Remedy is a flag that has some of it mutated, ready for a shell.
	Remedy string `json:"remedy,omitempty"`
	// Files are the project's own that have some of it.
	Files []string `json:"files,omitempty"`
	// Dropped is set for functions that the linker left out of every program. Examples has them all.
	Dropped bool `json:"dropped,omitempty"`
}

// Guessed reports whether names alone decided what to leave out.
func (h *Header) Guessed() bool {
	return slices.ContainsFunc(h.LeftOut, func(part LeftOut) bool { return part.Guess })
}

// StaleWaiver is a waiver that is no longer needed.
type StaleWaiver struct {
	// Source is where the waiver is written.
	Source mutation.Source `json:"source"`
	Waiver string          `json:"waiver"`
	Why    string          `json:"why"`
}

// Baseline is the comparison with an earlier report.
type Baseline struct {
	Path string `json:"path"`
	// New counts undetected mutants that the baseline does not have, Known those that it has, and
	// Fixed those that it has and that are now detected.
	New   int `json:"new"`
	Known int `json:"known"`
	Fixed int `json:"fixed"`
}

// Function is a function that was chosen for mutation.
type Function struct {
	Name string `json:"name"`
	// Symbol is its mangled name, if that is not Name.
	Symbol  string  `json:"symbol,omitempty"`
	Summary Summary `json:"summary"`
	Object  string  `json:"object"`
	Address Address `json:"address"`
	// Source is where it is defined.
	Source mutation.Source `json:"source"`
	// Instructions and Blocks are by address. A datum that a table mutates has neither.
	Instructions []Instruction `json:"instructions,omitempty"`
	Blocks       []Block       `json:"blocks,omitempty"`
}

// Instruction is one line of disassembly.
type Instruction struct {
	Address Address `json:"address"`
	Bytes   Bytes   `json:"bytes"`
	Text    string  `json:"text"`
	// RefersTo has the functions and variables that it uses, and the constant that it loads from a pool.
	RefersTo []string `json:"refers_to,omitempty"`
	// File is an index in Report.Files. It means nothing if Line is 0.
	File      int     `json:"file,omitempty"`
	Line      int     `json:"line,omitempty"`
	ReachedBy []Reach `json:"reached_by,omitempty"`
}

// Block is a node of a control-flow graph: the instructions from Start up to, but not including, End.
type Block struct {
	Start      Address `json:"start"`
	End        Address `json:"end"`
	Successors []Edge  `json:"successors,omitempty"`
}

// Edge leads to the block that starts at an address.
type Edge struct {
	To   Address  `json:"to"`
	Kind EdgeKind `json:"kind"`
}

// EdgeKind says how control passes along an edge.
type EdgeKind string

// The kinds of edge.
const (
	EdgeNext      EdgeKind = "next"      // falls through, unconditionally
	EdgeJump      EdgeKind = "jump"      // an unconditional branch
	EdgeTaken     EdgeKind = "taken"     // a conditional branch
	EdgeNotTaken  EdgeKind = "not_taken" // past a conditional branch or return
	EdgeCase      EdgeKind = "case"      // through a switch table
	EdgeException EdgeKind = "exception" // a call in the block throws
)

// Reach says that a test's golden run came to an instruction, or read a datum.
type Reach struct {
	// Test is an index in Header.Tests.
	Test int `json:"test"`
	// Case is the first case that did, from 1; 0 before the first marker, or without cases.
	Case int `json:"case,omitempty"`
}

// Kill says that a test detects a mutant, and in which case it first does.
type Kill = Reach

// Mutant is a fault and what became of it.
type Mutant struct {
	ID       string `json:"id"`
	Name     string `json:"name,omitempty"`
	Function string `json:"function"`
	// Inlined names the function whose source it is in, if that was inlined into Function.
	Inlined string `json:"inlined,omitempty"`
	// FunctionIndex is an index in Report.Functions, whose names need not be unique.
	FunctionIndex int             `json:"function_index"`
	Source        mutation.Source `json:"source"`
	mutation.Verdict
	Sentence string `json:"sentence"`
	// Diff is the same fault as an edit to the source file, where that is sure.
	Diff     *mutation.Diff `json:"diff,omitempty"`
	Decision string         `json:"decision,omitempty"`
	// Learnt names the registers of which the function that it is in reads a value that goldrun made up.
	Learnt []string `json:"learnt,omitempty"`
	// Waiver is the reason given for an ignored mutant.
	Waiver string `json:"waiver,omitempty"`
	// Solution is set by 'goldrun solve'. If that has proved the mutant equivalent, ProvedFrom is its status before.
	Solution   *Solution       `json:"solution,omitempty"`
	ProvedFrom mutation.Status `json:"proved_from,omitempty"`
	// New marks an undetected mutant that the baseline does not have.
	New       bool    `json:"new,omitempty"`
	ReachedBy []Reach `json:"reached_by,omitempty"`
	// Kills has each test that is known to detect it. It is left out where the verdict says as much.
	Kills []Kill `json:"kills,omitempty"`
	// KillingTests, in order, and a survivor's ReachingTests, the shortest first, are indexes in Header.NamedTests.
	KillingTests  []int `json:"killing_tests,omitempty"`
	ReachingTests []int `json:"reaching_tests,omitempty"`
	// MoreReachingTests counts those beyond MostReachingTests.
	MoreReachingTests int `json:"more_reaching_tests,omitempty"`
	// Edits are those of all its copies in one object, which is the first copy's.
	Edits []Edit `json:"edits"`
	// Joined has its copies, if they are not all the same code.
	Joined []Copy `json:"copies,omitempty"`
}

// Undetected reports whether the mutant counts against the score.
func (m *Mutant) Undetected() bool { return m.Status.Undetected() }

// ForcesDecision reports whether the mutant forces a decision that the programmer wrote. Of all
// survivors, those say most about the missing test.
func (m *Mutant) ForcesDecision() bool { return m.Decision != "" && m.Decision != "other" }

// Edit is a change to one instruction or datum.
type Edit struct {
	Class      isa.Class  `json:"class"`
	Mutator    string     `json:"mutator"`
	Object     string     `json:"object"`
	Address    Address    `json:"address"`
	FileOffset ir.Address `json:"file_offset"`
	Before     Bytes      `json:"before"`
	// After is nil where no patch of equal size expresses the edit.
	After      Bytes  `json:"after"`
	BeforeText string `json:"before_text"`
	AfterText  string `json:"after_text"`
}

// File is a source file that some instruction or mutant comes from.
type File struct {
	Path string `json:"path"`
	// Text is empty if the file could not be read, or is not the one that was compiled.
	Text string `json:"text,omitempty"`
	// Removed has the lines with a statement of which the optimiser has left no code, and so no mutant.
	Removed []int `json:"removed,omitempty"`
	// Misfit says how the file at Path differs from the one that was compiled.
	Misfit string `json:"misfit,omitempty"`
	// CompiledAs is the path in the debug information, if that is another and Text is empty.
	CompiledAs string `json:"compiled_as,omitempty"`
}
