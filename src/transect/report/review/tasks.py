"""An old import path. Import this name from `transect`."""

from transect.review.pages.tasks import write_tasks_page

__all__ = ["write_tasks_page"]
