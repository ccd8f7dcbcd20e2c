"""The messages of a conversation between a user and a system."""

from collections.abc import Sequence
from typing import Literal

from transect.records.base import Record


class ChatMessage(Record):
    """What the user or the system said: a `role`, "user" or "assistant", and its `content`."""

    role: Literal["user", "assistant"]
    content: str


def conversation_text(history: Sequence[ChatMessage], prompt: str) -> str:
    """A conversation as one text, for a reader that takes no messages. With no history, it is the prompt alone."""
    if not history:
        return prompt
    messages = (*history, ChatMessage(role="user", content=prompt))
    return "\n\n".join(f"{message.role.title()}: {message.content}" for message in messages)
