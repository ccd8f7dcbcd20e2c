"""The one agent loop: ask the model, make its tool calls, and go on until it answers or a limit is reached."""

import asyncio
import json
import time
from collections.abc import Sequence
from dataclasses import replace

from transect.errors import ServiceError
from transect.models.attachments import CANNOT_TAKE
from transect.models.protocol import Message, Model, Reply, ReplyError, ToolCall
from transect.reasoning import CLOSING_TAG, OPENING_TAG, THINK, strip_reasoning
from transect.records import Answer, Attachment, ChatMessage, Step, Usage
from transect.systems.agents.conversation import Action, CompletedCall, Conversation, Turn
from transect.systems.agents.toolbox import Toolbox
from transect.systems.settings import AgentSettings
from transect.web.tools import WEB_TOOLS

_WEB_TOOLS = {tool.name for tool in WEB_TOOLS}  # only these count as tool calls, so that agents compare
_MAX_IDLE_TURNS = 3  # in a row, with neither a call nor an answer
_CUT_OFF = "Your reply was cut off at its length limit, and none of its calls were made. Do less in one turn."
_PARTLY_CUT_OFF = "Your reply was cut off at its length limit. Its finished calls were made. Send the rest again."


async def run_agent(
    model: Model,
    toolbox: Toolbox,
    instructions: str,
    task: str,
    settings: AgentSettings,
    *,
    task_id: str = "",
    repeat: int = 0,
    history: Sequence[ChatMessage] = (),
    attachments: tuple[Attachment, ...] = (),
) -> Answer:
    """Run one task. If the agent reaches a limit, the answer's `stop` names it. An outage raises `ServiceError`."""
    scope = f"{settings.scope}/repeat {repeat}"
    as_json = settings.actions == "json"
    conversation = Conversation(
        instructions, task, toolbox, as_json=as_json, scope=scope, history=history, attachments=attachments
    )
    loop = _Loop(model, toolbox, conversation, settings)
    try:
        text, stop = await loop.run()
        error = ""
    except _ContextOverflowError as overflow:
        if attachments and not loop.trace:  # the task itself does not fit, so the agent never began
            raise ServiceError(f"the task with its attachments is too long. {overflow}", CANNOT_TAKE) from None
        text, stop, error = "", "context", str(overflow)
    return Answer(
        task_id=task_id,
        repeat=repeat,
        response=toolbox.response(text),
        stop=stop,
        error=error,
        model=loop.answered_by,
        usage=loop.usage,
        trace=tuple(loop.trace),
        flags=("context-trimmed",) if loop.trimmed else (),
    )


class _ContextOverflowError(Exception):
    """The request does not fit the model's context, and nothing more can be left out."""


class _Loop:
    def __init__(self, model: Model, toolbox: Toolbox, conversation: Conversation, settings: AgentSettings) -> None:
        self._model, self._toolbox, self._conversation, self._settings = model, toolbox, conversation, settings
        self._unread: Turn | None = None
        self._model_seconds = 0.0
        self._starts_in_reasoning = False  # some chat templates open the reasoning block themselves
        self.trace: list[Step] = []
        self.usage = Usage()
        self.answered_by = ""
        self.trimmed = False

    async def run(self) -> tuple[str, str]:
        """The last reply's text, and the reason for stopping."""
        number = idle = 0
        while not (limit := self._reached_limit(number, idle)):
            number += 1
            reply, action, defect = await self._ask(number, last=False)
            if defect == "refusal":
                return action.text, defect
            turn = await self._respond(number, reply, action, cut_off=defect == "cut-off")
            if turn is None:
                return action.text, "cut-off" if defect == "cut-off" else "answered"
            only_wrote = all(done.call.name not in _WEB_TOOLS for done in turn.results)
            if self._toolbox.is_done() and only_wrote and not defect:
                self._record(number, turn.results)
                return action.text, "answered"
            idle = 0 if turn.results else idle + 1
            self._conversation.add(turn, cut_off=defect == "cut-off")
            self._unread = turn
        return await self._last_turn(number + 1, limit)

    def _reached_limit(self, turns: int, idle: int) -> str:
        if turns >= self._settings.iterations or not self._toolbox.tools:
            return "iterations"
        if self._settings.seconds is not None and self._model_seconds >= self._settings.seconds:
            return "time"
        return "stalled" if idle >= _MAX_IDLE_TURNS else ""

    async def _respond(self, number: int, reply: Reply, action: Action, *, cut_off: bool) -> Turn | None:
        """The turn with its tool results or with feedback for the model. None if the reply is the final answer."""
        if cut_off and any(call.arguments for call in action.calls):
            return Turn(number, reply.message, await self._call_all(action.calls), _PARTLY_CUT_OFF)
        if cut_off and (action.calls or not strip_reasoning(action.text).strip()):
            return Turn(number, None, feedback=_CUT_OFF)
        if action.calls:
            return Turn(number, reply.message, await self._call_all(action.calls))
        if objection := self._toolbox.objection(action.text):
            return Turn(number, Message("assistant", reply.text) if reply.text.strip() else None, feedback=objection)
        return None

    async def _last_turn(self, number: int, limit: str) -> tuple[str, str]:
        """Ask for the final answer. Only the toolbox's closing tools may still be called."""
        _, action, defect = await self._ask(number, last=True)
        allowed = set() if defect == "refusal" else {tool.name for tool in self._toolbox.closing_tools}
        self._record(number, await self._call_all([call for call in action.calls if call.name in allowed]))
        return action.text, limit if self._toolbox.tools else defect or "answered"

    async def _ask(self, number: int, *, last: bool) -> tuple[Reply, Action, str]:
        """The reply, what it asks for, and its defect, if it has one: `cut-off`, `refusal` or `empty`."""
        try:
            reply, defect = await self._call_model(last=last)
        finally:
            # Only now is it known which results fitted in the context, and only those count as read.
            if self._unread:
                self._record(self._unread.number, self._unread.results)
                self._unread = None
        self.answered_by = reply.model
        self.usage += reply.worth
        self._model_seconds += reply.worth.seconds
        self.trace.append(Step(turn=number, tool="model", output=reply.text, error=defect, usage=reply.worth))
        message, cut_off = reply.message, defect == "cut-off"
        if CLOSING_TAG.search(message.text):
            self._starts_in_reasoning = not OPENING_TAG.search(message.text)
        elif cut_off and self._starts_in_reasoning:  # otherwise a draft in its reasoning would pass for the answer
            message = replace(message, text=THINK + message.text)
        return reply, self._conversation.read(message, cut_off=cut_off), defect

    async def _call_model(self, *, last: bool) -> tuple[Reply, str]:
        """The reply and its defect. The conversation is shortened until it fits the context."""
        while True:
            try:
                return await self._model.ask(self._conversation.request(last=last)), ""
            except ServiceError as error:
                if error.kind == "too-long":
                    self.trimmed = True
                    if self._conversation.shrink():
                        continue
                    if isinstance(error, ReplyError):  # the server cut the request: its set-up is at fault
                        raise
                    raise _ContextOverflowError(str(error)) from None
                if isinstance(error, ReplyError):
                    return error.reply, "empty" if error.kind == "unreadable" else error.kind
                raise

    async def _call_all(self, calls: Sequence[ToolCall]) -> list[CompletedCall]:
        async def timed(call: ToolCall) -> CompletedCall:
            started = time.monotonic()
            return CompletedCall(call, await self._toolbox.call(call), time.monotonic() - started)

        tasks = [asyncio.create_task(timed(call)) for call in calls]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:  # after an outage, the others would only waste money
                task.cancel()

    def _record(self, number: int, results: Sequence[CompletedCall]) -> None:
        for call, result, seconds in results:
            self._toolbox.shown(call, result)
            arguments = json.loads(json.dumps(dict(call.arguments or {})), parse_constant=str)  # a record holds no NaN
            self.trace.append(result.step(number, call.name, arguments, seconds))
        self.usage += Usage(
            tool_calls=sum(completed.call.name in _WEB_TOOLS for completed in results),
            cost=self._settings.search_price * sum(d.call.name == "search" and not d.result.error for d in results),
            seconds=round(max((completed.seconds for completed in results), default=0.0), 3),
        )
