package cli

import (
	"context"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

var updateScreenshot = flag.Bool("screenshot", false, "Save docs/report.png anew.")

// browser is one tab of a headless Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context

	mu       sync.Mutex
	requests []string
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("chromium is not on PATH")
	} else if err != nil {
		t.Fatal(err)
	}
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(path), chromedp.StartTimeout(3*time.Minute), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		// Chromium looks up its maker's hosts at every start.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// Its sandbox does not start as root.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	b := &browser{t: t}
	b.ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.requests = append(b.requests, sent.Request.URL)
		}
	}))
	t.Cleanup(cancel)
	return b
}

func inBrowser[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// open shows a page, and checks that it asks for nothing else.
func (b *browser) open(html string) {
	b.t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, html) }))
	b.t.Cleanup(server.Close)
	inBrowser(b, chromedp.Navigate(server.URL))
	// The page's own policy would stop a request unseen, so look for what could make one too.
	b.wantNone("refers to something, or runs it", `[...document.querySelectorAll("script,img,iframe,[src],[href]:not([href='data:,'])")].map(e => e.outerHTML)`)
	if found := regexp.MustCompile(`url\(|@import`).FindString(html); found != "" {
		b.t.Errorf("the style holds %s", found)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if asked := slices.DeleteFunc(b.requests, func(url string) bool { return url == "data:," }); !slices.Equal(asked, []string{server.URL + "/"}) {
		b.t.Errorf("the browser asked for %q", asked)
	}
	b.requests = nil
}

func (b *browser) wantNone(fault, list string) {
	b.t.Helper()
	if found := inBrowser(b, chromedp.Evaluate[[]string](list)); len(found) > 0 {
		b.t.Errorf("this %s: %.200q", fault, found[:min(len(found), 3)])
	}
}

// wantFit checks the layout at one width, for the screen or for print.
func (b *browser) wantFit(width int64, media string) {
	b.t.Helper()
	inBrowser(b, chromedp.EmulateViewport(width, 800))
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media}); err != nil {
		b.t.Fatal(err)
	}
	b.wantNone("overflows the "+media, `[...document.querySelectorAll("html, body *")].filter(e =>
		e.getBoundingClientRect().right > innerWidth + 1 || e instanceof HTMLElement && e.scrollWidth > e.clientWidth + 1 && e.clientWidth > 0).map(e => innerWidth + " " + e.outerHTML)`)
	b.wantNone("is too small to read", `[...document.querySelectorAll("td, p, li, dd, svg text")].filter(e => parseFloat(getComputedStyle(e).fontSize) < 10.5).map(e => e.outerHTML)`)
}

func (b *browser) wantFitEverywhere() {
	b.t.Helper()
	b.wantFit(a4Width, "print")
	for _, width := range []int64{320, 390, 768, 1100} {
		b.wantFit(width, "screen")
	}
}

// a4Width is in CSS pixels, within the page's margins.
const a4Width = 688

func TestReportInABrowser(t *testing.T) {
	b := startBrowser(t)
	b.open(strings.ReplaceAll(runLine(t, "report -o html --title TITLE"+pricedExample).has(t, 0).stdout, "TITLE", "A made-up cluster, with made-up prices"))
	b.wantFitEverywhere()
	bars := inBrowser(b, chromedp.Evaluate[[]float64](`[...document.querySelectorAll("svg[role=img] .idle")].map(e => e.getBoundingClientRect().width)`))
	// The dearest two pools cost 8.40 and 8.10.
	if len(bars) != 5+3 || bars[0] < 300 || bars[1]/bars[0] < 0.96 || bars[1]/bars[0] > 0.97 {
		t.Errorf("the bars of five pools and three zones are %v wide", bars)
	}
	if *updateScreenshot {
		inBrowser(b, chromedp.EmulateViewport(1100, 1440))
		if err := os.WriteFile("../../docs/report.png", inBrowser(b, chromedp.CaptureScreenshot()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	b.wantFit(a4Width, "print")
	pdf := inBrowser(b, chromedp.PrintToPDF(chromedp.PDFPaper(chromedp.PaperA4)))
	if sheets := len(regexp.MustCompile(`/Type /Page\b`).FindAll(pdf, -1)); sheets < 1 || sheets > 4 {
		t.Errorf("it prints on %d sheets", sheets)
	}

	b.open(hostileReport(t, "html"))
	b.wantFitEverywhere()
	for _, selector := range []string{"title", "h1", "td"} {
		texts := inBrowser(b, chromedp.Evaluate[[]string](`[...document.querySelectorAll("`+selector+`")].map(e => e.textContent)`))
		if !slices.Contains(texts, shownName) {
			t.Errorf("no %s shows the name as it is: %.100q", selector, texts)
		}
	}
}
