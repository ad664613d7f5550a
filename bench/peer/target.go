package peer

import "fmt"

// Target prints a figure beside its target, as a row of the table that scripts/bench gathers.
func Target(measure, figure, target string, met bool) {
	outcome := "missed"
	if met {
		outcome = "met"
	}
	fmt.Printf("target | %-52s | %-30s | %-30s | %s\n", measure, figure, target, outcome)
}
