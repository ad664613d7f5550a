package cli

import (
	"testing"

	"goldrun/internal/pattern"
)

// This package links every table of patterns.
func TestEveryPatternCompiles(*testing.T) { pattern.CompileAll() }
