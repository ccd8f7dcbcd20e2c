"""The callback through which library code reports a warning, and its default."""

import logging
from collections.abc import Callable

Warn = Callable[[str], None]
log_warning: Warn = logging.getLogger("transect").warning
