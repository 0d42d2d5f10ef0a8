package server_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/server"
)

type tab struct {
	*testing.T
	ctx context.Context
}

func openTab(t *testing.T) tab {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CORACLE_EXPECT_BROWSER") == "" {
		t.Skip("chromium is not installed")
	}
	offline := chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.Flag("disable-component-update", true), offline, chromedp.WSURLReadTimeout(time.Minute))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithErrorf(func(string, ...any) {}))
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	t.Cleanup(func() { cancel(); closeTab(); stopBrowser() })
	return tab{t, ctx}
}

func (b tab) do(actions ...chromedp.Action) {
	b.Helper()
	if err := chromedp.Run(b.ctx, actions...); err != nil {
		b.Fatal(err)
	}
}

// await waits until an expression's text holds a part.
func (b tab) await(expression, part string) {
	b.Helper()
	var got string
	for end := time.Now().Add(time.Minute); !strings.Contains(got, part); time.Sleep(10 * time.Millisecond) {
		if b.do(chromedp.Evaluate("String("+expression+")", &got)); time.Now().After(end) {
			b.Fatalf("%s is %q, and should have %q", expression, got, part)
		}
	}
}

func (b tab) sees(id, part string) { b.Helper(); b.await(fmt.Sprintf("byId(%q).innerText", id), part) }

// hand gives the page a file by an event such as a paste or a drop.
func (b tab) hand(event, name string, data []byte) {
	b.do(chromedp.Evaluate(fmt.Sprintf(`{ const given = new DataTransfer();
		given.items.add(new File([Uint8Array.from(atob(%q), (c) => c.charCodeAt(0))], %q));
		document.dispatchEvent(%s); }`, base64.StdEncoding.EncodeToString(data), name, event), nil))
}

func TestThePageInABrowser(t *testing.T) {
	const paste, drop = `new ClipboardEvent("paste", {clipboardData: given})`, `new DragEvent("drop", {dataTransfer: given})`
	b, s, downloads := openTab(t), start(t, server.Config{Token: "secret"}), t.TempDir()
	s.withOCR()
	var hangs atomic.Bool
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hangs.Load() && r.Method == http.MethodPost {
			<-t.Context().Done()
		}
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	b.do(browser.SetDownloadBehavior(browser.SetDownloadBehaviorBehaviorAllow).WithDownloadPath(downloads), chromedp.EmulateViewport(360, 740), chromedp.Navigate(front.URL))
	b.sees("error", "token")
	b.do(chromedp.SendKeys("#token", "secret"+kb.Enter), chromedp.WaitVisible("#drop"))

	b.do(chromedp.SetUploadFiles("#file", []string{fixture.Path("tests/fixtures/pages/three.tiff")}))
	b.sees("status", "Read three.tiff")
	b.await(`byId("picture").naturalWidth + " " + byId("boxes").childElementCount`, "160 1")
	b.await("document.documentElement.scrollWidth <= 360", "true")
	b.do(chromedp.Focus("#text"), chromedp.KeyEvent(kb.ArrowRight), chromedp.KeyEvent(kb.ArrowDown))
	b.await(`getSelection() + " " + byId("boxes").querySelectorAll(".marked").length`, "GB 1")
	b.do(chromedp.Evaluate(`addEventListener("copy", (event) => { window.copied = event.clipboardData.getData("text/plain"); })`, nil), chromedp.Focus("#copy-all"), chromedp.KeyEvent(kb.Enter))
	b.await("window.copied", "GB\n\nBR")
	b.do(chromedp.Click("#download"))
	for saved := []byte(nil); !strings.HasSuffix(string(saved), "<!-- page 3 -->\n\nBR\n"); time.Sleep(10 * time.Millisecond) {
		if saved, _ = os.ReadFile(filepath.Join(downloads, "three.md")); b.ctx.Err() != nil {
			t.Fatalf("the download is %q", saved)
		}
	}

	const markup = "<img src=x onerror=alert(1)>"
	b.hand(paste, markup+".pdf", fixture.PDF(300, 100, "BT /F 12 Tf 20 50 Td ("+markup+") Tj ET", ""))
	b.sees("text", markup)
	b.await("document.images.length", "1")
	b.hand(drop, "locked.pdf", []byte(read(t, "tests/fixtures/pages/locked.pdf")))
	b.do(chromedp.SendKeys("#password", "tide"+kb.Enter))
	b.sees("count", "of 3")
	b.hand(drop, "notes.png", []byte("not a picture"))
	b.sees("error", "notes.png: it is not a")

	hangs.Store(true)
	b.hand(drop, "slow.png", fixture.Page("RGB"))
	b.do(chromedp.WaitVisible("#progress"), chromedp.KeyEvent(kb.Escape))
	b.sees("status", "Cancelled")
	hangs.Store(false)
	b.do(chromedp.Click("#again"))
	b.sees("text", "RGB")
}
