"""HTML as Markdown-like text that keeps tables and links."""

import re
import unicodedata
from urllib.parse import urldefrag, urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from transect.display import linkable
from transect.web.pages.tables import list_text, table_text
from transect.web.protocol import Page

_INVISIBLE = ["script", "style", "template", "svg", "select", "textarea", "rt", "rp"]
# Footnote marks and a cell's hidden sort key would run into the values beside them. Other hidden text stays, since
# a script often shows it.
_HIDDEN = ("span[hidden]", 'span[style*="display:none"]', 'span[style*="display: none"]')
_NOISE = ", ".join(["sup.reference", ".mw-editsection", ".sortkey", *(f"td {hidden}" for hidden in _HIDDEN)])
_NAVIGATION = {"nav", "footer"}
_HEADINGS = {f"h{level}": "#" * level for level in range(1, 7)}
_LINES = {"li", "div", "dt", "dd", "tr", "td", "th", "caption", "summary", "figcaption", "legend", "button", "center"}
_PARAGRAPHS = {"p", "ul", "ol", "dl", "table", "section", "article", "main", "header", "aside", "blockquote", "hr"}
_PARAGRAPHS |= {"figure", "form", "address", "details", "fieldset", *_NAVIGATION}
_SUPERSCRIPTS = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
_BRACKETS_TO_PARENTHESES = str.maketrans("[]", "()")
_SPACE = re.compile(r"\s+")
# Placeholders for a line break and a blank line. A run of them becomes a single break.
_LINE, _GAP = "\x1e", "\x1f"
_BREAKS = re.compile(f"[{_LINE}{_GAP}][ {_LINE}{_GAP}]*")
_REFRESH = re.compile(r"""url\s*=\s*['"]?([^'"]+)""", re.IGNORECASE)
_MAX_DEPTH = 150


def read_html(html: str, url: str, *, saved: bool = False) -> Page:
    """An HTML document as a page. A `saved` one takes the URL that it declares as canonical."""
    tree = LexborHTMLParser(html)
    if saved:
        url = _declared_url(tree, 'link[rel="canonical"][href^="http"]', url)
    writer = _Writer(url, base=_declared_url(tree, "base[href]", url))
    tree.strip_tags(_INVISIBLE, recursive=True)
    for noise in reversed(tree.css(_NOISE)):
        noise.decompose(recursive=False)
    body = tree.body or tree.css_first("frameset")
    text = writer.children(body, 0) if body else ""
    refresh = tree.css_first('head > meta[http-equiv="refresh" i]')
    if refresh and (moved := _REFRESH.search(refresh.attrs.sget("content"))):
        text += _GAP + writer.link(moved[1], "This page has moved")
    text = _resolve_breaks(_GAP.join([text, *writer.navigation]))
    return Page(url, unicodedata.normalize("NFC", _title(tree)), unicodedata.normalize("NFC", text))


def _declared_url(tree: LexborHTMLParser, selector: str, url: str) -> str:
    """The target of the first element that the selector matches, or else `url`."""
    node = tree.css_first(selector)
    return (_join(url, node.attrs.sget("href")) if node else "") or url


def _title(tree: LexborHTMLParser) -> str:
    titles = (" ".join(node.text().split()) for tag in ("title", "h1") if (node := tree.css_first(tag)))
    return next(filter(None, titles), "")


def fragment_text(html: str) -> str:
    """The words of a search hit's title or snippet."""
    return " ".join(LexborHTMLParser(html).text().split())


class _Writer:
    """Writes a tree of nodes as text with break placeholders."""

    def __init__(self, url: str, base: str) -> None:
        self._url, self._base = url, base
        self._in_cell = False
        self.navigation: list[str] = []  # menus go last, so that a page's first part is its content

    def children(self, node: LexborNode, depth: int) -> str:
        if depth > _MAX_DEPTH:
            return _SPACE.sub(" ", node.text(separator=" "))
        return "".join([self._node(child, depth + 1) for child in node.iter(include_text=True)])

    def _node(self, node: LexborNode, depth: int) -> str:
        tag = node.tag or ""
        if tag == "-text":
            return _SPACE.sub(" ", node.text_content or "")
        if tag == "br":
            return _LINE
        if tag in ("iframe", "frame"):  # on older sites, and some blog hosts, all the content is in one
            link = self.link(node.attrs.sget("src"), "Embedded page")
            return _LINE + link + _LINE if link.startswith("[") else ""
        if tag == "pre" and not self._in_cell:
            return f"{_GAP}```\n{node.text().strip(chr(10))}\n```{_GAP}"
        if tag in ("table", "dl") and not self._in_cell and (table := self._table(node, depth)):
            return _GAP + table + _GAP
        return self._element(node, tag, self.children(node, depth))

    def _element(self, node: LexborNode, tag: str, text: str) -> str:
        """An element whose children have been written as `text`."""
        if tag == "a":
            return self.link(node.attrs.sget("href"), text)
        if tag == "span" and _is_hidden(node):
            return f" {text} "
        if tag == "sup":
            return _superscript(node, text)
        if self._in_cell:
            return _LINE + text + _LINE if tag in _LINES or tag in _PARAGRAPHS or tag in _HEADINGS else text
        if tag in _NAVIGATION:
            self.navigation.append(text)
            return _GAP
        return _block(tag, text)

    def link(self, href: str, text: str) -> str:
        """`text` as a Markdown link, unless it is empty or leads to this page or to no web page."""
        href = href.strip()
        target = _join(self._base, href) if href and not href.startswith("#") else ""
        label = " ".join(text.split())
        if not label or target == self._url or not target.startswith(("http://", "https://")):
            return text
        if "\n" in text or "](" in text:  # a card that wraps a table or other links
            return f"{text}[link]({linkable(target)})"
        before, after = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
        return f"{before}[{label.translate(_BRACKETS_TO_PARENTHESES)}]({linkable(target)}){after}"

    def _table(self, node: LexborNode, depth: int) -> str:
        def read(cell: LexborNode) -> str:
            lines = [" ".join(line.split()) for line in _BREAKS.split(self.children(cell, depth + 3))]
            text = ""
            for line in filter(None, lines):
                continues = (
                    cell.tag == "th" or line.startswith(("(", "（")) or text.endswith((",", ";", ":", "、", "，"))
                )
                text += ("" if not text else " " if continues else "; ") + line
            # An image, such as a flag, is sometimes all that a cell holds.
            return text or " ".join(" ".join(image.attrs.sget("alt") for image in cell.css("img")).split())

        self._in_cell = True
        try:
            return table_text(node, read) if node.tag == "table" else list_text(node, read)
        finally:
            self._in_cell = False


def _is_hidden(node: LexborNode) -> bool:
    return "hidden" in node.attrs or "display:none" in node.attrs.sget("style").replace(" ", "")


def _superscript(node: LexborNode, text: str) -> str:
    if node.css_first('a[href^="#"]'):  # a footnote mark
        return ""
    return text.translate(_SUPERSCRIPTS) if text.strip().lstrip("-−").isdecimal() else text


def _block(tag: str, text: str) -> str:
    """An element's text with the Markdown prefix and the breaks that its tag calls for."""
    if tag in _HEADINGS and text.strip():
        return f"{_GAP}{_HEADINGS[tag]} {' '.join(text.split())}{_GAP}"
    if tag == "li" and text.strip() and not text.strip().startswith(("|", "```")):
        return f"{_LINE}- {text.strip()}{_GAP if text.rstrip().endswith('|') else _LINE}"
    if tag in _PARAGRAPHS:
        return _GAP + text + _GAP
    return _LINE + text + _LINE if tag in _LINES else text


def _resolve_breaks(text: str) -> str:
    blocks = [block.strip(" ") for block in _BREAKS.split(text)]
    breaks = ["\n\n" if _GAP in run else "\n" for run in _BREAKS.findall(text)]
    tidy = (block if "\n" in block else " ".join(block.split()) for block in blocks)
    return "".join(block + end for block, end in zip(tidy, [*breaks, ""], strict=True)).strip()


def _join(base: str, href: str) -> str:
    try:
        return urldefrag(urljoin(base, href.strip())).url
    except ValueError:
        return ""
