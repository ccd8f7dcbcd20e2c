"""The rubric judge: one verdict for each criterion of a report."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from transect.errors import InputError
from transect.judges.ask import ask_many, ask_one, prompt
from transect.judges.fence import fence, visible
from transect.judges.parse import verdict_schema, verdicts_schema
from transect.judges.usage import Account
from transect.models.protocol import Message, Model, Request
from transect.records import Criterion, Rubric, Task, Verdict, digest

PROTOCOLS = ("report-first", "draco")
_DRACO_PASSES = 5
_DRACO_TEMPERATURE = 0.2
_FIELDS = {"explanation": "string", "quote": "string", "met": "boolean"}
_ONE, _MANY = verdict_schema(**_FIELDS), verdicts_schema(**_FIELDS)
_TOKENS_A_VERDICT = 120


@dataclass(frozen=True)
class RubricProtocol:
    """How the judge is asked. Each field moves scores, so each is in the signature."""

    name: str = "report-first"
    passes: int = 1
    criteria_per_call: int = 1

    @classmethod
    def named(cls, name: str, passes: int | None = None, criteria_per_call: int = 1) -> "RubricProtocol":
        if name not in PROTOCOLS:
            raise InputError(f"there is no protocol {name!r}", remedy=f"Use {' or '.join(PROTOCOLS)}.")
        if name == "draco" and criteria_per_call != 1:
            raise InputError("the draco protocol asks one criterion a call", remedy="Leave out --criteria-per-call.")
        if criteria_per_call < 1 or (passes is not None and passes < 1):
            raise InputError("passes and criteria a call are at least 1")
        return cls(name, passes or (_DRACO_PASSES if name == "draco" else 1), criteria_per_call)

    @property
    def published(self) -> bool:
        return self == RubricProtocol("draco", _DRACO_PASSES)

    @property
    def temperature(self) -> float | None:
        """It comes before the user's."""
        return _DRACO_TEMPERATURE if self.name == "draco" else None

    @property
    def instructions(self) -> str:
        return f"{prompt('rubric')}\n\n{prompt('rubric_one' if self.criteria_per_call == 1 else 'rubric_many')}"

    @property
    def prompt_hash(self) -> str:
        return digest(self.instructions)[:8]

    def calls(self, rubric: Rubric) -> int:
        return self.passes * -(-len(rubric.criteria) // self.criteria_per_call)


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
        self.account = Account()
        self._model, self._task, self._report, self._protocol = model, task, report, protocol
        self._criteria = task.gold.criteria
        self._judge, self._repeat = judge or model.name, repeat
        shown = {"question": task.prompt, **({"reference": reference} if reference else {}), "report": report}
        self._material = "\n\n".join(fence(name, text) for name, text in shown.items())

    async def run(self) -> "ReportJudging":
        """Fill `verdicts`. A call that fails leaves its verdicts out, and is noted in `account`."""
        size = self._protocol.criteria_per_call
        groups = [self._criteria[start : start + size] for start in range(0, len(self._criteria), size)]
        waiting = [(number, group) for number in range(self._protocol.passes) for group in groups]
        # The first call that is really sent goes ahead: it warms the provider's prefix cache for the others,
        # and shows whether the report fits at all.
        while waiting and not self.account.usage.calls and not self.account.errors:
            await self._ask(*waiting.pop(0))
        if not any(error.kind == "too-long" for error in self.account.errors):
            await asyncio.gather(*(self._ask(number, group) for number, group in waiting))
        return self

    async def _ask(self, number: int, criteria: Sequence[Criterion]) -> None:
        with self.account.attempt():
            request = self._request(number, criteria)
            if self._protocol.criteria_per_call == 1:
                opinion, reply = await ask_one(self._model, request)
                opinions = [opinion]
            else:
                opinions, reply = await ask_many(self._model, request, len(criteria))
            self.account.usage += reply.usage
            self.verdicts += [
                Verdict(
                    task_id=self._task.id,
                    repeat=self._repeat,
                    criterion_id=criterion.id,
                    met=opinion.met,
                    judge=self._judge,
                    pass_=number,
                    model=reply.model,
                    explanation=opinion.explanation,
                    quote=opinion.quote,
                    flags=() if self._holds(opinion.quote) else ("quote-not-found",),
                )
                for criterion, opinion in zip(criteria, opinions, strict=True)
            ]

    def _request(self, number: int, criteria: Sequence[Criterion]) -> Request:
        single = self._protocol.criteria_per_call == 1
        asked = "\n\n".join(
            f"Criterion{'' if single else f' {at}'} ({'fault' if criterion.weight < 0 else 'merit'}):\n{criterion.text}"
            for at, criterion in enumerate(criteria, 1)
        )
        if self._protocol.name == "draco":
            turn = [Message("user", f"{asked}\n\n{self._material}")]
        else:
            turn = [Message("user", self._material, ends_prefix=True), Message("user", asked)]
        return Request(
            (Message("system", self._protocol.instructions), *turn),
            schema=_ONE if single else _MANY,
            temperature=self._protocol.temperature,
            scope=f"pass {number}, repeat {self._repeat}",
            expected_output=_TOKENS_A_VERDICT * len(criteria),
        )

    def _holds(self, quote: str) -> bool:
        """Whether the quote is in the report, markup and marked omissions aside."""
        return quote in self._report or all(_letters(part) in self._letters for part in re.split(r"\.\.\.|…", quote))

    @cached_property
    def _letters(self) -> str:
        return _letters(self._report)


def _letters(text: str) -> str:
    return re.sub(r"\]\(https?://[^\s)]{0,500}\)|[^\w\]]+|[_\]]", "", visible(text).casefold())
