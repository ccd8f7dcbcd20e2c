"""Raised characters in the cells of an XLSX workbook. As plain text, 12.5 with the footnote 1 would read 12.51."""

import zipfile
from xml.etree import ElementTree

_RAISED = str.maketrans("0123456789abcdefghijklmnoprstuvwxyz-()", "⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ⁻⁽⁾")
_SHARED_STRINGS = "xl/sharedStrings.xml"


def shared_raised_texts(archive: zipfile.ZipFile) -> dict[str, str]:
    """The workbook's shared strings that have raised characters, by their index."""
    data = archive.read(_SHARED_STRINGS) if _SHARED_STRINGS in archive.namelist() else b""
    if b"superscript" not in data:
        return {}
    texts = map(_raised_text, ElementTree.fromstring(data).iterfind("{*}si"))
    return {str(index): text for index, text in enumerate(texts) if text}


def cell_raised_text(cell: ElementTree.Element, shared: dict[str, str]) -> str:
    """A cell's text with Unicode's superscripts for its raised characters, or "" if it has none."""
    if cell.get("t") == "s":
        return shared.get(cell.findtext("{*}v") or "", "") if shared else ""
    inline = cell.find("{*}is") if cell.get("t") == "inlineStr" else None
    return "" if inline is None else _raised_text(inline)


def _raised_text(string: ElementTree.Element) -> str:
    runs = [(run.findtext("{*}t") or "", _is_raised(run)) for run in string.iterfind("{*}r")]
    if not any(is_raised for _, is_raised in runs):
        return ""
    # Several letters are the end of an ordinal number or of an abbreviation, as in 1st.
    return "".join(
        text.translate(_RAISED) if is_raised and not (len(text.strip()) > 1 and text.strip().isalpha()) else text
        for text, is_raised in runs
    )


def _is_raised(run: ElementTree.Element) -> bool:
    return run.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None
