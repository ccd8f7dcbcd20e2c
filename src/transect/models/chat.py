"""Chat Completions as compatible servers really speak it."""

from typing import Any

from openai.types.chat import ChatCompletion
from pydantic_ai.models.openai import OpenAIChatModel


class ChatModel(OpenAIChatModel):
    """Fills in the bookkeeping fields that some servers leave out, for lack of which a good reply would be lost."""

    def validate_completion(self, response: ChatCompletion) -> Any:
        response.id = str(response.id or "")
        response.object = "chat.completion"
        response.created = int(response.created)
        response.model = response.model or self.model_name
        for index, choice in enumerate(response.choices or ()):
            choice.index = index
            if choice.message:
                choice.message.role = "assistant"
        if usage := response.usage:
            usage.prompt_tokens = usage.prompt_tokens or 0
            usage.completion_tokens = usage.completion_tokens or 0
            usage.total_tokens = usage.total_tokens or usage.prompt_tokens + usage.completion_tokens
        return super().validate_completion(response)
