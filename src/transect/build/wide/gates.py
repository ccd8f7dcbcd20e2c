"""The three gates of a wide task: it must not be memorised, its members must be complete, and its values verified.

Each gate grades a model's answer with the table scorer and its judge. None shows its model an attribute's gold value.
"""

from collections import Counter
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Protocol

from transect.build.prompts import prompt
from transect.build.stages import Build, StageResult
from transect.build.web_cache import CachedWeb
from transect.build.wide.candidate import Dispute, WideCandidate, count_filled, key_text, row_keys, select_columns
from transect.build.wide.checks import why_unusable
from transect.build.wide.grading import Graded, grade, judge_identity
from transect.build.wide.research import Researcher, question_with_members
from transect.errors import InputError
from transect.models.protocol import Model
from transect.records import CellVerdict, Table, Task, Usage
from transect.systems.settings import AgentSettings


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
    named_judge: Model | None = None
    default_judge: Model | None = None

    @property
    def judge(self) -> Model | None:
        """The model that rules on unsure cells. With none, the rules' guess counts."""
        return self.named_judge or self.default_judge

    @property
    def models(self) -> list[Model]:
        """The models of the gates that will run."""
        return [model for model in (self.memorised, self.complete, self.verified) if model]


class _GateCheck(Protocol):
    def __call__(
        self, candidate: WideCandidate, *, agent: Researcher, judge: Model | None, threshold: float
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
            kept = await build.stage(
                agent.stage,
                kept,
                partial(check, agent=agent, judge=gates.judge, threshold=threshold),
                WideCandidate,
                settings=[agent.identity, threshold, research_prompt, prompt("gold"), judge_identity(gates.judge)],
                older_settings=None if gates.named_judge else [agent.older_identity, threshold, research_prompt],
                model=model,
                plan=agent.plan,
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
    if gates.models:
        facts["Judge of the gates' unsure cells"] = gates.judge.name if gates.judge else "none"
    facts["Columns dropped from the tasks kept"] = str(sum(len(one.dropped) for one in candidates.values()))
    if gates.verified:
        disputed = sum(len(candidate.disputed) for candidate in candidates.values())
        scored = ", none of them scored until a person settles it" if disputed else ""
        facts["Cells that the checker disputed"] = f"{disputed}{scored}"
    return facts


async def _check_memorised(
    candidate: WideCandidate, *, agent: Researcher, judge: Model | None, threshold: float
) -> StageResult[WideCandidate]:
    """Gate 1: a model with no web tries the task.

    Columns may yet be dropped, so only a table that is memorised in every column is rejected here, before the costly
    gates. The stage `memorised-final` decides on the rest.
    """
    task = candidate.task
    research = await agent.answer_closed_book(task.question)
    graded = await grade(research, task, candidate.table, judge)
    right = Counter(cell.column for cell in graded.result.verdicts if cell.status == "right")
    candidate = candidate.replace(recalled={name: right[name] for name in candidate.attributes})
    shares = {name: candidate.memorised_share([name]) for name in candidate.attributes}
    memorised = all(share >= threshold for share in shares.values())
    reason = f"{_memorised_reason(candidate)} ({_by_column(shares)}){graded.remark}"
    return StageResult(None if memorised else candidate, reason, graded.usage, {"reply": research.answer.response})


def _by_column(shares: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {share:.1%}" for name, share in shares.items())


def _memorised_reason(candidate: WideCandidate) -> str:
    return f"a model with no web has {candidate.memorised_share(candidate.attributes):.1%} of the cells right"


async def _check_complete(
    candidate: WideCandidate, *, agent: Researcher, judge: Model | None, threshold: float
) -> StageResult[WideCandidate]:
    """Gate 2: an independent agent lists the members again."""
    table, question = candidate.table, candidate.task.question
    members_only = question.replace(prompt=f"{question.prompt}\n\n{prompt('members')}", columns=table.key)
    research = await agent.research(members_only)
    graded = await grade(research, candidate.task, select_columns(table, table.key), judge)
    result = graded.result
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
        f"and lacks {len(missing)} of the gold's {len(keys)}{graded.remark}"
    )
    kept = candidate.replace(overlap=overlap) if overlap >= threshold else None
    return StageResult(kept, reason, graded.usage, {"not in the gold": [*extra], "not found": [*missing]})


async def _check_verified(
    candidate: WideCandidate, *, agent: Researcher, judge: Model | None, threshold: float
) -> StageResult[WideCandidate]:
    """Gate 3: a column on which an independent agent agrees too little is dropped."""
    check = await verify_values(candidate.task, candidate.table, agent, judge, threshold)
    to_drop = {name: f"{share:.1%} agreement" for name, share in check.agreement.items() if share < threshold}
    kept = candidate.replace(agreement=check.agreement, disputed=check.disputes).drop_columns(to_drop)
    reason = f"{check.summary}; dropped: {', '.join(to_drop)}" if to_drop else check.summary
    detail = [dispute.model_dump(mode="json") for dispute in check.disputes]
    if unusable := why_unusable(kept):
        return StageResult(None, f"{unusable}: {reason}", check.usage, [*detail])
    return StageResult(kept, reason, check.usage, [*detail])


class Verification(NamedTuple):
    """What gate 3 found."""

    agreement: dict[str, float]  # for each attribute that has values, the share of them that were confirmed
    disputes: tuple[Dispute, ...]
    summary: str
    usage: Usage


async def verify_values(
    task: Task, table: Table, agent: Researcher, judge: Model | None, threshold: float
) -> Verification:
    """Have the agent look up each value of `table`. A value that it cannot find does not count as agreed."""
    research = await agent.research(question_with_members(task, "values", table.names))
    graded = await grade(research, task, table, judge)
    counts = Counter((cell.column, _finding(cell)) for cell in graded.result.verdicts)
    filled = {name: cells for name in table.names if name not in table.key and (cells := count_filled(table, name))}
    agreement = {name: counts[name, "right"] / cells for name, cells in filled.items()}
    if any(agreement[name] < threshold <= (cells - counts[name, "wrong"]) / cells for name, cells in filled.items()):
        research.require_finished()  # the cells that it never reached could have made a column pass
    disputes = _disputes(table, graded)
    total, agreed = sum(filled.values()), sum(counts[name, "right"] for name in filled)
    summary = (
        f"of {total} values the checker confirmed {agreed}, disputed {len(disputes)} and did not find "
        f"{total - agreed - len(disputes)} (agreement: {_by_column(agreement)}){graded.remark}"
    )
    return Verification(agreement, disputes, summary, graded.usage)


def _finding(cell: CellVerdict) -> str:
    """The cell's status. The scorer takes an empty cell and "no value exists" alike, but only one is a finding."""
    if not cell.answer:
        return "blank"
    return "wrong" if cell.status == "blank" else cell.status


def _disputes(table: Table, graded: Graded) -> tuple[Dispute, ...]:
    keys, disputes = row_keys(table), []
    for cell in graded.result.verdicts:
        if _finding(cell) == "wrong" and cell.column not in table.key:
            entry = graded.rows.get(cell.row, {}).get(cell.column)
            source = entry.source.model_dump(include={"url", "quote"}) if entry else {}
            disputes.append(Dispute(key=keys[cell.row], column=cell.column, found=cell.answer, **source))
    return tuple(disputes)
