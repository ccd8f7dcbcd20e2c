"""The model that plays the user (`--user-model`). Its prompts are the text files in run/prompts/."""

from functools import partial

from transect.models.prompts import fence, read_prompt
from transect.models.protocol import Message, Model, Request
from transect.models.structured import ask_parsed
from transect.reasoning import strip_reasoning
from transect.records import Question

prompt = partial(read_prompt, "transect.run")


async def answer_question(model: Model, hidden_context: str, question: Question, asked: str, repeat: int) -> str:
    """The user's reply to what the system `asked` about `question`. The model sees no gold."""
    instructions = f"{prompt('answer_question')}\n\n{fence('context', hidden_context)}"
    conversation = f"{fence('conversation', question.text)}\n\nThe assistant's last message:\n{fence('message', asked)}"
    request = Request((Message("system", instructions), Message("user", conversation)), scope=f"user/repeat {repeat}")
    # Its reasoning would give the whole context away.
    text, _ = await ask_parsed(model, request, lambda reply: strip_reasoning(reply).strip() or None)
    return text
