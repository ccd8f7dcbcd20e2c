"""Build prompts: read a prompt file, and put untrusted text into a prompt safely."""

from functools import cache
from importlib.resources import files

from transect.records import digest


@cache
def read_prompt(package: str, name: str) -> str:
    """The text of `prompts/NAME.txt` in a package's folder."""
    return files(package).joinpath("prompts", f"{name}.txt").read_text("utf-8").strip()


def fence(name: str, text: str) -> str:
    """Wrap untrusted text in a tag that it does not contain, so that it cannot close the tag.

    The tag depends only on the text, so that requests can still be cached.
    """
    code = digest(text)[:8]
    while code in text:
        code = digest(code + text)[:8]
    return f"<{name}-{code}>\n{text}\n</{name}-{code}>"
