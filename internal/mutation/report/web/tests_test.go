package web

import (
	"strings"
	"testing"

	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/report/reporttest"
	"goldrun/internal/page/pagetest"
)

func whichTestsMatter(t *testing.T, b *pagetest.Browser) {
	r, view := reporttest.Sample(t)
	long := "Instantiation/" + strings.Repeat("VeryLong", 10) + ".<b>idle</b>"
	r.NamedTests = []report.NamedTest{{Name: "Clamp.All"}, {Name: "Clamp.Some"}, {Name: long}, {Name: "Other.Thing", Test: 1, Elsewhere: true}}
	killers, killed := []int{0, 1}, ""
	for i := range r.Mutants {
		if mutant := &r.Mutants[i]; mutant.Status.Detected() {
			mutant.KillingTests, killers, killed = killers, []int{0}, mutant.ID
		} else if mutant.Status == mutation.Survived {
			mutant.ReachingTests = []int{2, 0}
		}
	}

	open(b, r, view, "#/mutant/"+reporttest.ID(0))
	b.WantText(".inspector", "Tests that reach it", long, "Clamp.All")
	b.Go("#/tests")
	b.WantText("main", "no tests")

	r.AllKills = true
	r.Recount()
	open(b, r, view, "")
	b.WantText("main", "Which tests matter", "Reached by "+long)
	b.AtEachWidth(func() {
		for _, fragment := range []string{"#/", "#/mutant/" + reporttest.ID(0), "#/mutants?named=misses-2", "#/tests"} {
			b.Go(fragment)
			b.Want(pagetest.Overflow, "0")
		}
		b.Want(`all('.figure').map(e => e.textContent)`, "1,1,2")
		b.Want(`all('tbody .named > :first-child').map(e => e.clientWidth > 30 && e.textContent)`, long+",Other.Thing,Clamp.Some,Clamp.All")
	})
	b.WantText("main", "Runs none of the mutated code", "Clamp.All (grid) detects all of these")
	for link, want := range map[string]string{"kills-0": "3", "alone-0": "2", "kills-1": "1", "misses-2": "3"} {
		b.Go("#/tests")
		b.Go(b.Eval(`all('a[href$="` + link + `"]')[0].hash`))
		b.Want(`all('[role=status]')[0].textContent`, want+" of 10")
	}
	b.Go("#/mutant/" + killed)
	b.WantText(".inspector", "Killed by", "Clamp.All")
}
