package web

import (
	"io"
	"strings"
	"testing"

	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/report/reporttest"
	"goldrun/internal/page/pagetest"
)

func open(b *pagetest.Browser, r *report.Report, view report.View, fragment string) {
	b.Open(func(w io.Writer) error { return Write(w, r, view) }, fragment)
}

// One browser serves every check, as starting it costs more than all of them.
func TestPage(t *testing.T) {
	b := pagetest.Start(t)
	for _, check := range []func(*testing.T, *pagetest.Browser){
		overview, functionView, graph, fallbackToDisassembly, searchAndFilters, keyboard, themes, textStaysText, fiftyThousandMutants,
		backToTheSamePlace, walkThroughAList, largeGraph, narrowScreens, commandsOnWindows, whichTestsMatter,
	} {
		check(t, b)
	}
}

func openSample(t *testing.T, b *pagetest.Browser, fragment string) {
	r, view := reporttest.Sample(t)
	open(b, r, view, fragment)
}

func overview(t *testing.T, b *pagetest.Browser) {
	openSample(t, b, "")
	b.Want(`all('.figure').map(e => e.textContent)`, "37.5%,87.5%,75.0%")
	b.WantText(".verdicts", "2killed(1 by a crash)", "3survived")
	b.Want(`all('tbody .named > :first-child').map(e => e.textContent.slice(0, 8))`, "fn_0x300,clamp,=1+1</sc")
	b.WantText(".suggestion", "if (x < limit)", "< behaves as <=", "Needs a new input", "Needs a new assertion", "Needs a test that gets here")
	b.Want(`all('.chart:not(.comparison) .curve').length`, "9")
	b.Want(`new Set(all('.chart').map(chart => [...chart.querySelectorAll('.tick')].map(e => e.textContent).join())).size`, "1")
	b.WantText(".comparison", "levels off at 25.0% after 6 of 10 cases")
	b.WantText(".killing-cases", "3 cases of 14", "2, 6")
	b.WantText("main", "The C library", "--function puts", "this is a guess")

	b.Eval(`all('.chart svg')[1].focus()`)
	b.WantText(".comparison + .chart", "after 10 cases", "Score25.0%")
	b.Eval(`document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key: 'Home'}))`)
	b.WantText(".comparison + .chart", "after 1 case", "Score0.0%")
}

func functionView(t *testing.T, b *pagetest.Browser) {
	openSample(t, b, "#/mutant/"+reporttest.ID(0))
	b.WantText("[aria-label=Source] .selected", "if (x < limit)", "✕1", "✓1")
	b.WantText("[aria-label=Source] .syntax-comment", "/* größer </script> */")
	b.WantText("[aria-label=Source] .syntax-keyword", "return")
	b.Want(`all('[aria-label=Source] .not-run').map(e => e.textContent)`, "5")
	b.WantText(".disassembly .selected", "blt 0x110")
	b.WantText(".inspector mark", "<")
	b.WantText(".inspector", "< behaves as <=", "ble 0x110", "grid (from case 1)", "clamp.c:3", "2 copies", "timed out",
		"goldrun run --mutant "+reporttest.ID(0)+" --from 'out dir' build/tests -- 'a b'", "goldrun waive "+reporttest.ID(0))
	b.Go("#/mutant/nothing")
	b.WantText("main", "no mutant nothing")
}

// overlaps counts pairs of blocks that touch, and crossings counts edges that run through a block.
const (
	overlaps = `all('.block-body').map(e => e.getBoundingClientRect()).flatMap((a, i, boxes) => boxes.slice(0, i).filter(
		b => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)).length`
	crossings = `(boxes => all('.edge-line').filter(line => Array.from({length: 40}, (_, i) =>
		line.getPointAtLength(line.getTotalLength() * i / 40).matrixTransform(line.getScreenCTM())).some(p => boxes.some(
		b => p.x > b.left + 1 && p.x < b.right - 1 && p.y > b.top + 1 && p.y < b.bottom - 1))).length
		)(all('.block-body').map(e => e.getBoundingClientRect()))`
)

func graph(t *testing.T, b *pagetest.Browser) {
	openSample(t, b, "#/function/0?view=graph")
	b.Want(`all('.block').map(e => e.classList[1])`, "red,amber,green")
	b.Want(`all('.edge').length + ' ' + all('.edge.not-run').length`, "2 1")
	b.WantText(".block-row.selected", "blt 0x110", "✕1")
	b.Go("#/function/1?view=graph")
	b.Want(`all('.edge.back').length + ' ' + `+crossings, "1 0")
}

func fallbackToDisassembly(t *testing.T, b *pagetest.Browser) {
	openSample(t, b, "#/mutant/"+reporttest.ID(6))
	b.Want(`all('.pane').map(e => e.ariaLabel)`, "Disassembly")
	b.WantText(".selected", "sub r0, r0, r1")
	b.Go("#/mutant/" + reporttest.ID(5))
	b.WantText(".disassembly", "is missing", "b 0x300")
}

func searchAndFilters(t *testing.T, b *pagetest.Browser) {
	openSample(t, b, "#/mutants")
	b.WantText("[role=status]", "10 of 10")
	b.Want(`all('tbody tr').length + ' ' + all('.copies').length`, "9 1")
	b.Eval(`all('[aria-pressed]')[0].click()`)
	b.WantText("[role=status]", "3 of 10")
	b.Want("location.hash", "#/mutants?status=survived")
	for query, want := range map[string]string{
		"q=CLAMP+behaves": "4", "q=return+limit": "1", "class=OPTR": "5", "only=assertion": "1", "test=0": "4", "q=zzz": "0", "only=toString": "10",
		"function=1": "2",
	} {
		b.Go("#/mutants?" + query)
		b.Want(`all('[role=status]')[0].textContent`, want+" of 10")
	}
}

func keyboard(t *testing.T, b *pagetest.Browser) {
	openSample(t, b, "")
	b.Press("/clamp.c:5\r\r")
	b.Want("location.hash", "#/mutant/"+reporttest.ID(2)+"?list=q%3Dclamp.c%253A5")
	b.Go("#/mutant/" + reporttest.ID(2))
	b.Press("p")
	b.Want("location.hash", "#/mutant/"+reporttest.ID(0))
	b.Press("jj\r")
	b.Want("location.hash", "#/mutant/"+reporttest.ID(3))
	b.Press("gnn")
	b.Want("location.hash", "#/mutant/"+reporttest.ID(5)+"?view=graph")
	b.Press("1?")
	b.Want("location.hash + all('dialog')[0].open", "#/true")
}

func themes(t *testing.T, b *pagetest.Browser) {
	const dark = `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`
	openSample(t, b, "")
	b.Prefer("dark")
	b.Want(dark, "true")
	b.Prefer("light")
	b.Want(dark, "false")
	b.Press("t")
	b.Want(dark, "true")
}

func textStaysText(t *testing.T, b *pagetest.Browser) {
	r, view := reporttest.Sample(t)
	r.Objects[0].Name, r.Notes = "</title></noscript>"+reporttest.Awkward, []string{"</noscript><!--<script>"}
	r.Files[0].Text = strings.Replace(r.Files[0].Text, "return x", `"<!--<script><img src=x>"`, 1)
	open(b, r, view, "")
	shown, _, _ := strings.Cut(reporttest.Awkward, "`")
	for _, fragment := range []string{"#/", "#/mutants", "#/function/1", "#/function/1?view=graph", "#/mutant/" + reporttest.ID(3), "#/mutant/" + reporttest.ID(9)} {
		b.Go(fragment)
		b.WantText("main", shown, `\u001b[2J`)
		b.Want(`all('img').length + ' ' + all('script').length + ' ' + window.broken`, "0 2 undefined")
	}
}

// The page is responsive because what it draws does not grow with the report. BenchmarkPage has the times.
func fiftyThousandMutants(_ *testing.T, b *pagetest.Browser) {
	open(b, reporttest.Large(50_000), report.View{}, "")
	for _, fragment := range []string{"#/", "#/mutants", "#/mutants?q=function_1+behaves", "#/mutant/" + reporttest.ID(49_999)} {
		b.Go(fragment)
		b.Want(`all('main *').length > 100 && all('main *').length < 3000`, "true")
	}
	for _, fragment := range []string{"#/function/1", "#/function/2", "#/function/3"} {
		b.Go(fragment + "?view=graph")
		b.Want(overlaps+" + ' ' + "+crossings, "0 0")
	}
}

func backToTheSamePlace(_ *testing.T, b *pagetest.Browser) {
	open(b, reporttest.Large(20_000), report.View{}, "#/mutants")
	const place = `all('tbody tr').length + ' ' + scrollY + ' ' + all('[aria-sort]').map(e => e.textContent)`
	for _, fragment := range []string{"#/mutants", "#/"} {
		b.Go(fragment)
		b.Eval(`(all('th button')[1]?.click(), all('.more button')[0].click(), all('tbody tr').at(-4).scrollIntoView())`)
		before := b.Eval(place)
		b.Eval(`all('tbody:has(.named) tr a.step').at(-4).click()`)
		b.Want(`all('.inspector').length`, "1")
		b.Eval(`await new Promise(done => (addEventListener('hashchange', done, {once: true}), history.back()))`)
		b.Want(place+" + (scrollY > 0)", before+"true")
	}
}

func walkThroughAList(t *testing.T, b *pagetest.Browser) {
	openSample(t, b, "")
	b.Eval(`all('tr').find(row => row.textContent.startsWith('clamp')).querySelector('.listed').click()`)
	b.Want("location.hash", "#/mutants?function=0")
	b.Go("#/mutants?status=killed")
	b.Press("n")
	b.WantText(".function-bar .place", "1 of 2")
	b.Press("ngn")
	b.WantText(".function-bar .place", "2 of 2")
	b.WantText(".inspector .badge", "Killed")
}

func largeGraph(_ *testing.T, b *pagetest.Browser) {
	open(b, reporttest.Large(50_000), report.View{}, "#/function/0?view=graph")
	const pane, middle = `all('.pane-body')[0]`, `(p => ((p.scrollTop + p.clientHeight / 2) / p.scrollHeight).toFixed(2))(all('.pane-body')[0])`
	b.Eval(pane + `.scrollTop = ` + pane + `.scrollHeight * 0.6`)
	before := b.Eval(middle)
	b.Press("++")
	b.Want(middle, before)
	b.Press("0")
	b.Want(`(p => p.scrollHeight - p.clientHeight + p.scrollWidth - p.clientWidth)(`+pane+`)`, "0")
	b.Want(`all('.far .red .block-frame').slice(0, 1).map(e => getComputedStyle(e).strokeWidth + ' ' + getComputedStyle(e).vectorEffect)`, "3px non-scaling-stroke")
	start := b.Eval(`all('.block-title')[40].textContent.split(' ')[0].slice(2)`)
	b.Eval(`all('.block-body')[40].dispatchEvent(new MouseEvent('click', {bubbles: true}))`)
	b.Want(`all('.disassembly .related .gutter')[0].textContent`, start)
	b.Want(inSight(".disassembly .related"), "true")
}

func inSight(selector string) string {
	return `(e => (box => e.contains(document.elementFromPoint(box.left + 8, box.top + 8)))(e.getBoundingClientRect()))(all('` + selector + `')[0])`
}

func narrowScreens(t *testing.T, b *pagetest.Browser) {
	r, view := reporttest.Sample(t)
	r.Functions[1].Name = "stbsp_real_to_text"
	open(b, r, view, "")
	b.AtEachWidth(func() {
		b.Go("#/")
		b.Want(`all('tbody .named > :first-child').filter(e => e.clientWidth < 30 || e.scrollWidth > e.clientWidth).length`, "0")
		for _, fragment := range []string{"#/mutants", "#/function/0?view=graph", "#/function/0"} {
			b.Go(fragment)
			b.Want(pagetest.Overflow, "0")
		}
		b.Eval(`(row => (row.scrollIntoView({block: 'end'}), row.click()))(all('.disassembly a.code-row').at(-1))`)
		b.Want(inSight(".inspector h2"), "true")
	})
}

func BenchmarkWrite(b *testing.B) {
	r := reporttest.Large(50_000)
	for b.Loop() {
		if err := Write(io.Discard, r, report.View{}); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkPage times each view of 50,000 mutants, from the change of address to the next frame.
func BenchmarkPage(b *testing.B) {
	browser := pagetest.Start(b)
	open(browser, reporttest.Large(50_000), report.View{}, "")
	b.Log("loaded in", browser.Eval(`Math.round(performance.getEntriesByType('navigation')[0].duration)`), "ms")
	for b.Loop() {
		for _, fragment := range []string{"#/mutants", "#/mutants?q=b", "#/mutants?q=be", "#/function/9", "#/function/0", "#/function/0?view=graph", "#/"} {
			b.Log(fragment, browser.Eval(`await new Promise(done => {
				const start = performance.now();
				addEventListener('hashchange', () => requestAnimationFrame(() => setTimeout(() => done(Math.round(performance.now() - start)))));
				location.hash = '`+fragment+`';
			})`), "ms")
		}
	}
}

func commandsOnWindows(t *testing.T, b *pagetest.Browser) {
	openSample(t, b, "")
	b.Eval(`Object.defineProperty(navigator, 'userAgent', {value: 'Mozilla/5.0 (Windows NT 10.0; Win64; x64)'})`)
	b.Go("#/mutant/" + reporttest.ID(0))
	b.WantText(".inspector", ` --from "out dir" build/tests -- "a b"`, ` --reason "WHY"`)
	b.Want(`forReader("'it'\\''s' a,b -o.txt Ring\\<int\\> '$x' 'dir\\'")`, `"it's" "a,b" "-o.txt" "Ring<int>" '$x' "dir\\"`)
}
