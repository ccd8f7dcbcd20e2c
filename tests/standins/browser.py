"""Real Chromium for pages on disk. Import `chromium` and `visit` in a conftest.py; they skip without it."""

import base64
import gzip
import re
import shutil
from contextlib import contextmanager

import pytest

# This list replaces Playwright's own, so it repeats those that keep the browser off the network. The last line stops
# the processes that each window would start for its address bar, which cost as much as a page.
_OFF = (
    "MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch,LensOverlay,PaintHolding,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,ThirdPartyStoragePartitioning,"
    "SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,InitialWebUI"
)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    f"--disable-features={_OFF}",
]


@contextmanager
def launched():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        try:
            yield browser
        finally:
            browser.close()


def watched(browser, problems, **options):
    """A new page that adds each console error, dialog and request beyond the disk to `problems`. None is sent."""
    context = browser.new_context(**{"viewport": {"width": 1280, "height": 900}, "offline": True, **options})
    page = context.new_page()
    page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: _answer(dialog, problems))
    page.on("request", lambda sent: sent.url.startswith(("file:", "blob:", "data:")) or problems.append(sent.url))
    return page


def _answer(dialog, problems):
    if dialog.type == "beforeunload":  # a page may ask before it is left
        dialog.accept()
    else:
        problems.append(f"dialog: {dialog.message}")
        dialog.dismiss()


def whole_source(path):
    """A page's text with all that it embeds decoded: what a determined reader could find in it."""
    text = path.read_text(encoding="utf-8")
    packed = re.compile(r'(?<=<script type="application/octet-stream" id="data-)([^"]*">)([^<]*)')
    return packed.sub(lambda found: found[1] + gzip.decompress(base64.b64decode(found[2])).decode(), text)


# Playwright keeps an event loop running while it is open, which must not outlive the module that needs it.
@pytest.fixture(scope="module")
def chromium():
    pytest.importorskip("playwright")
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    with launched() as browser:
        yield browser


@pytest.fixture
def visit(chromium):
    """`visit(path, "#fragment", **context_options)` opens a file. The test fails on any error or request."""
    problems, pages = [], []

    def open_page(path, fragment="", **options):
        pages.append(watched(chromium, problems, **options))
        pages[-1].set_default_timeout(15_000)
        pages[-1].goto(path.resolve().as_uri() + fragment)
        return pages[-1]

    yield open_page
    for page in pages:
        page.context.close()
    assert problems == []
