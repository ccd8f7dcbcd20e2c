"""An old import path. Import these names from `transect`."""

from transect.review.pages.blind import write_pairs_page, write_verdicts_page

__all__ = ["write_pairs_page", "write_verdicts_page"]
