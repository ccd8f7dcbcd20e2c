"""A self-contained HTML page, whose Content Security Policy forbids loading anything else."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files

from transect.page.markup import Child, Html, h, join

_LOGO = Html(
    '<svg viewBox="0 0 24 24" width="22" height="22" aria-hidden="true">'
    '<path d="M3 19 21 5"/><circle cx="5" cy="17.4" r="2.4"/><circle cx="12" cy="12" r="2.4"/>'
    '<circle cx="19" cy="6.6" r="2.4"/></svg>'
)


def asset(package: str, name: str) -> str:
    """The text of a style sheet or script in a package, such as `asset("transect.report", "assets/app.js")`."""
    return files(package).joinpath(name).read_text(encoding="utf-8")


def page(
    title: str, main: Child, *, nav: Child = None, data: Child = None, styles: Sequence[str], scripts: Sequence[str]
) -> str:
    """A whole page. `styles` and `scripts` are source texts, which come after the shared ones and see their names."""
    style = "\n".join([asset(__package__, "base.css"), *styles])
    shared = [asset(__package__, name) for name in ("dom.js", "data.js", "markdown.js", "attachments.js")]
    script = "\n".join(['"use strict";{', *shared, *scripts, "}"])
    # The policy allows only this exact script and style sheet, so even injected markup could not run or fetch.
    policy = (
        f"default-src 'none'; script-src {_csp_hash(script)}; style-src {_csp_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    head = h(
        "head",
        h("meta", charset="utf-8"),
        h("meta", http_equiv="Content-Security-Policy", content=policy),
        h("meta", http_equiv="x-dns-prefetch-control", content="off"),
        h("meta", name="viewport", content="width=device-width, initial-scale=1"),
        h("meta", name="referrer", content="no-referrer"),
        h("meta", name="robots", content="noindex"),
        h("meta", name="generator", content="Transect"),
        h("title", title),
        h("link", rel="icon", href="data:,"),
        h("style", Html(style)),
    )
    theme = h("button.theme.scripted", "◐", type="button", id="theme", aria_label="Switch between light and dark")
    header = h("header.top", h("div", h("span.brand", _LOGO, h("span", "Transect")), nav, theme))
    body = h("body", header, h("main", main), data, h("script", Html(script)))
    return join(Html("<!doctype html>\n"), h("html", head, body, lang="en"), "\n")


def _csp_hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
