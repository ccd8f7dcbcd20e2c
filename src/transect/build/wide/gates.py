"""The three gates. Each measures through the scorer, and none shows its model a value of the gold."""

from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from transect.build.prompts import prompt
from transect.build.stages import Build, Decision
from transect.build.web_cache import KeptWeb
from transect.build.wide.candidate import Candidate, Dispute, filled, keys_of, select
from transect.build.wide.checks import unusable
from transect.build.wide.research import Researcher, about_members
from transect.errors import InputError
from transect.models.protocol import Model
from transect.systems.settings import AgentSettings
from transect.tables.grade import grade_table, prepare

Gate = Callable[[Candidate, Researcher, float], Awaitable[Decision[Candidate]]]


@dataclass(frozen=True)
class Thresholds:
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
    """A gate with no model is not run."""

    memorised: Model | None = None
    complete: Model | None = None
    verified: Model | None = None
    limits: Thresholds = Thresholds()
    agent: AgentSettings = field(default_factory=AgentSettings)

    @property
    def models(self) -> list[Model]:
        return [model for model in (self.memorised, self.complete, self.verified) if model]


async def memorised(candidate: Candidate, agent: Researcher, limit: float) -> Decision[Candidate]:
    """A model with no web tries the task.

    Columns may yet be dropped, so only a table that is memorised in every column is rejected here, before the
    costly gates. `memorised_in_the_end` judges the rest.
    """
    answer = await agent.recall(candidate.task.question)
    cells = grade_table(prepare(candidate.table), answer.response).verdicts
    right = Counter(cell.column for cell in cells if cell.status == "right")
    candidate = candidate.replace(recalled={name: right[name] for name in candidate.attributes})
    known = all(candidate.memorised([name]) >= limit for name in candidate.attributes)
    return Decision(None if known else candidate, _recall(candidate), answer.usage, {"reply": answer.response})


def memorised_in_the_end(candidate: Candidate, limit: float) -> str:
    """The reason to reject, judged on the columns that remain; or nothing."""
    return _recall(candidate) if candidate.memorised(candidate.attributes) >= limit else ""


async def complete(candidate: Candidate, agent: Researcher, limit: float) -> Decision[Candidate]:
    """A fresh agent lists the members again."""
    table, question = candidate.table, candidate.task.question
    found = await agent.research(
        question.replace(prompt=f"{question.prompt}\n\n{prompt('members')}", columns=table.key)
    )
    result, _ = found.against(select(table, table.key))
    overlap = result.metrics["item_f1"]
    at_best = 2 * len(table.rows) / (2 * len(table.rows) + len(result.extra_rows))
    if overlap < limit <= at_best:
        found.require_finished()  # the members that it never reached could have saved the table
    elif overlap >= limit and found.answer.stop != "iterations":
        found.require_finished()  # cut short, it may have stopped just where the builder did
    keys = keys_of(table)
    lacking = [" / ".join(row.values) for row in result.extra_rows]
    unconfirmed = [" / ".join(keys[at]) for at in result.missing_rows]
    reason = (
        f"a fresh list of the members overlaps by {overlap:.1%}: it has {len(lacking)} that the gold lacks, "
        f"and lacks {len(unconfirmed)} of the gold's {len(keys)}"
    )
    kept = candidate.replace(overlap=overlap) if overlap >= limit else None
    return Decision(kept, reason, found.answer.usage, {"not in the gold": [*lacking], "not found": [*unconfirmed]})


async def verified(candidate: Candidate, agent: Researcher, limit: float) -> Decision[Candidate]:
    """A fresh checker looks up each value. One that it cannot find is not agreed."""
    table = candidate.table
    found = await agent.research(about_members(candidate.task, "values", table.names))
    result, rows = found.against(table)
    counts = Counter((cell.column, cell.status) for cell in result.verdicts)
    agreement = {name: counts[name, "right"] / filled(table, name) for name in candidate.attributes}
    weak = {name: f"{share:.1%} agreement" for name, share in agreement.items() if share < limit}
    if any((filled(table, name) - counts[name, "wrong"]) / filled(table, name) >= limit for name in weak):
        found.require_finished()  # the cells that it never reached could have saved a column
    keys, disputed = keys_of(table), []
    for cell in result.verdicts:
        if cell.status == "wrong" and cell.column in agreement:
            entry = rows.get(cell.row, {}).get(cell.column)
            source = entry.source.model_dump(include={"url", "quote"}) if entry else {}
            disputed.append(Dispute(key=keys[cell.row], column=cell.column, found=cell.answer, **source))
    kept = candidate.replace(agreement=agreement, disputed=tuple(disputed)).without(weak)
    reason = "; ".join(f"{name} dropped at {why}" for name, why in weak.items()) or "every column agrees"
    fault = unusable(kept)
    detail = [one.model_dump(mode="json") for one in disputed]
    return Decision(None if fault else kept, f"{fault}: {reason}" if fault else reason, found.answer.usage, [*detail])


async def run_gates(
    build: Build, candidates: Mapping[str, Candidate], gates: Gates, web: KeptWeb | None, prefix: str = ""
) -> dict[str, Candidate]:
    limits, kept = gates.limits, dict(candidates)
    steps: list[tuple[str, Gate, Model | None, float, str]] = [
        ("memorised", memorised, gates.memorised, limits.memorised, ""),
        ("complete", complete, gates.complete, limits.overlap, "members"),
        ("verified", verified, gates.verified, limits.agreement, "values"),
    ]
    for name, gate, model, limit, instruction in steps:
        if model:
            agent = Researcher(build, prefix + name, model, web if instruction else None, gates.agent)
            settings = [agent.identity, limit, instruction and prompt(instruction)]
            work = partial(_through, gate, agent, limit)
            kept = await build.stage(
                agent.stage, kept, work, Candidate, settings=settings, model=model, plan=agent.plan
            )
    if gates.memorised:
        reasons = {name: memorised_in_the_end(one, limits.memorised) for name, one in kept.items()}
        kept = build.screen(f"{prefix}memorised-final", kept, {name: why for name, why in reasons.items() if why})
    return kept


def gate_facts(gates: Gates, candidates: Mapping[str, Candidate]) -> dict[str, str]:
    """For the card."""
    limits = gates.limits
    rules = {
        "Gate 1, memorised": (gates.memorised, f"rejected at {limits.memorised:.0%} of cells right with no web"),
        "Gate 2, complete": (gates.complete, f"rejected under {limits.overlap:.0%} overlap of members"),
        "Gate 3, verified": (gates.verified, f"a column is dropped under {limits.agreement:.0%} agreement"),
    }
    facts = {name: rule if model else "not run" for name, (model, rule) in rules.items()}
    facts["Columns dropped from the tasks kept"] = str(sum(len(one.dropped) for one in candidates.values()))
    if gates.verified:
        disputed = sum(len(one.disputed) for one in candidates.values())
        scored = ", each scored with the builder's value until a person settles it" if disputed else ""
        facts["Cells that the checker disputed"] = f"{disputed}{scored}"
    return facts


def _through(gate: Gate, agent: Researcher, limit: float, candidate: Candidate) -> Awaitable[Decision[Candidate]]:
    return gate(candidate, agent, limit)


def _recall(candidate: Candidate) -> str:
    return f"a model with no web has {candidate.memorised(candidate.attributes):.1%} of the cells right"
