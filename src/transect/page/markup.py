"""HTML in which every plain string is escaped, so that users' text stays text."""

import re
from collections.abc import Iterable
from html import escape
from typing import TypeAlias

_VOID_ELEMENTS = frozenset({"br", "input", "meta", "link"})
_LANGUAGE_PATTERNS = (("ko", re.compile("[가-힣]")), ("ja", re.compile("[ぁ-ヿ]")), ("zh", re.compile("[一-鿿]")))


class Html(str):
    """Markup that needs no escaping."""


Child: TypeAlias = str | Iterable["Child"] | None


def join(*children: Child) -> Html:
    """Concatenate children. None is skipped, and a string that is not `Html` is escaped."""
    parts = []
    for child in children:
        if isinstance(child, Html):
            parts.append(str(child))
        elif isinstance(child, str):
            parts.append(escape(child, quote=False))
        elif child is not None:
            parts.append(join(*child))
    return Html("".join(parts))


def h(tag: str, *children: Child, **attributes: str | float | bool | None) -> Html:
    """An element. `tag` may carry classes, as in "p.note", and `aria_label` becomes `aria-label`."""
    name, *classes = tag.split(".")
    text = f' class="{escape(" ".join(classes))}"' if classes else ""
    for key, value in attributes.items():
        attribute = key.rstrip("_").replace("_", "-")
        if value is True:
            text += f" {attribute}"
        elif value is not None and value is not False:
            text += f' {attribute}="{escape(str(value))}"'
    if name in _VOID_ELEMENTS:
        return Html(f"<{name}{text}>")
    return Html(f"<{name}{text}>{join(*children)}</{name}>")


def user_text(text: str) -> Html:
    """A user's text, isolated so that right-to-left text cannot reorder its neighbours. `lang` picks its font."""
    language = next((code for code, pattern in _LANGUAGE_PATTERNS if pattern.search(text)), None)
    return h("bdi", text, lang=language)
