package amd64

import (
	"testing"

	"goldrun/internal/engine/jit"
)

func TestTheLayoutThatGeneratedCodeAssumes(t *testing.T) {
	if cellMinuend%2 != 0 || cellMarks != cellMinuend+1 {
		t.Error("one aligned store must write the minuend and clear the marks")
	}
	if !fitsByte(cell(cellMinuend).number) || cell(cellResult).number != -4 {
		t.Error("the flags' cells must lie just below the window")
	}
	if cellMXCSR < jit.FirstHostCell {
		t.Error("the host has more cells than it may")
	}
}
