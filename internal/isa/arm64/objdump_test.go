package arm64

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/isatest"
)

func instances(perRow int) (all []Inst) {
	source := rand.New(rand.NewPCG(1, 1))
	for _, row := range Rows() {
		for range perRow {
			if in, ok := row.Random(source, AllFeatures); ok {
				all = append(all, in)
			}
		}
	}
	return all
}

var padding = regexp.MustCompile(`#0x0([0-9a-f])`)

// listed is a line of objdump's.
type listed struct {
	address ir.Address
	raw     uint32
	text    string
}

// objdump returns the first line for each encoding, without comments and symbols, and the number of all lines.
func objdump(t *testing.T, arguments ...string) (lines []listed, count int) {
	listing, err := exec.Command("aarch64-linux-gnu-objdump", append([]string{"-z"}, arguments...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for line := range strings.Lines(string(listing)) {
		columns := strings.SplitN(line, "\t", 3)
		if len(columns) < 3 {
			continue
		}
		if count++; seen[columns[1]] {
			continue
		}
		seen[columns[1]] = true
		address, _ := strconv.ParseUint(strings.Trim(columns[0], " :"), 16, 64)
		raw, _ := strconv.ParseUint(strings.TrimSpace(columns[1]), 16, 32)
		text, _, _ := strings.Cut(columns[2], "//")
		words := strings.Fields(text)
		if last := len(words) - 1; strings.HasPrefix(words[last], "<") {
			words = append(words[:last-1], "0x"+words[last-1])
		}
		lines = append(lines, listed{ir.Address(address), uint32(raw), padding.ReplaceAllString(strings.Join(words, " "), "#0x$1")})
	}
	return lines, count
}

func objdumpWords(t *testing.T, words []uint32) []listed {
	path := filepath.Join(t.TempDir(), "code")
	code, _ := binary.Append(nil, binary.LittleEndian, words)
	if err := os.WriteFile(path, code, 0o644); err != nil {
		t.Fatal(err)
	}
	lines, _ := objdump(t, "-D", "-b", "binary", "-m", "aarch64", path)
	return lines
}

func (l listed) check(t *testing.T) {
	in := Decode(l.raw, AllFeatures)
	got, register := in.Text(l.address), in.Find(SystemRegister)
	switch {
	case got == l.text:
	case (!in.Defined() || in.Unpredictable()) && strings.HasPrefix(l.text, ".inst"):
	case register != nil && systemRegisters[SysReg(register.Imm)].name == "" && strings.HasPrefix(l.text, in.Op):
	default:
		t.Errorf("%08x: got `%s`, want `%s`", l.raw, got, l.text)
	}
}

func TestDecoderAgreesWithObjdumpOnLibraries(t *testing.T) {
	total := 0
	for _, library := range []string{"libc.so.6", "libm.so.6", "libstdc++.so.6"} {
		lines, count := objdump(t, "-d", "/usr/aarch64-linux-gnu/lib/"+library)
		for _, line := range lines {
			line.check(t)
		}
		total += count
	}
	if t.Logf("%d instructions", total); total < 500_000 {
		t.Errorf("only %d instructions were compared", total)
	}
}

func TestDecoderAgreesWithObjdumpOnEveryRow(t *testing.T) {
	var words []uint32
	reached := map[*Row]bool{}
	for _, in := range instances(20) {
		words, reached[in.Row] = append(words, in.Raw), true
	}
	for _, line := range objdumpWords(t, words) {
		line.check(t)
	}
	for _, row := range Rows() {
		if !reached[row] && row.Op != "reserved" {
			t.Errorf("no bits decode as `%s` (%08x)", row.Name, row.Value)
		}
	}
}

func TestEveryInstructionEncodesAgain(t *testing.T) {
	for _, in := range instances(4) {
		if got, ok := encodeExactly(&in, AllFeatures); !ok || got.Op != in.Op || !slices.EqualFunc(got.Args[:], in.Args[:], Operand.sameAs) {
			t.Errorf("%s `%v` becomes `%v`, %v", in.Row.Name, in, got, ok)
		}
	}
}

func TestEffectsAndTermsAgreeWithTheInterpreter(t *testing.T) {
	all := instances(4)
	isatest.CheckMeanings(t, NewArch(), len(all), func(source *rand.Rand) isa.Inst {
		for {
			if in := &all[source.IntN(len(all))]; !in.Row.Needs.Has(Later) {
				return describe(in)
			}
		}
	})
}
