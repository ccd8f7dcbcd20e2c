"""One system's one try at one task."""

import time

from transect.errors import ServiceError, StopError, TransectError
from transect.records import Answer, Failure, Question, Usage
from transect.run.leaks import leak_flags
from transect.systems.protocol import System


async def attempt(system: System, question: Question, repeat: int, canary: str = "") -> Answer | Failure:
    """Raises `StopError` when no later task could succeed either."""
    started = time.monotonic()
    try:
        answer = await system.answer(question, repeat)
    except ServiceError as error:
        if isinstance(error, StopError):
            raise
        return failure(question, repeat, error.kind, str(error))
    except (TransectError, OSError):
        raise
    except Exception as error:  # systems report their own crashes, so this is ours: it must cost no other task
        return failure(question, repeat, "bug", f"Transect failed ({type(error).__name__}: {error})")
    usage = answer.usage or Usage(cost=None)
    return answer.replace(
        usage=usage.replace(seconds=usage.seconds or round(time.monotonic() - started, 3)),
        flags=(*answer.flags, *leak_flags(answer, question, canary)),
    )


def failure(question: Question, repeat: int, kind: str, message: str) -> Failure:
    return Failure(task_id=question.task_id, repeat=repeat, stage="run", kind=kind, message=message)
