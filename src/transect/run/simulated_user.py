"""The model that plays the user (`--user-model`). Its prompts are the text files in run/prompts/."""

from collections.abc import Sequence
from functools import partial

from transect.cells import clean
from transect.models.prompts import fence, read_prompt
from transect.models.protocol import Message, Model, Request
from transect.models.structured import ask_for, ask_parsed
from transect.reasoning import strip_reasoning
from transect.records import Question, Record
from transect.run.gold_check import GoldCheck

prompt = partial(read_prompt, "transect.run")
_MAX_THEMES = 3
_TRIES = 3  # to write a theme that passes the check


class _Themes(Record):
    themes: tuple[str, ...]


async def answer_question(model: Model, hidden_context: str, question: Question, asked: str, repeat: int) -> str:
    """The user's reply to what the system `asked` about `question`. The model sees no gold."""
    instructions = f"{prompt('answer_question')}\n\n{fence('context', hidden_context)}"
    conversation = f"{fence('conversation', question.text)}\n\nThe assistant's last message:\n{fence('message', asked)}"
    request = Request((Message("system", instructions), Message("user", conversation)), scope=f"user/repeat {repeat}")
    # Its reasoning would give the whole context away.
    text, _ = await ask_parsed(model, request, lambda reply: strip_reasoning(reply).strip() or None)
    return text


async def write_themes(
    model: Model, question: Question, reply: str, shortcomings: Sequence[str], check: GoldCheck, *, repeat: int
) -> list[str]:
    """Feedback on the system's `reply`. Only themes that pass `check` are returned, which may be none."""
    shown = {"request": question.text, "answer": reply, "shortcomings": "\n".join(shortcomings)}
    material = "\n\n".join(fence(name, text) for name, text in shown.items())
    messages = [Message("system", prompt("themes")), Message("user", material)]
    best: list[str] = []
    for _ in range(_TRIES):
        request = Request(tuple(messages), scope=f"user/repeat {repeat}")
        written, said = await ask_for(_Themes, model, request, lambda found: any(map(clean, found.themes)))
        themes = list(filter(None, map(clean, written.themes)))[:_MAX_THEMES]
        problems = {theme: check.problems(theme) for theme in themes}
        passed = [theme for theme in problems if not problems[theme]]
        best = max(passed, best, key=len)
        if len(passed) == len(problems):
            break
        refused = "; ".join(dict.fromkeys(problem for found in problems.values() for problem in found))
        messages += [said.message, Message("user", f"That gives too much away. Write them again without: {refused}.")]
    return best
