"""The stages that see raw queries: the log's mix of domains, sampling, and rewriting.

Every request here is private. A stage is given ids and never a text, since it journals a digest of what it is given,
and a digest lets a guess be confirmed. What comes back is a yes or no, a name from our own list, or a checked rewrite.
"""

import hashlib
import json
import math
import random
import re
import secrets
from collections import Counter
from collections.abc import Mapping, Sequence

from transect.build.deep.calls import TEXT, TRUTH, ask, dropping_refusals, one_of, planner
from transect.build.deep.log import Entry
from transect.build.deep.mix import shares
from transect.build.deep.pii import find_details
from transect.build.deep.privacy import why_held_back
from transect.build.deep.settings import OTHER, DeepSettings
from transect.build.language import guess, is_in
from transect.build.prompts import prompt
from transect.build.stages import Build, Decision
from transect.errors import InputError
from transect.files.values import find_name, name_key
from transect.judges.fence import fence
from transect.models.prices import estimate_tokens
from transect.models.session import Models
from transect.records import Record, Usage, digest

HELD_BACK = "held back for privacy"
_MIX_SAMPLE, _BATCH, _GLIMPSE = 400, 20, 600  # queries, queries a call, characters of each
_LONGEST = 20_000  # characters; more is a pasted document
_MOST_DOMAINS, _LONGEST_DOMAIN = 100, 60
_SMALLEST_WAVE = 16
_DISPLEASED_SHARE = 0.2  # of follow-ups: a guess, for a dry run


class Rewrite(Record):
    question: str
    language: str = ""


class _Signal(Record):
    signal: str


class _Mood(Record):
    displeased: bool


class _Domains(Record):
    domains: tuple[str, ...]


class Traffic:
    def __init__(self, build: Build, models: Models, settings: DeepSettings, entries: Sequence[Entry]) -> None:
        self._build, self._models, self._settings = build, models, settings
        self._model = models.get(settings.rewriter)
        salt = build.remember("salt", secrets.token_hex(16))
        entries = self._same_log(entries, salt)
        self.size = len(entries)
        # An id comes from a place in the log, and so says nothing of the text.
        drawn = random.Random(settings.seed).sample(entries, len(entries))
        self._entries = {f"deep-{digest(f'{salt} {entry.number}')[:12]}": entry for entry in drawn}
        self._tokens = sum(estimate_tokens(entry.query[:_LONGEST]) for entry in drawn[:1000]) // len(drawn[:1000])
        self.signals: Counter[str] = Counter()

    def domain(self, key: str) -> str:
        """The log's own word, or "" if the log has no such field."""
        return (self._entries[key].domain or OTHER) if "domain" in self._settings.log.fields else ""

    async def mix(self, domains: Sequence[str]) -> Mapping[str, int]:
        """Of all the traffic, hard or not: counted where the log has the field, else estimated from a sample."""
        if "domain" in self._settings.log.fields:
            return Counter(map(self.domain, self._entries))
        drawn = list(self._entries)[:_MIX_SAMPLE]
        batches = {
            f"batch-{at // _BATCH + 1}": " ".join(drawn[at : at + _BATCH]) for at in range(0, len(drawn), _BATCH)
        }

        async def label(batch: str) -> Decision[_Domains]:
            texts = [self._entries[key].query[:_GLIMPSE] for key in batch.split()]
            listed = "\n".join(f"{n}. {json.dumps(text, ensure_ascii=False)}" for n, text in enumerate(texts, 1))
            said, usage = await ask(
                self._model,
                "domains",
                f"Domains: {json.dumps(domains, ensure_ascii=False)}\n\n{fence('queries', listed)}",
                _Domains,
                {"domains": {"type": "array", "items": one_of(domains)}},
                private=True,
                check=lambda said: len(said.domains) == len(texts),
            )
            names = sorted(find_name(name, domains) or OTHER for name in said.domains)
            return Decision(_Domains(domains=tuple(names)), usage=usage)

        plan = planner(self._models, self._model, "domains", _BATCH * min(self._tokens, _GLIMPSE), 5 * _BATCH)
        found = await self._build.stage(
            "domains",
            batches,
            dropping_refusals(label),
            _Domains,
            settings=(prompt("domains"), domains),
            model=self._model,
            plan=plan,
        )
        self._build.waiting = 0
        return Counter(name for batch in found.values() for name in batch.domains)

    async def sample(self, wanted: int, weights: Mapping[str, float] | None) -> list[str]:
        """About `wanted` hard queries. Where the log tells their domains, each domain is sampled for its share."""
        by_domain = weights is not None and "domain" in self._settings.log.fields
        room: dict[str, float] = {name: math.ceil(wanted * part) + 2 for name, part in shares(weights or {}).items()}
        room = room if by_domain else {"": wanted}
        queues: dict[str, list[str]] = {name: [] for name in room}
        for key in self._eligible():
            queues.get(self.domain(key) if by_domain else "", []).append(key)
        sampled: list[str] = []
        expected = 0.0
        while wave := {key: name for name, queue in queues.items() for key in self._take(queue, room[name])}:
            failures = len(self._build.failures)
            kept = await self._build.stage(
                "sample", {key: key for key in wave}, dropping_refusals(self._judge), _Signal,
                settings=(prompt("sample"), self._settings.log.all_queries, self._settings.log.negative,
                          sorted(self._settings.log.fields.items())),
                model=self._model,
            )  # fmt: skip
            sampled += kept
            self.signals.update(found.signal for found in kept.values())
            # A failure keeps its place, so that an outage does not send the build through the whole log.
            places = dict.fromkeys([*kept, *(failure.task_id for failure in self._build.failures[failures:])], 1.0)
            if self._build.dry_run:
                places |= (guessed := self._plan([key for key in wave if key not in kept]))
                expected += sum(guessed.values())
            for key, name in wave.items():
                room[name] -= places.get(key, 0)
        self._build.waiting = math.ceil(expected)
        return sampled

    async def rewrite(self, keys: Sequence[str]) -> dict[str, Rewrite]:
        return await self._build.stage(
            "rewrite",
            {key: key for key in keys},
            dropping_refusals(self._rewrite),
            Rewrite,
            settings=(prompt("rewrite"), self._settings.language),
            model=self._model,
            plan=planner(self._models, self._model, "rewrite", self._tokens + 30, self._tokens + 40),
        )

    def _same_log(self, entries: Sequence[Entry], salt: str) -> Sequence[Entry]:
        """The queries that the build began with: a live log may have grown since."""
        begun = entries[: int(self._build.remember("queries", str(len(entries))))]
        whole = hashlib.sha256(json.dumps([entry.query for entry in begun]).encode()).digest()
        mark = hashlib.scrypt(whole, salt=salt.encode(), n=2**14, r=8, p=1, dklen=4).hex()
        if self._build.remember("log", mark) != mark:
            remedy = "Use the same log and --field options, or name another folder with --out."
            raise InputError("this build began with other queries", path=self._build.out, remedy=remedy)
        if len(begun) < len(entries):
            self._build.notes.append(f"The log has grown. The build keeps to its first {len(begun):,} queries.")
        return begun

    def _is_certain(self, entry: Entry) -> bool:
        return entry.thumbs_down or self._settings.log.all_queries

    def _eligible(self) -> list[str]:
        """Each distinct query that may be hard. Those that need no call to tell come first."""
        firsts: dict[tuple[str, ...], str] = {}
        for key, entry in sorted(self._entries.items(), key=lambda pair: not self._is_certain(pair[1])):
            if self._is_certain(entry) or entry.follow_up:
                firsts.setdefault(tuple(map(name_key, (*entry.earlier, entry.query))), key)
        return list(firsts.values())

    def _take(self, queue: list[str], room: float) -> list[str]:
        size = math.ceil(room)
        if size > 0 and queue and not self._is_certain(self._entries[queue[0]]):
            size = max(size, _SMALLEST_WAVE)
        wave = queue[: max(size, 0)]
        del queue[: len(wave)]
        return wave

    def _plan(self, keys: Sequence[str]) -> dict[str, float]:
        """Plan the calls for those that have no outcome yet, and give each one's chance of being sampled."""
        dropped = {drop.id for drop in self._build.drops}
        chances = {k: 1 if self._is_certain(self._entries[k]) else _DISPLEASED_SHARE for k in keys if k not in dropped}
        if calls := sum(chance < 1 for chance in chances.values()):
            planner(self._models, self._model, "sample", 2 * self._tokens + 30, 10)(calls)
            self._models.note(f"The estimate supposes that {_DISPLEASED_SHARE:.0%} of follow-ups are displeased.")
        return chances

    async def _judge(self, key: str) -> Decision[_Signal]:
        entry = self._entries[key]
        if len(entry.query) > _LONGEST:
            return Decision(None, f"the query has over {_LONGEST:,} characters")
        if self._is_certain(entry):
            signal = "thumbs-down" if entry.thumbs_down else "no signal"
            return Decision(_Signal(signal=signal), signal)
        material = f"{fence('query', entry.query)}\n\n{fence('next-message', entry.follow_up[:_LONGEST])}"
        said, usage = await ask(self._model, "sample", material, _Mood, {"displeased": TRUTH}, private=True)
        if not said.displeased:
            return Decision(None, "the follow-up is not displeased", usage)
        return Decision(_Signal(signal="displeased follow-up"), "displeased follow-up", usage)

    async def _rewrite(self, key: str) -> Decision[Rewrite]:
        entry, language = self._entries[key], self._settings.language
        earlier = [text[:_LONGEST] for text in entry.earlier]
        parts = [*(fence("earlier-message", text) for text in earlier), fence("query", entry.query)]
        parts.append(
            f"Write in the language whose code is {language}." if language else "Write in the query's language."
        )
        usage, fault = Usage(), ""
        for _ in range(2):
            again = [f"Your last rewrite was {HELD_BACK} ({fault}). Write another, without that."] if fault else []
            material = "\n\n".join([*parts, *again])
            fields = {"language": TEXT, "question": TEXT}
            said, spent = await ask(self._model, "rewrite", material, Rewrite, fields, private=True)
            usage += spent
            if not (question := said.question.strip()):
                return Decision(None, "not a research question", usage)
            if not (fault := why_held_back(question, [entry.query, *earlier])):
                if language and not is_in(question, language):
                    return Decision(None, f"the rewrite is not in the language {language}", usage)
                # Only two letters of the model's own word are let through, since nothing else checks that field.
                named = re.fullmatch("[a-z]{2}", code := said.language.partition("-")[0]) and is_in(question, code)
                code = language or (code if named else guess(question))
                return Decision(Rewrite(question=question, language=code), usage=usage)
        return Decision(None, f"{HELD_BACK}: {fault}", usage)


def check_domains(entries: Sequence[Entry], settings: DeepSettings) -> None:
    """The domain is the one field that is copied, so a wrong mapping must not carry queries or user ids out."""
    names = {entry.domain for entry in entries}
    if (
        len(names) > _MOST_DOMAINS
        or any(entry.domain == " ".join(entry.query.split()) for entry in entries)
        or any(len(name) > _LONGEST_DOMAIN or find_details(name) for name in names)
    ):
        problem = "the field given for `domain` does not hold a few short names of subjects"
        remedy = (
            "Its values would be copied into the benchmark. Map another field, or none, and a model will sort them."
        )
        raise InputError(problem, path=settings.log.path, remedy=remedy)
