"""Get one answer from a system, or the reason why there is none."""

import time
from collections.abc import Awaitable, Callable

from transect.errors import ServiceError, StopError, TransectError
from transect.records import Answer, Failure, Question, Usage
from transect.systems.protocol import System
from transect.web.leaks import leak_flags

Attempt = Callable[[Question, int], Awaitable[Answer | Failure]]  # from a question and a repeat


async def attempt(system: System, question: Question, repeat: int, canary: str = "") -> Answer | Failure:
    """Ask the system once. Raises `StopError` when no later task could succeed either."""
    started = time.monotonic()
    try:
        answer = await system.answer(question, repeat)
    except ServiceError as error:
        if isinstance(error, StopError):
            raise
        return run_failure(question, repeat, error.kind, str(error))
    except (TransectError, OSError):
        raise
    except Exception as error:  # systems report their own crashes, so this bug is ours; other tasks go on
        return run_failure(question, repeat, "bug", f"Transect failed ({type(error).__name__}: {error})")
    usage = answer.usage or Usage(cost=None)
    return answer.replace(
        usage=usage.replace(seconds=usage.seconds or round(time.monotonic() - started, 3)),
        flags=(*answer.flags, *leak_flags(answer, question, canary)),
    )


def rescanned_flags(answer: Answer, task: Question, canary: str) -> tuple[str, ...]:
    """An answer's flags, with the leaks found by the task's own text.

    `attempt` looks for copies of the prompt that it sent, which later in a conversation is the user's last message.
    """
    others = [flag for flag in answer.flags if not flag.startswith("leak:")]
    return (*others, *leak_flags(answer, task, canary))


def run_failure(question: Question, repeat: int, kind: str, message: str) -> Failure:
    """The record of an attempt that got no answer."""
    return Failure(task_id=question.task_id, repeat=repeat, stage="run", kind=kind, message=message)
