"""From a rewritten question to a task's prompt: augmenting and filtering. No raw query comes this far."""

import json
from collections.abc import Mapping, Sequence

from rapidfuzz import fuzz

from transect.build.deep.calls import TEXT, TRUTH, ask, dropping_refusals, one_of, planner
from transect.build.deep.pii import find_details
from transect.build.deep.provenance import DIMENSIONS
from transect.build.deep.sample import Rewrite
from transect.build.deep.settings import OTHER
from transect.build.language import is_in
from transect.build.prompts import prompt
from transect.build.stages import Build, Decision
from transect.files.values import find_name, name_key
from transect.judges.fence import fence
from transect.models.protocol import Model
from transect.models.session import Models
from transect.records import Record

_GROUPS = {"context": DIMENSIONS[:3], "scope": DIMENSIONS[3:]}
_QUALITIES = ("objective", "bounded", "hard")
_PROMPT_TOKENS = 200


class Candidate(Record):
    prompt: str
    language: str = ""
    augmented: dict[str, str] = {}


class _Augmented(Record):
    prompt: str
    persona: str | None = None
    output_format: str | None = None
    sources: str | None = None
    time: str | None = None
    entities: str | None = None
    geography: str | None = None


class _Opinion(Record):
    objective: bool
    bounded: bool
    hard: bool
    reason: str = ""
    domain: str = ""


async def augment(
    build: Build, models: Models, model: Model, rewrites: Mapping[str, Rewrite], as_of: str
) -> dict[str, Candidate]:
    async def work(rewrite: Rewrite) -> Decision[Candidate]:
        material = f"As-of date: {as_of}\nLanguage: {rewrite.language}\n\n{fence('question', rewrite.question)}"
        fields = dict.fromkeys(("prompt", *DIMENSIONS), TEXT)
        said, usage = await ask(model, "augment", material, _Augmented, fields, check=lambda s: bool(s.prompt.strip()))
        # The model's word that it used a dimension counts only if the prompt bears it out.
        phrases = {name: (getattr(said, name) or "").strip() for name in DIMENSIONS}
        used = {name: phrase for name, phrase in phrases.items() if phrase and _holds(said.prompt, phrase)}
        if lacking := [group for group, names in _GROUPS.items() if used.keys().isdisjoint(names)]:
            return Decision(None, f"the prompt gained no {' and no '.join(lacking)}", usage)
        if not is_in(said.prompt, rewrite.language):
            return Decision(None, f"the prompt is not in the language {rewrite.language}", usage)
        if details := find_details(said.prompt):
            return Decision(None, f"the model made up a personal detail: {details[0].kind}", usage)
        return Decision(Candidate(prompt=said.prompt.strip(), language=rewrite.language, augmented=used), usage=usage)

    plan = planner(models, model, "augment", 80, _PROMPT_TOKENS + 100)
    settings = (prompt("augment"), as_of)
    return await build.stage(
        "augment", rewrites, dropping_refusals(work), Candidate, settings=settings, model=model, plan=plan
    )


async def keep_fit(
    build: Build, models: Models, model: Model, candidates: Mapping[str, Candidate], as_of: str, domains: Sequence[str]
) -> dict[str, str]:
    """The domain of each candidate that is objective, bounded and hard."""

    async def work(candidate: Candidate) -> Decision[_Opinion]:
        listed = json.dumps(domains, ensure_ascii=False)
        material = f"As-of date: {as_of}\nDomains: {listed}\n\n{fence('task', candidate.prompt)}"
        fields = {"reason": TEXT, **dict.fromkeys(_QUALITIES, TRUTH), "domain": one_of(domains)}
        said, usage = await ask(model, "filter", material, _Opinion, fields)
        if lacking := [quality for quality in _QUALITIES if not getattr(said, quality)]:
            return Decision(None, f"not {', not '.join(lacking)}: {said.reason}", usage)
        return Decision(said.replace(reason=""), said.reason, usage)

    plan = planner(models, model, "filter", _PROMPT_TOKENS + 60, 80)
    settings = (prompt("filter"), as_of, domains)
    kept = await build.stage(
        "filter", candidates, dropping_refusals(work), _Opinion, settings=settings, model=model, plan=plan
    )
    return {key: find_name(opinion.domain, domains) or OTHER for key, opinion in kept.items()}


def _holds(text: str, phrase: str) -> bool:
    return len(phrase) <= len(text) and fuzz.partial_ratio(name_key(phrase), name_key(text)) >= 85
