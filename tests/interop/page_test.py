"""Uses the server's page in Chromium:  python page_test.py CORACLE [SCREENSHOT]"""

import base64
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright
from server import serving

ROOT = Path(__file__).resolve().parents[2]
MODELS, PAGES = ROOT / "tests/fixtures/models", ROOT / "tests/fixtures/pages"
MARKUP = '<img src=x onerror="document.title=1">'
DROP = 'new DragEvent("drop", {dataTransfer: given})'
PASTE = 'new ClipboardEvent("paste", {clipboardData: given})'
expect.set_options(timeout=60_000)


def hand(page, event, name, data):
    script = f"""([name, data]) => {{
        const given = new DataTransfer();
        given.items.add(new File([Uint8Array.from(atob(data), c => c.charCodeAt(0))], name));
        document.dispatchEvent({event});
    }}"""
    page.evaluate(script, [name, base64.b64encode(data).decode()])


def check_a_tiff_by_keyboard(page):
    page.set_input_files("#file", PAGES / "three.tiff")
    expect(page.locator("#status")).to_have_text("Read three.tiff.")
    expect(page.locator("#picture")).to_have_js_property("naturalWidth", 160)
    expect(page.locator("rect")).to_have_count(1)
    page.press("#text", "ArrowRight")
    page.press("#text", "ArrowDown")
    expect(page.locator("rect.marked")).to_have_count(1)
    assert page.evaluate("String(getSelection())") == "GB"
    page.press("#copy-all", "Enter")
    assert page.evaluate("navigator.clipboard.readText()").endswith("GB\n\nBR")
    with page.expect_download() as download:
        page.press("#download", "Enter")
    assert download.value.suggested_filename == "three.md"
    assert download.value.path().read_text().endswith("<!-- page 3 -->\n\nBR\n")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def check_failures_and_cancelling(page):
    hand(page, DROP, "locked.pdf", (PAGES / "locked.pdf").read_bytes())
    page.fill("#password", "tide")
    page.press("#password", "Enter")
    expect(page.locator("#count")).to_have_text("of 3")
    hand(page, PASTE, "notes.png", b"not a picture")
    expect(page.locator("#error")).to_contain_text("notes.png: it is not a")
    page.route("**/document?*", lambda route: None)  # which is never answered
    hand(page, DROP, "slow.pdf", (ROOT / "docs/document.pdf").read_bytes())
    expect(page.locator("#progress")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#status")).to_have_text("Cancelled.")
    page.unroute("**/document?*")
    page.click("#again")
    expect(page.locator("#text td").nth(3)).to_have_text("Replace deck boards")


def check_markup_stays_text(page):
    hand(page, PASTE, MARKUP, (ROOT / "tests/fixtures/pictures/palette.png").read_bytes())
    expect(page.locator("#text")).to_contain_text(MARKUP)
    expect(page.locator("#models h3")).to_have_text(MARKUP)
    assert page.locator("img").count() == 1


def use(browser, arguments, *checks):
    toys = ["--det", MODELS / "ink_finder", "--rec", MODELS / "colour_reader", "--port=0", "--drain-delay=0s"]
    with serving("serve", *toys, *arguments, CORACLE_TOKEN="secret") as address:
        page = browser.new_page(viewport={"width": 360, "height": 740}, permissions=["clipboard-read"])
        asked, errors = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"http://{address}/")
        page.fill("#token", "secret")
        page.press("#token", "Enter")
        expect(page.locator("#drop")).to_be_visible()
        for check in checks:
            check(page)
        assert all(address in url for url in asked)
        assert not errors
        if sys.argv[2:]:
            page.screenshot(path=sys.argv[2], full_page=True)
        page.close()


with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
    browser, letters = (
        playwright.chromium.launch(executable_path=shutil.which("chromium")),
        Path(scratch, "letters.txt"),
    )
    letters.write_text(f"{MARKUP}\n" * 38)
    shutil.copytree(MODELS / "linear", Path(scratch, "models", MARKUP))
    use(browser, [Path(scratch, "models"), "--dictionary", letters], check_markup_stays_text)
    use(browser, [], check_a_tiff_by_keyboard, check_failures_and_cancelling)
print("The page holds")
