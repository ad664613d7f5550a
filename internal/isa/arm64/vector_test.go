package arm64

import (
	"regexp"
	"testing"
)

// laterMnemonics are of the extensions to floating point and Advanced SIMD that the CPU lacks.
var laterMnemonics = regexp.MustCompile(`^(bf|sm3|sm4|sha512|bcax|eor3|rax1|xar|fcadd|fcmla|fjcvtzs|fml[as]l|frint(32|64)|[su]+mmla|usdot|sudot)`)

func TestEveryVectorOpcodeAgreesWithObjdump(t *testing.T) {
	const registers = 3<<5 | 1
	var words []uint32
	for opcode := range uint32(1 << 22) {
		raw := opcode<<10 | registers
		if computes, movesStructures := raw&0x0e000000 == 0x0e000000, raw&0xbe000000 == 0x0c000000; computes || movesStructures {
			words = append(words, raw)
		}
	}
	for _, line := range objdumpWords(t, words) {
		if in := Decode(line.raw, AllFeatures); in.Defined() || !laterMnemonics.MatchString(line.text) {
			line.check(t)
		}
	}
}
