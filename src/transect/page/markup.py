"""HTML in which every plain string is escaped, so that users' text stays text."""

import re
from collections.abc import Iterable
from html import escape
from typing import TypeAlias

_VOID = frozenset({"br", "input", "meta", "link"})
_SCRIPTS = (("ko", re.compile("[가-힣]")), ("ja", re.compile("[ぁ-ヿ]")), ("zh", re.compile("[一-鿿]")))


class Html(str):
    """Markup that is safe as it stands."""


Child: TypeAlias = str | Iterable["Child"] | None


def join(*children: Child) -> Html:
    """Children one after another. None is nothing, and a string that is not `Html` is text."""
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
        if value is not None and value is not False:
            text += " " + key.rstrip("_").replace("_", "-") + ("" if value is True else f'="{escape(str(value))}"')
    return Html(f"<{name}{text}>" + ("" if name in _VOID else f"{join(*children)}</{name}>"))


def foreign(text: str) -> Html:
    """A user's text, kept from reordering its neighbours and marked with the language that picks its font."""
    return h("bdi", text, lang=next((code for code, script in _SCRIPTS if script.search(text)), None))
