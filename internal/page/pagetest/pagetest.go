// Package pagetest drives a page in headless Chromium. A test fails if the page throws an error or
// asks for anything but itself.
package pagetest

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"goldrun/internal/atomicfile"
)

// Browser is one tab.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// Start starts Chromium, from the PATH, for the length of a test.
func Start(t testing.TB) *Browser {
	const patience = 5 * time.Minute // for a machine that is very busy
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1440, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(patience))
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("the page throws %+v", event.ExceptionDetails.Exception)
		case *network.EventRequestWillBeSent:
			if url := event.Request.URL; event.Type != network.ResourceTypeDocument && !strings.HasPrefix(url, "data:") {
				t.Errorf("the page asks for %s", url)
			}
		}
	}))
	t.Cleanup(cancel)
	return &Browser{t, ctx}
}

func (b *Browser) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// Open writes a page to a file and loads it, with a fragment such as "#/mutants".
func (b *Browser) Open(write func(io.Writer) error, fragment string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "page.html")
	b.check(atomicfile.Write(path, write))
	b.check(chromedp.Do(b.ctx, chromedp.Navigate("file://"+path+fragment)))
}

// Eval returns an expression's value as text, once the page has dealt with all that came before.
// The expression can use all(selector), which gives an array.
func (b *Browser) Eval(expression string) string {
	b.t.Helper()
	script := `(async () => {
		await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
		const all = selector => [...document.querySelectorAll(selector)];
		return String(` + expression + `);
	})()`
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	b.check(err)
	return value
}

// Want checks an expression's value.
func (b *Browser) Want(expression, want string) {
	b.t.Helper()
	if got := b.Eval(expression); got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// WantText checks that an element's text has each of the parts.
func (b *Browser) WantText(selector string, parts ...string) {
	b.t.Helper()
	text := b.Eval("all(`" + selector + "`).map(element => element.textContent).join(' ')")
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.t.Errorf("%s lacks %q; it has %.2000q", selector, part, text)
		}
	}
}

// Go follows a link within the page.
func (b *Browser) Go(fragment string) {
	b.t.Helper()
	b.Eval("location.hash = `" + fragment + "`")
}

// Press types keys, one after another. "\r" is Enter.
func (b *Browser) Press(keys string) {
	b.t.Helper()
	for _, key := range keys {
		b.Eval("0")
		// chromedp.KeyEvent would type the character even if the page takes the key for itself.
		event := input.DispatchKeyEventParams{Type: "keyDown", Key: string(key), Text: string(key)}
		if key == '\r' {
			event.Key, event.WindowsVirtualKeyCode = "Enter", '\r'
		}
		_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event)
		b.check(err)
	}
}

// Prefer sets the system's colour scheme: "light" or "dark".
func (b *Browser) Prefer(scheme string) {
	b.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	b.check(err)
}

// Resize gives the page a screen of another size.
func (b *Browser) Resize(width, height int64) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: width, Height: height, DeviceScaleFactor: 1})
	b.check(err)
}

// AtEachWidth runs a check on a phone, a tablet and a desktop, and ends on the last.
func (b *Browser) AtEachWidth(check func()) {
	for _, width := range []int64{390, 1024, 1440} {
		b.Resize(width, 800)
		check()
	}
}

// Overflow is an expression for how many pixels wider than the screen the page, or any table in it, is.
const Overflow = `Math.max(...[document.documentElement, ...all('.scrolls:has(.fixed)')].map(e => e.scrollWidth - e.clientWidth))`
