"""The interface of a system under test."""

from typing import Protocol

from transect.records import Answer, Question


class System(Protocol):
    """Answers questions. It never sees the gold."""

    async def answer(self, question: Question, repeat: int) -> Answer:
        """The system's own crash or timeout is an `Answer`. Our own or a service's failure raises `ServiceError`."""
