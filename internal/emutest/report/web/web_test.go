package web

import (
	"io"
	"testing"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/report"
	"goldrun/internal/page/pagetest"
)

const markup = `</script><img src=x onerror="window.broken=1">`

func sample() *report.Report {
	flags := func(value string) []emutest.Field {
		return []emutest.Field{{Name: "rdi", Value: "0000000000000001"}, {Name: "rflags", Value: value}}
	}
	blsi, round := report.Opcode{Mnemonic: "blsi", Opcode: "vex 0f38 f3 /3"}, report.Opcode{Mnemonic: "vroundsd", Opcode: "vex 66 0f3a 0b"}
	tested := []report.Tested{{Opcode: blsi}, {Opcode: round}, {Opcode: report.Opcode{Mnemonic: "hlt", Opcode: "f4"}}}
	wrongFlag := report.Finding{
		ID: "aaaa", Title: "blsi sets flags wrongly", Kind: emutest.Defect, Class: emutest.Flags, Cases: 40,
		Mnemonics: []string{"blsi"}, Opcodes: []report.Opcode{blsi}, Bytes: "c4e278f3db", Instruction: "blsi eax, ebx",
		Reproducer: "repro/aaaa", Source: "javascript:alert(1)", BugReport: "repro/aaaa.md", Before: flags("00000202"), Deviating: []string{"rflags"},
		Reference: report.After{Ending: "no fault", State: flags("00000203")}, Emulated: report.After{Ending: "no fault", State: flags("00000202")},
	}
	crash := report.Finding{
		ID: "bbbb", Title: "The emulator aborts: " + markup, Kind: emutest.Undefined, Class: emutest.Crash, Deviating: []string{},
		Mnemonics: []string{"vroundsd"}, Opcodes: []report.Opcode{round}, Before: flags("00000202"),
		Reference: report.After{Ending: "no fault", State: flags("00000202")}, Emulated: report.After{Ending: "crash", Message: markup},
	}
	cpu := report.Side{Name: "native"}
	return &report.Report{Format: report.Format, Runs: []report.Run{
		{
			Emulator: report.Side{Name: "one", Command: "one -cpu max"}, Reference: cpu, Arch: "amd64", Tested: tested, Findings: []report.Finding{wrongFlag, crash},
			Table: []report.TableRow{{Class: emutest.Flags, Kind: emutest.Defect, Opcodes: 1, Cases: 40}, {Class: emutest.Memory, Kind: emutest.Defect, Opcodes: 1, Cases: 2}, {Class: emutest.Crash, Kind: emutest.Undefined, Opcodes: 1, Cases: 7}},
		},
		{Emulator: report.Side{Name: markup}, Reference: cpu, Arch: "amd64", Tested: tested, Findings: []report.Finding{wrongFlag}},
		{Emulator: report.Side{Name: "three"}, Reference: cpu, Arch: "arm", Tested: []report.Tested{{Opcode: report.Opcode{Mnemonic: "adc", Opcode: "ADC T1"}}}},
	}}
}

func TestPage(t *testing.T) {
	b := pagetest.Start(t)
	b.Open(func(w io.Writer) error { return Write(w, sample()) }, "")

	const row = `all('.table-two tr').filter(row => /[1-9]/.test(row.cells[2]?.textContent) && row.closest('tbody')).map(row => [...row.cells].map(cell => cell.textContent))`
	b.Want(row+"[0]", "CPU flags,1,40,0,0,0,0")
	b.Want(`all('tfoot td').slice(0, 2).map(cell => cell.textContent)`, "1,42")
	b.Eval(`all('[aria-pressed]')[2].click()`)
	b.Want(row, "Crash,1,7,0,0,0,0")

	b.Press("2")
	b.Want(`all('.maps').map(map => map.querySelectorAll('.agrees').length + '/' + map.querySelectorAll('a').length)`, "1/2,2/1,1/0")
	b.Want(`all('a.square').map(square => square.closest('figure').firstChild.textContent + ' ' + square.title.split('  ')[0])`,
		"VEX 0F38 vex 0f38 f3,VEX 0F3A vex 0f3a 0b,VEX 0F38 vex 0f38 f3")
	b.Press("j\r")
	b.Want("location.hash", "#/finding/0/aaaa")
	b.Want(`all('.states mark').map(mark => mark.textContent + mark.closest('tr').className)`, "3deviates,2deviates")
	b.Want(`all('.bits mark').map(mark => all('.bits .strong')[0].cells[mark.parentNode.cellIndex].textContent + mark.textContent)`, "CF1,CF0")
	b.WantText("main", "c4 e2 78 f3 db", "one -cpu max ./repro/aaaa", "Also in"+markup)
	b.Want(`all('a').every(link => link.protocol === 'file:')`, "true")

	b.Press("n")
	b.WantText("main", "Last words"+markup, "In the emulator it crashes")
	b.Want(`all('.states mark').map(mark => mark.textContent)`, "no fault,crash")

	b.Press("/blsi")
	b.WantText("[role=status]", "2 of 3")
	b.Go("#/findings?run=0&opcode=vex+0f3a+0b")
	b.WantText("[role=status]", "1 of 3")
	b.Want(`all('img').length + ' ' + window.broken`, "0 undefined")
	for search, want := range map[string]string{"CPU+flags": "2", "e2+78+f3": "2", "e278f3": "2", "78+e2": "0", "78e2": "0", "278f": "0"} {
		b.Go("#/findings?q=" + search)
		b.WantText("[role=status]", want+" of 3")
	}
	b.Go("#/findings?kind=defect")
	b.Eval(`document.activeElement.blur()`)
	b.Press("nn")
	b.Want(`location.hash + ' ' + all('.place')[0].textContent`, "#/finding/1/aaaa?list=kind%3Ddefect 2 of 2")

	b.AtEachWidth(func() {
		for _, fragment := range []string{"#/findings", "#/map", "#/finding/0/aaaa"} {
			b.Go(fragment)
			b.Want(pagetest.Overflow, "0")
		}
		b.Want(`all('.states mark').every(mark => mark.getBoundingClientRect().right < innerWidth)`, "true")
	})
}
