"""Augment a rewritten question into a task's prompt, and filter the prompts. No raw query reaches these stages."""

import json
from collections.abc import Mapping, Sequence

from rapidfuzz import fuzz

from transect.build.deep.calls import BOOLEAN, STRING, ask, call_planner, drop_on_refusal, one_of
from transect.build.deep.pii import find_pii
from transect.build.deep.provenance import DIMENSIONS
from transect.build.deep.sample import Rewrite
from transect.build.deep.settings import OTHER
from transect.build.language import may_be_in
from transect.build.prompts import prompt
from transect.build.stages import Build, StageResult
from transect.files.values import find_name, name_key
from transect.models.prompts import fence
from transect.models.protocol import Model
from transect.models.session import Models
from transect.records import Record

_GROUPS = {"context": DIMENSIONS[:3], "scope": DIMENSIONS[3:]}
_QUALITIES = ("objective", "bounded", "hard")
_PROMPT_TOKENS = 200  # a guess, for a dry run


class DeepCandidate(Record):
    """A task's prompt, which has no rubric yet."""

    prompt: str
    language: str = ""
    augmented: dict[str, str] = {}  # for each dimension, the phrase of the prompt that sets it


class _AugmentReply(Record):
    prompt: str
    persona: str | None = None
    output_format: str | None = None
    sources: str | None = None
    time: str | None = None
    entities: str | None = None
    geography: str | None = None


class _FilterReply(Record):
    objective: bool
    bounded: bool
    hard: bool
    reason: str = ""
    domain: str = ""


async def augment(
    build: Build, models: Models, model: Model, rewrites: Mapping[str, Rewrite], as_of: str
) -> dict[str, DeepCandidate]:
    """The `augment` stage: give each question a context and a scope."""

    async def work(rewrite: Rewrite) -> StageResult[DeepCandidate]:
        user_text = f"As-of date: {as_of}\nLanguage: {rewrite.language}\n\n{fence('question', rewrite.question)}"
        fields = dict.fromkeys(("prompt", *DIMENSIONS), STRING)
        reply, usage = await ask(model, "augment", user_text, _AugmentReply, fields, check=_has_prompt)
        used = _dimensions_used(reply)
        if reason := _why_rejected(reply.prompt, used, rewrite.language):
            return StageResult(None, reason, usage)
        return StageResult(
            DeepCandidate(prompt=reply.prompt.strip(), language=rewrite.language, augmented=used), usage=usage
        )

    plan = call_planner(models, model, "augment", 80, _PROMPT_TOKENS + 100)
    settings = (prompt("augment"), as_of)
    return await build.stage(
        "augment", rewrites, drop_on_refusal(work), DeepCandidate, settings=settings, model=model, plan=plan
    )


async def filter_candidates(
    build: Build,
    models: Models,
    model: Model,
    candidates: Mapping[str, DeepCandidate],
    as_of: str,
    domains: Sequence[str],
) -> dict[str, str]:
    """The `filter` stage: keep the candidates that are objective, bounded and hard, and return each one's domain."""

    async def work(candidate: DeepCandidate) -> StageResult[_FilterReply]:
        domain_list = json.dumps(domains, ensure_ascii=False)
        user_text = f"As-of date: {as_of}\nDomains: {domain_list}\n\n{fence('task', candidate.prompt)}"
        fields = {"reason": STRING, **dict.fromkeys(_QUALITIES, BOOLEAN), "domain": one_of(domains)}
        reply, usage = await ask(model, "filter", user_text, _FilterReply, fields)
        if lacking := [quality for quality in _QUALITIES if not getattr(reply, quality)]:
            return StageResult(None, f"not {', not '.join(lacking)}: {reply.reason}", usage)
        return StageResult(reply.replace(reason=""), reply.reason, usage)

    plan = call_planner(models, model, "filter", _PROMPT_TOKENS + 60, 80)
    settings = (prompt("filter"), as_of, domains)
    kept = await build.stage(
        "filter", candidates, drop_on_refusal(work), _FilterReply, settings=settings, model=model, plan=plan
    )
    return {key: find_name(reply.domain, domains) or OTHER for key, reply in kept.items()}


def _has_prompt(reply: _AugmentReply) -> bool:
    return bool(reply.prompt.strip())


def _dimensions_used(reply: _AugmentReply) -> dict[str, str]:
    """A dimension counts only if the prompt contains the phrase that the model gives for it."""
    phrases = {name: (getattr(reply, name) or "").strip() for name in DIMENSIONS}
    return {name: phrase for name, phrase in phrases.items() if phrase and _contains_phrase(reply.prompt, phrase)}


def _why_rejected(text: str, dimensions: Mapping[str, str], language: str) -> str:
    if lacking := [group for group, names in _GROUPS.items() if dimensions.keys().isdisjoint(names)]:
        return f"the prompt gained no {' and no '.join(lacking)}"
    if not may_be_in(text, language):
        return f"the prompt is not in the language {language}"
    if pii := find_pii(text):
        return f"the model made up PII: {pii[0].kind}"
    return ""


def _contains_phrase(text: str, phrase: str) -> bool:
    """A fuzzy match, since models seldom copy a phrase exactly."""
    return len(phrase) <= len(text) and fuzz.partial_ratio(name_key(phrase), name_key(text)) >= 85
