"""Which web a command uses."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class WebSettings:
    """The web options of a command. `connect.open_web` turns them into a `Web`."""

    spec: str = ""  # a search provider, `PROVIDER@BASE_URL`, or the file of a corpus or a recording
    record: Path | None = None
    block: tuple[str, ...] = ()  # patterns, besides the default ones
    default_blocklist: bool = True
    allow_private: bool = False
    search_price: float | None = None  # US dollars for one search
