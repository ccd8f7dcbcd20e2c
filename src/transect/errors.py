"""The errors that Transect raises on purpose. Anything else is a bug."""

from functools import partial
from os import PathLike


class TransectError(Exception):
    """An error whose message is meant for the user. `exit_code` is what the command returns."""

    exit_code = 2


class InputError(TransectError, ValueError):
    """Bad input. The message says where it is (`path`, `line`), what is wrong (`problem`) and what to do (`remedy`)."""

    def __init__(
        self, problem: str, *, path: str | PathLike[str] | None = None, line: int | None = None, remedy: str = ""
    ) -> None:
        where = ""
        if path is not None:
            where = f"{path}: " if line is None else f"{path}, line {line}: "
        super().__init__(f"{where}{problem.rstrip('.')}." + (f" {remedy}" if remedy else ""))
        self.problem, self.path, self.line, self.remedy = problem, path, line, remedy

    def __reduce__(self) -> tuple[object, ...]:  # so that pickling, as from a worker process, keeps the message
        return partial(InputError, path=self.path, line=self.line, remedy=self.remedy), (self.problem,)


class MissingExtraError(TransectError):
    """A feature needs an optional dependency."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the '{extra}' extra. In a clone of Transect, run: pip install \".[{extra}]\""
        )


class ServiceError(TransectError):
    """A model or the web failed one piece of work. It becomes a `Failure`, never a score.

    `kind` is a short name such as `rate-limit`, `network`, `server`, `request`, `too-long`, `cut-off`,
    `refusal`, `unreadable` or `pending`.
    """

    exit_code = 3

    def __init__(self, message: str, kind: str = "network") -> None:
        super().__init__(message)
        self.kind = kind


class StopError(ServiceError):
    """No further call can succeed (`account`: a bad key or model name, spent credit; or `budget`).

    The job keeps what is finished and stops, so that the same command resumes it.
    """
