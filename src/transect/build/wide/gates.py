"""The three gates of a wide task: it must not be memorised, its members must be complete, and its values verified.

Each gate grades a model's answer with the table scorer. None shows its model an attribute's gold value.
"""

from collections import Counter
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from transect.build.prompts import prompt
from transect.build.stages import Build, StageResult
from transect.build.web_cache import CachedWeb
from transect.build.wide.candidate import Dispute, WideCandidate, count_filled, key_text, row_keys, select_columns
from transect.build.wide.checks import why_unusable
from transect.build.wide.research import MatchedRows, Researcher, question_with_members
from transect.errors import InputError
from transect.models.protocol import Model
from transect.systems.settings import AgentSettings
from transect.tables.grade import TableResult, grade_table, prepare


@dataclass(frozen=True)
class Thresholds:
    """The limits of the gates and of the column check, each a fraction."""

    memorised: float = 0.5  # reject at this share of right cells, or more
    overlap: float = 0.7  # reject under this Item-F1
    agreement: float = 0.6  # drop a column under this
    filled: float = 0.9  # drop a column under this

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 <= value <= 1:
                raise InputError(f"the threshold for {name} is {value}", remedy="Give a fraction: 0.5 for 50%.")


@dataclass(frozen=True)
class Gates:
    """The model of each gate, and their settings. A gate with no model is not run."""

    memorised: Model | None = None
    complete: Model | None = None
    verified: Model | None = None
    thresholds: Thresholds = Thresholds()
    agent: AgentSettings = field(default_factory=AgentSettings)

    @property
    def models(self) -> list[Model]:
        """The models of the gates that will run."""
        return [model for model in (self.memorised, self.complete, self.verified) if model]


class _GateCheck(Protocol):
    def __call__(
        self, candidate: WideCandidate, *, agent: Researcher, threshold: float
    ) -> Awaitable[StageResult[WideCandidate]]: ...


async def run_gates(
    build: Build, candidates: Mapping[str, WideCandidate], gates: Gates, web: CachedWeb | None, prefix: str = ""
) -> dict[str, WideCandidate]:
    """The candidates that pass each gate that has a model. `prefix` goes before the names of the stages."""
    thresholds, kept = gates.thresholds, dict(candidates)
    steps: list[tuple[str, _GateCheck, Model | None, float, str]] = [
        ("memorised", _check_memorised, gates.memorised, thresholds.memorised, ""),
        ("complete", _check_complete, gates.complete, thresholds.overlap, prompt("members")),
        ("verified", _check_verified, gates.verified, thresholds.agreement, prompt("values")),
    ]
    for name, check, model, threshold, research_prompt in steps:
        if model:
            agent = Researcher(build, prefix + name, model, web if research_prompt else None, gates.agent)
            work = partial(check, agent=agent, threshold=threshold)
            settings = [agent.identity, threshold, research_prompt]
            kept = await build.stage(
                agent.stage, kept, work, WideCandidate, settings=settings, model=model, plan=agent.plan
            )
    if gates.memorised:  # judged again, on the columns that remain
        drops = {
            task_id: _memorised_reason(candidate)
            for task_id, candidate in kept.items()
            if candidate.memorised_share(candidate.attributes) >= thresholds.memorised
        }
        kept = build.screen(f"{prefix}memorised-final", kept, drops)
    return kept


def gate_facts(gates: Gates, candidates: Mapping[str, WideCandidate]) -> dict[str, str]:
    """The data card's lines about the gates."""
    limits = gates.thresholds
    rules = {
        "Gate 1, memorised": (gates.memorised, f"rejected at {limits.memorised:.0%} of cells right with no web"),
        "Gate 2, complete": (gates.complete, f"rejected under {limits.overlap:.0%} overlap of members"),
        "Gate 3, verified": (gates.verified, f"a column is dropped under {limits.agreement:.0%} agreement"),
    }
    facts = {name: rule if model else "not run" for name, (model, rule) in rules.items()}
    facts["Columns dropped from the tasks kept"] = str(sum(len(one.dropped) for one in candidates.values()))
    if gates.verified:
        disputed = sum(len(candidate.disputed) for candidate in candidates.values())
        scored = ", each scored with the builder's value until a person settles it" if disputed else ""
        facts["Cells that the checker disputed"] = f"{disputed}{scored}"
    return facts


async def _check_memorised(
    candidate: WideCandidate, *, agent: Researcher, threshold: float
) -> StageResult[WideCandidate]:
    """Gate 1: a model with no web tries the task.

    Columns may yet be dropped, so only a table that is memorised in every column is rejected here, before the costly
    gates. The stage `memorised-final` decides on the rest.
    """
    answer = await agent.answer_closed_book(candidate.task.question)
    cells = grade_table(prepare(candidate.table, language=candidate.language), answer.response).verdicts
    right = Counter(cell.column for cell in cells if cell.status == "right")
    candidate = candidate.replace(recalled={name: right[name] for name in candidate.attributes})
    memorised = all(candidate.memorised_share([name]) >= threshold for name in candidate.attributes)
    reason = _memorised_reason(candidate)
    return StageResult(None if memorised else candidate, reason, answer.usage, {"reply": answer.response})


def _memorised_reason(candidate: WideCandidate) -> str:
    return f"a model with no web has {candidate.memorised_share(candidate.attributes):.1%} of the cells right"


async def _check_complete(
    candidate: WideCandidate, *, agent: Researcher, threshold: float
) -> StageResult[WideCandidate]:
    """Gate 2: an independent agent lists the members again."""
    table, question = candidate.table, candidate.task.question
    members_only = question.replace(prompt=f"{question.prompt}\n\n{prompt('members')}", columns=table.key)
    research = await agent.research(members_only)
    result, _ = research.grade(select_columns(table, table.key), candidate.language)
    overlap = result.metrics["item_f1"]
    best_possible = 2 * len(table.rows) / (2 * len(table.rows) + len(result.extra_rows))
    if overlap < threshold <= best_possible:
        research.require_finished()  # the members that it never reached could have made the table pass
    elif overlap >= threshold and research.answer.stop != "iterations":
        research.require_finished()  # if it was cut short, it may have stopped just where the builder did
    keys = row_keys(table)
    extra = [key_text(row.values) for row in result.extra_rows]
    missing = [key_text(keys[row]) for row in result.missing_rows]
    reason = (
        f"an independent list of the members overlaps by {overlap:.1%}: it has {len(extra)} that the gold lacks, "
        f"and lacks {len(missing)} of the gold's {len(keys)}"
    )
    kept = candidate.replace(overlap=overlap) if overlap >= threshold else None
    return StageResult(kept, reason, research.answer.usage, {"not in the gold": [*extra], "not found": [*missing]})


async def _check_verified(
    candidate: WideCandidate, *, agent: Researcher, threshold: float
) -> StageResult[WideCandidate]:
    """Gate 3: an independent agent looks up each value. A value that it cannot find does not count as agreed."""
    table = candidate.table
    research = await agent.research(question_with_members(candidate.task, "values", table.names))
    result, rows = research.grade(table, candidate.language)
    counts = Counter((cell.column, cell.status) for cell in result.verdicts)
    filled = {name: count_filled(table, name) for name in candidate.attributes}
    agreement = {name: counts[name, "right"] / cells for name, cells in filled.items()}
    to_drop = {name: f"{share:.1%} agreement" for name, share in agreement.items() if share < threshold}
    if any((filled[name] - counts[name, "wrong"]) / filled[name] >= threshold for name in to_drop):
        research.require_finished()  # the cells that it never reached could have made a column pass
    disputes = _disputes(candidate, result, rows)
    kept = candidate.replace(agreement=agreement, disputed=disputes).drop_columns(to_drop)
    reason = "; ".join(f"{name} dropped at {share}" for name, share in to_drop.items()) or "every column agrees"
    detail = [dispute.model_dump(mode="json") for dispute in disputes]
    if unusable := why_unusable(kept):
        return StageResult(None, f"{unusable}: {reason}", research.answer.usage, [*detail])
    return StageResult(kept, reason, research.answer.usage, [*detail])


def _disputes(candidate: WideCandidate, result: TableResult, rows: MatchedRows) -> tuple[Dispute, ...]:
    keys, disputes = row_keys(candidate.table), []
    for cell in result.verdicts:
        if cell.status == "wrong" and cell.column in candidate.attributes:
            entry = rows.get(cell.row, {}).get(cell.column)
            source = entry.source.model_dump(include={"url", "quote"}) if entry else {}
            disputes.append(Dispute(key=keys[cell.row], column=cell.column, found=cell.answer, **source))
    return tuple(disputes)
