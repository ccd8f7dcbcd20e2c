"""The messages of a conversation between a user and a system, and the terms on which the system may ask."""

from collections.abc import Sequence
from typing import Literal

from transect.records.base import Record


class ChatMessage(Record):
    """What the user or the system said: a `role`, "user" or "assistant", and its `content`."""

    role: Literal["user", "assistant"]
    content: str


class Clarification(Record):
    """What a system could learn of a task's hidden context, and how often it asked.

    Attributes:
        condition: It could "ask", could not (the "floor"), or was given the context in the prompt (the "ceiling").
        system: A hash of the system's identity, by which its runs under the three conditions are matched.
        user: The simulated user's model.
        limit, questions: How many times the system could ask, and did.
    """

    condition: Literal["floor", "ask", "ceiling"]
    system: str
    user: str = ""
    limit: int = 0
    questions: int = 0

    @property
    def description(self) -> str:
        """Completes "The hidden context was ..."."""
        return {
            "floor": "withheld (the floor)",
            "ask": f"open to questions (up to {self.limit}, answered by {self.user})",
            "ceiling": "given in the prompt (the ceiling)",
        }[self.condition]


def conversation_text(history: Sequence[ChatMessage], prompt: str) -> str:
    """A conversation as one text, for a reader that takes no messages. With no history, it is the prompt alone."""
    if not history:
        return prompt
    messages = (*history, ChatMessage(role="user", content=prompt))
    return "\n\n".join(f"{message.role.title()}: {message.content}" for message in messages)
