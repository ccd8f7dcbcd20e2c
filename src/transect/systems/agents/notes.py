"""The ledger agent's notes for a report: claims with quotes that the model was shown, and their citations."""

import re
from dataclasses import dataclass

from transect.display import linkable
from transect.records import Source
from transect.systems.agents.evidence import RejectedEntryError, ShownPages

_MARK = re.compile(r"( ?)[\[【](N\d+(?:\s*[,;，、]\s*N?\d+)*)[\]】]")


@dataclass(frozen=True)
class Note:
    """A claim with its source."""

    claim: str
    source: Source


class Notebook:
    """The notes of one task, numbered from 1."""

    def __init__(self, evidence: ShownPages) -> None:
        self.notes: list[Note] = []
        self._evidence = evidence

    def add(self, claim: str, url: str, quote: str) -> None:
        """Add a note. Raises `RejectedEntryError` unless the model was shown the quote."""
        if not claim.strip():
            raise RejectedEntryError("the claim is empty")
        found = self._evidence.find(url, quote)[0]
        note = Note(" ".join(claim.split()), Source(url=found.url, quote=found.text))
        if note not in self.notes:
            self.notes.append(note)

    def status(self) -> str:
        """The notes as the model sees them each turn."""
        lines = [
            f'[N{number}] {note.claim} ({note.source.url}: "{" ".join(note.source.quote.split())}")'
            for number, note in enumerate(self.notes, 1)
        ]
        return "\n".join(["Your notes:", *lines]) if lines else "You have no notes yet."

    def cite(self, report: str) -> str:
        """Turn each [N3] into a link to that note's page. A mark that names no note cites nothing, and is dropped."""
        urls = {str(number): note.source.url for number, note in enumerate(self.notes, 1)}
        numbers: dict[str, int] = {}

        def links(mark: re.Match[str]) -> str:
            cited = dict.fromkeys(urls[number] for number in re.findall(r"\d+", mark[2]) if number in urls)
            text = " ".join(f"[{numbers.setdefault(url, len(numbers) + 1)}]({linkable(url)})" for url in cited)
            return mark[1] + text if text else ""

        return _MARK.sub(links, report)
