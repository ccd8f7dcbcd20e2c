"""The builders' prompts, and one call for one JSON reply."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from pydantic import ValidationError

from transect.models.prompts import read_prompt
from transect.models.protocol import Model, Reply, Request
from transect.models.replies import json_reply
from transect.records import Record

R = TypeVar("R", bound=Record)


prompt = partial(read_prompt, "transect.build")


def read_as(form: type[R], text: str) -> R | None:
    try:
        return form.model_validate(json_reply(text))
    except ValidationError:  # its message would quote the reply
        return None


async def ask_for(
    form: type[R], model: Model, request: Request, check: Callable[[R], bool] = lambda _: True
) -> tuple[R, Reply]:
    """A reply of another form, or one that fails `check`, is asked for again and is never cached."""
    reply = await model.ask(request, accept=lambda reply: bool((read := read_as(form, reply.text)) and check(read)))
    read = read_as(form, reply.text)
    assert read
    return read, reply
