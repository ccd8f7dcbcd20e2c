"""The rubric judge: one verdict for each criterion of a report."""

import asyncio
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from transect.errors import InputError
from transect.judges.ask import CallLog, ask_many, ask_one, prompt
from transect.judges.injection import normalize
from transect.judges.parse import verdict_schema, verdicts_schema
from transect.models.attachments import CANNOT_TAKE
from transect.models.prompts import fence
from transect.models.protocol import Message, Model, Request
from transect.records import Criterion, Rubric, Task, Verdict, digest

PROTOCOLS = ("report-first", "draco")
_DRACO_PASSES = 5
_DRACO_TEMPERATURE = 0.2
_FIELDS = {"explanation": "string", "quote": "string", "met": "boolean"}
_SCHEMA_OF_ONE, _SCHEMA_OF_MANY = verdict_schema(**_FIELDS), verdicts_schema(**_FIELDS)
_TOKENS_PER_VERDICT = 120


@dataclass(frozen=True)
class RubricProtocol:
    """How the judge is asked. Each field affects scores, so each is in the signature."""

    name: str = "report-first"
    passes: int = 1
    criteria_per_call: int = 1

    @classmethod
    def named(cls, name: str, passes: int | None = None, criteria_per_call: int = 1) -> "RubricProtocol":
        """The protocol that the user's options ask for. Raises `InputError` if they conflict."""
        if name not in PROTOCOLS:
            raise InputError(f"there is no protocol {name!r}", remedy=f"Use {' or '.join(PROTOCOLS)}.")
        if name == "draco" and criteria_per_call != 1:
            raise InputError("the draco protocol asks one criterion a call", remedy="Leave out --criteria-per-call.")
        if criteria_per_call < 1 or (passes is not None and passes < 1):
            raise InputError("--passes and --criteria-per-call must be at least 1")
        return cls(name, passes or (_DRACO_PASSES if name == "draco" else 1), criteria_per_call)

    @property
    def published(self) -> bool:
        """Whether this is exactly the protocol of the DRACO paper."""
        return self == RubricProtocol("draco", _DRACO_PASSES)

    @property
    def temperature(self) -> float | None:
        """The protocol's own temperature, if it has one. It overrides the user's."""
        return _DRACO_TEMPERATURE if self.name == "draco" else None

    @property
    def instructions(self) -> str:
        """The system prompt."""
        return f"{prompt('rubric')}\n\n{prompt('rubric_one' if self.criteria_per_call == 1 else 'rubric_many')}"

    @property
    def prompt_hash(self) -> str:
        """The hash of the system prompt, for the signature."""
        return digest(self.instructions)[:8]

    def calls(self, rubric: Rubric) -> int:
        """How many calls one judge makes for one report."""
        return self.passes * math.ceil(len(rubric.criteria) / self.criteria_per_call)


class ReportJudging:
    """One judge's work on one report. `report` is the text to grade, without its reasoning."""

    def __init__(
        self,
        model: Model,
        task: Task,
        report: str,
        protocol: RubricProtocol,
        *,
        judge: str = "",
        repeat: int = 0,
        reference: str = "",
    ) -> None:
        assert isinstance(task.gold, Rubric)
        self.verdicts: list[Verdict] = []
        self.account = CallLog()
        self._model, self._task, self._report, self._protocol = model, task, report, protocol
        self._criteria = task.gold.criteria
        self._judge, self._repeat = judge or model.name, repeat
        shown = {"question": task.full_request, **({"reference": reference} if reference else {}), "report": report}
        self._fenced_inputs = "\n\n".join(fence(name, text) for name, text in shown.items())

    async def run(self) -> "ReportJudging":
        """Fill `verdicts`. A call that fails leaves its verdicts out, and is logged in `account`."""
        size = self._protocol.criteria_per_call
        groups = [self._criteria[start : start + size] for start in range(0, len(self._criteria), size)]
        waiting = [(pass_, group) for pass_ in range(self._protocol.passes) for group in groups]
        # The first call that is really sent goes alone: it warms the provider's prefix cache for the others,
        # and shows whether the report fits at all.
        while waiting and not self.account.usage.calls and not self.account.errors:
            await self._ask(*waiting.pop(0))
        if not any(error.kind in ("too-long", CANNOT_TAKE) for error in self.account.errors):
            await asyncio.gather(*(self._ask(pass_, group) for pass_, group in waiting))
        return self

    async def _ask(self, pass_: int, criteria: Sequence[Criterion]) -> None:
        with self.account.attempt():
            request = self._request(pass_, criteria)
            if self._protocol.criteria_per_call == 1:
                parsed, reply = await ask_one(self._model, request)
                decided = [parsed]
            else:
                decided, reply = await ask_many(self._model, request, len(criteria))
            self.account.usage += reply.usage
            self.verdicts += [
                Verdict(
                    task_id=self._task.id,
                    repeat=self._repeat,
                    criterion_id=criterion.id,
                    met=parsed.met,
                    judge=self._judge,
                    pass_=pass_,
                    model=reply.model,
                    explanation=parsed.explanation,
                    quote=parsed.quote,
                    flags=() if self._has_quote(parsed.quote) else ("quote-not-found",),
                )
                for criterion, parsed in zip(criteria, decided, strict=True)
            ]

    def _request(self, pass_: int, criteria: Sequence[Criterion]) -> Request:
        single = self._protocol.criteria_per_call == 1
        # The prompt calls a positive criterion a merit, and a negative one a fault.
        asked = "\n\n".join(
            f"Criterion{'' if single else f' {at}'} ({'fault' if criterion.weight < 0 else 'merit'}):\n{criterion.text}"
            for at, criterion in enumerate(criteria, 1)
        )
        attachments = self._task.attachments
        if self._protocol.name == "draco":
            turn = [Message("user", f"{asked}\n\n{self._fenced_inputs}", attachments=attachments)]
        else:
            inputs = Message("user", self._fenced_inputs, ends_prefix=True, attachments=attachments)
            turn = [inputs, Message("user", asked)]
        return Request(
            (Message("system", self._protocol.instructions), *turn),
            schema=_SCHEMA_OF_ONE if single else _SCHEMA_OF_MANY,
            temperature=self._protocol.temperature,
            scope=f"pass {pass_}, repeat {self._repeat}",
            expected_output=_TOKENS_PER_VERDICT * len(criteria),
        )

    def _has_quote(self, quote: str) -> bool:
        """Whether the quote is in the report, ignoring markup and what an ellipsis leaves out."""
        return quote in self._report or all(_letters(part) in self._letters for part in re.split(r"\.\.\.|…", quote))

    @cached_property
    def _letters(self) -> str:
        return _letters(self._report)


def _letters(text: str) -> str:
    return re.sub(r"\]\(https?://[^\s)]{0,500}\)|[^\w\]]+|[_\]]", "", normalize(text).casefold())
