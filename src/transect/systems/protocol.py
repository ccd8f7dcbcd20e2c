"""What the runner knows of a system under test."""

from typing import Protocol

from transect.records import Answer, Question


class System(Protocol):
    async def answer(self, question: Question, repeat: int) -> Answer:
        """The system's own crash or timeout is an `Answer`. A fault of ours raises `ServiceError`."""
