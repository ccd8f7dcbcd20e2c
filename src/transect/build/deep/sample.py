"""The stages that see raw queries: estimating the log's mix of domains, sampling, and rewriting.

Every request here is private. A stage is given ids and never a query's text, because it journals a hash of what it is
given, and a hash would let someone confirm a guess. What a stage stores is a yes or no, a name from our own list of
domains, or a rewrite that passed the privacy check.
"""

import hashlib
import json
import math
import random
import re
import secrets
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from transect.build.deep.calls import BOOLEAN, STRING, ask, call_planner, drop_on_refusal, one_of
from transect.build.deep.curation import shares
from transect.build.deep.log import LoggedQuery
from transect.build.deep.pii import find_pii
from transect.build.deep.privacy import why_held_back
from transect.build.deep.settings import OTHER, DeepSettings
from transect.build.language import base_language, detect_language, may_be_in
from transect.build.prompts import prompt
from transect.build.stages import Build, StageResult
from transect.errors import InputError
from transect.files.values import find_name, name_key
from transect.models.prices import estimate_tokens
from transect.models.prompts import fence
from transect.models.session import Models
from transect.records import Record, Usage, digest

HELD_BACK = "held back for privacy"
_MAX_QUERY_LENGTH = 20_000  # characters; a longer query is a pasted document
_MIX_SAMPLE_SIZE = 400  # queries that a model sorts, to estimate the mix
_MIX_BATCH_SIZE = 20  # queries in each of those calls
_MIX_QUERY_LENGTH = 600  # characters shown of each
_MAX_DOMAINS = 100
_MAX_DOMAIN_LENGTH = 60
_MIN_ROUND_SIZE = 16  # follow-ups to classify at once
_REWRITE_ATTEMPTS = 2
_DISPLEASED_SHARE = 0.2  # of follow-ups: a guess, for a dry run


class Rewrite(Record):
    """A query as the rewriter gave it back, with no personal details."""

    question: str
    language: str = ""


class _Signal(Record):
    signal: str  # why the query counts as hard


class _FollowUpReply(Record):
    displeased: bool


class _DomainLabels(Record):
    domains: tuple[str, ...]


class QuerySampler:
    """Holds the raw queries, and runs the stages `domains`, `sample` and `rewrite` on them."""

    def __init__(self, build: Build, models: Models, settings: DeepSettings, entries: Sequence[LoggedQuery]) -> None:
        self._build, self._models, self._settings = build, models, settings
        self._model = models.get(settings.rewriter)
        salt = build.remember("salt", secrets.token_hex(16))
        entries = self._original_queries(entries, salt)
        self.size = len(entries)
        # An id comes from the query's position in the log, and so reveals nothing about its text.
        shuffled = random.Random(settings.seed).sample(entries, len(entries))
        self._entries = {f"deep-{digest(f'{salt} {entry.number}')[:12]}": entry for entry in shuffled}
        lengths = [estimate_tokens(entry.query[:_MAX_QUERY_LENGTH]) for entry in shuffled[:1000]]
        self._tokens = sum(lengths) // len(lengths)  # of an average query, for a dry run
        self._has_domains = "domain" in settings.log.fields
        self.signals: Counter[str] = Counter()

    def domain(self, key: str) -> str:
        """The query's domain as the log gives it, or "" if the log has no such field."""
        return (self._entries[key].domain or OTHER) if self._has_domains else ""

    async def mix(self, domains: Sequence[str]) -> Mapping[str, int]:
        """The domains of all queries, hard or not: counted if the log has the field, else estimated from a sample."""
        if self._has_domains:
            return Counter(map(self.domain, self._entries))
        shuffled = list(self._entries)[:_MIX_SAMPLE_SIZE]
        starts = range(0, len(shuffled), _MIX_BATCH_SIZE)
        batches = {
            f"batch-{n}": " ".join(shuffled[start : start + _MIX_BATCH_SIZE]) for n, start in enumerate(starts, 1)
        }

        async def label(batch: str) -> StageResult[_DomainLabels]:
            texts = [self._entries[key].query[:_MIX_QUERY_LENGTH] for key in batch.split()]
            numbered = "\n".join(f"{n}. {json.dumps(text, ensure_ascii=False)}" for n, text in enumerate(texts, 1))
            reply, usage = await ask(
                self._model,
                "domains",
                f"Domains: {json.dumps(domains, ensure_ascii=False)}\n\n{fence('queries', numbered)}",
                _DomainLabels,
                {"domains": {"type": "array", "items": one_of(domains)}},
                private=True,
                check=lambda reply: len(reply.domains) == len(texts),
            )
            names = sorted(find_name(name, domains) or OTHER for name in reply.domains)
            return StageResult(_DomainLabels(domains=tuple(names)), usage=usage)

        tokens = _MIX_BATCH_SIZE * min(self._tokens, _MIX_QUERY_LENGTH)
        plan = call_planner(self._models, self._model, "domains", tokens, 5 * _MIX_BATCH_SIZE)
        found = await self._build.stage(
            "domains",
            batches,
            drop_on_refusal(label),
            _DomainLabels,
            settings=(prompt("domains"), domains),
            model=self._model,
            plan=plan,
        )
        self._build.pending = 0
        return Counter(name for batch in found.values() for name in batch.domains)

    async def sample(self, wanted: int, weights: Mapping[str, float] | None) -> list[str]:
        """The ids of about `wanted` hard queries. If the log gives domains, each domain is sampled for its share.

        It works in rounds, so that no more follow-ups are classified than are needed.
        """
        queues, needed = self._queues(wanted, weights)
        sampled: list[str] = []
        expected = 0.0
        while batch := {key: name for name, queue in queues.items() for key in self._take(queue, needed[name])}:
            kept, failed = await self._sample_round(batch)
            sampled += kept
            # A failure counts as sampled, so that an outage does not send the build through the whole log.
            counted = dict.fromkeys([*kept, *failed], 1.0)
            if self._build.dry_run:
                chances = self._plan([key for key in batch if key not in kept])
                counted |= chances
                expected += sum(chances.values())
            for key, name in batch.items():
                needed[name] -= counted.get(key, 0)
        self._build.pending = math.ceil(expected)
        return sampled

    async def rewrite(self, keys: Sequence[str]) -> dict[str, Rewrite]:
        """Rewrite these queries. Only the rewrites that pass the privacy check are stored and returned."""
        return await self._build.stage(
            "rewrite",
            {key: key for key in keys},
            drop_on_refusal(self._rewrite),
            Rewrite,
            settings=(prompt("rewrite"), self._settings.language),
            model=self._model,
            plan=call_planner(self._models, self._model, "rewrite", self._tokens + 30, self._tokens + 40),
        )

    def _original_queries(self, entries: Sequence[LoggedQuery], salt: str) -> Sequence[LoggedQuery]:
        """The queries that the build began with: a live log may have grown since. Any other change is refused."""
        original = entries[: int(self._build.remember("queries", str(len(entries))))]
        whole = hashlib.sha256(json.dumps([entry.query for entry in original]).encode()).digest()
        log_hash = hashlib.scrypt(whole, salt=salt.encode(), n=2**14, r=8, p=1, dklen=4).hex()
        if self._build.remember("log", log_hash) != log_hash:
            remedy = "Use the same log and --field options, or name another folder with --out."
            raise InputError("this build began with other queries", path=self._build.out, remedy=remedy)
        if len(original) < len(entries):
            self._build.notes.append(f"The log has grown. The build uses only its first {len(original):,} queries.")
        return original

    def _queues(
        self, wanted: int, weights: Mapping[str, float] | None
    ) -> tuple[dict[str, list[str]], dict[str, float]]:
        """For each domain, the ids to draw from and how many are needed. Without domains there is one queue."""
        if weights is None or not self._has_domains:
            return {"": self._eligible()}, {"": wanted}
        needed: dict[str, float] = {name: math.ceil(wanted * share) + 2 for name, share in shares(weights).items()}
        queues: dict[str, list[str]] = {name: [] for name in needed}
        for key in self._eligible():
            if self.domain(key) in queues:
                queues[self.domain(key)].append(key)
        return queues, needed

    async def _sample_round(self, keys: Iterable[str]) -> tuple[list[str], list[str]]:
        """The ids of the queries that are hard, and of those for which the call failed."""
        log, earlier_failures = self._settings.log, len(self._build.failures)
        settings = (prompt("sample"), log.all_queries, log.negative, sorted(log.fields.items()))
        work = drop_on_refusal(self._classify)
        kept = await self._build.stage(
            "sample", {key: key for key in keys}, work, _Signal, settings=settings, model=self._model
        )
        self.signals.update(found.signal for found in kept.values())
        return list(kept), [failure.task_id for failure in self._build.failures[earlier_failures:]]

    def _is_known_hard(self, entry: LoggedQuery) -> bool:
        return entry.thumbs_down or self._settings.log.all_queries

    def _eligible(self) -> list[str]:
        """The id of each distinct query that may be hard. Those known to be hard without a call come first."""
        firsts: dict[tuple[str, ...], str] = {}
        for key, entry in sorted(self._entries.items(), key=lambda pair: not self._is_known_hard(pair[1])):
            if self._is_known_hard(entry) or entry.follow_up:
                firsts.setdefault(tuple(map(name_key, (*entry.earlier, entry.query))), key)
        return list(firsts.values())

    def _take(self, queue: list[str], needed: float) -> list[str]:
        """Remove the next round's ids from the front of a queue."""
        size = math.ceil(needed)
        if size > 0 and queue and not self._is_known_hard(self._entries[queue[0]]):
            size = max(size, _MIN_ROUND_SIZE)
        taken = queue[: max(size, 0)]
        del queue[: len(taken)]
        return taken

    def _plan(self, keys: Sequence[str]) -> dict[str, float]:
        """Plan the calls for those that have no outcome yet, and give each one's chance of being sampled."""
        dropped = {drop.id for drop in self._build.drops}
        chances = {
            key: 1 if self._is_known_hard(self._entries[key]) else _DISPLEASED_SHARE
            for key in keys
            if key not in dropped
        }
        if calls := sum(chance < 1 for chance in chances.values()):
            call_planner(self._models, self._model, "sample", 2 * self._tokens + 30, 10)(calls)
            self._models.note(f"The estimate assumes that {_DISPLEASED_SHARE:.0%} of follow-ups are displeased.")
        return chances

    async def _classify(self, key: str) -> StageResult[_Signal]:
        entry = self._entries[key]
        if len(entry.query) > _MAX_QUERY_LENGTH:
            return StageResult(None, f"the query has over {_MAX_QUERY_LENGTH:,} characters")
        if self._is_known_hard(entry):
            signal = "thumbs-down" if entry.thumbs_down else "no signal"
            return StageResult(_Signal(signal=signal), signal)
        user_text = f"{fence('query', entry.query)}\n\n{fence('next-message', entry.follow_up[:_MAX_QUERY_LENGTH])}"
        reply, usage = await ask(
            self._model, "sample", user_text, _FollowUpReply, {"displeased": BOOLEAN}, private=True
        )
        if not reply.displeased:
            return StageResult(None, "the follow-up is not displeased", usage)
        return StageResult(_Signal(signal="displeased follow-up"), "displeased follow-up", usage)

    async def _rewrite(self, key: str) -> StageResult[Rewrite]:
        entry, language = self._entries[key], self._settings.language
        earlier = [text[:_MAX_QUERY_LENGTH] for text in entry.earlier]
        parts = [*(fence("earlier-message", text) for text in earlier), fence("query", entry.query)]
        parts.append(
            f"Write in the language whose code is {language}." if language else "Write in the query's language."
        )
        fields = {"language": STRING, "question": STRING}
        usage, reason = Usage(), ""
        for _ in range(_REWRITE_ATTEMPTS):
            feedback = [f"Your last rewrite was {HELD_BACK} ({reason}). Write another, without that."] if reason else []
            user_text = "\n\n".join([*parts, *feedback])
            reply, spent = await ask(self._model, "rewrite", user_text, Rewrite, fields, private=True)
            usage += spent
            question = reply.question.strip()
            if not question:
                return StageResult(None, "not a research question", usage)
            if reason := why_held_back(question, [entry.query, *earlier]):
                continue
            if language and not may_be_in(question, language):
                return StageResult(None, f"the rewrite is not in the language {language}", usage)
            rewrite = Rewrite(question=question, language=language or _language_of(question, reply.language))
            return StageResult(rewrite, usage=usage)
        return StageResult(None, f"{HELD_BACK}: {reason}", usage)


def _language_of(question: str, claimed: str) -> str:
    """The model's claim is accepted only as a two-letter code, since the privacy check does not see that field."""
    code = base_language(claimed)
    return code if re.fullmatch("[a-z]{2}", code) and may_be_in(question, code) else detect_language(question)


def check_domains(entries: Sequence[LoggedQuery], settings: DeepSettings) -> None:
    """Refuse a `domain` field that may hold queries, user ids or PII, since it is the one field that is copied."""
    names = {entry.domain for entry in entries}
    if (
        len(names) > _MAX_DOMAINS
        or any(entry.domain == " ".join(entry.query.split()) for entry in entries)
        or any(len(name) > _MAX_DOMAIN_LENGTH or find_pii(name) for name in names)
    ):
        problem = "the field given for `domain` does not hold a few short names of subjects"
        remedy = (
            "Its values would be copied into the benchmark. Map another field, or none, and a model will sort them."
        )
        raise InputError(problem, path=settings.log.path, remedy=remedy)
