"""A vendor's research agent: create a job, save its id, poll, collect."""

import asyncio
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from transect.errors import InputError, ServiceError, StopError
from transect.files.atomic import write_text
from transect.formats.traces.hosted import CITATIONS, Json
from transect.models.attachments import CANNOT_TAKE
from transect.models.prices import Tokens
from transect.models.protocol import Message
from transect.models.session import Models
from transect.models.spec import ModelSpec
from transect.records import Answer, Question, Record, Step, Usage, digest
from transect.store.journal import from_line, to_line
from transect.systems.agents.instructions import prompt, task_text
from transect.systems.external.endpoint import check_url
from transect.systems.external.exchange import no_answer
from transect.systems.external.hosted_citations import with_real_addresses
from transect.systems.external.hosted_vendors import VENDORS
from transect.web.http import Http, Response, status_error

FIRST_POLL = 0.5
_LONGEST_POLL = 20.0
_RUNNING = ("queued", "in_progress")
_UNKNOWN_FORM = (AttributeError, KeyError, TypeError, ValueError)  # what reading an unexpected result raises
_STOPS = {"completed": "answered", "incomplete": "cut-off", "budget_exceeded": "cut-off"}


class _Job(Record):
    id: str
    task_id: str
    repeat: int = 0
    started: float


class HostedSystem:
    """`target` is `VENDOR:NAME[@BASE_URL]`. Job ids are saved in `folder`, so a resumed run pays for none twice."""

    def __init__(
        self, target: str, timeout: float, *, http: Http, models: Models, folder: Path, search_price: float | None
    ) -> None:
        name, _, base = target.partition("@")
        vendor, _, self._model = name.partition(":")
        if vendor not in VENDORS or not self._model:
            raise InputError(f"{name!r} names no hosted agent", remedy=f"Write hosted:{'|'.join(VENDORS)}:NAME.")
        self._vendor = VENDORS[vendor]
        self._name, self._url = name, (base or self._vendor.url).rstrip("/")
        check_url(self._url)
        variable = self._vendor.key_variable
        self._key = os.environ.get(variable, "").strip()
        if not (self._key or base or models.dry_run):
            raise InputError(f"{name} needs a key", remedy=f"Set {variable} in the environment.")
        self._timeout, self._http, self._models, self._folder = timeout, http, models, folder
        self._search_price = search_price
        self._cost_function = None
        if not self._vendor.states_cost:
            self._cost_function = models.cost_function(ModelSpec(vendor, self._model, self._url, variable, "", (), ""))
        self._budgeted = models.bill().budget is not None
        if self._budgeted and not (self._cost_function or self._vendor.states_cost):
            raise InputError(f"a budget needs a price, and that of {name} is unknown", remedy="Give it with --price.")
        self._highest_cost: float | None = None
        self._first = asyncio.Lock()

    async def answer(self, question: Question, repeat: int) -> Answer:
        if not self._vendor.takes_pdf and any(attachment.is_pdf for attachment in question.attachments):
            raise ServiceError(f"{self._name} cannot be given a PDF, and the task has one", CANNOT_TAKE)
        answer_form = f"\n\n{prompt('short')}" if question.kind == "short" else ""
        asked = Message("user", task_text(question) + answer_form, attachments=question.attachments)
        task = self._vendor.input(question.history, asked)
        body = self._vendor.body(self._model, task) | {"background": True}
        path = self._folder / f"{digest(json.dumps([self._name, body, question.task_id, repeat], sort_keys=True))}.json"
        if path.exists():
            return await self._collect(path, question)
        # A job's cost is not known in advance. Under a budget the first runs alone, and the highest so far is reserved.
        if self._budgeted:
            async with self._first:
                if self._highest_cost is None:
                    return await self._run(path, body, question, repeat)
        return await self._run(path, body, question, repeat)

    async def _run(self, path: Path, body: Json, question: Question, repeat: int) -> Answer:
        async with self._models.reserve(self._highest_cost or 0.01):
            creating = asyncio.create_task(self._create(path, body, question, repeat))
            try:
                await asyncio.shield(creating)
            except asyncio.CancelledError:  # an interrupt must not lose a job that is paid for
                await asyncio.wait([creating])
                raise
            return await self._collect(path, question)

    async def _create(self, path: Path, body: Json, question: Question, repeat: int) -> None:
        # After any other error the job may have started, and a second one would be billed too.
        limited = {**body, **self._vendor.limits(self._model)}
        job = await self._call("POST", self._vendor.create, json=limited, retry=("connect", "rate-limit"))
        if not job.get("id"):
            raise ServiceError(f"{self._name}: the reply names no job", "unreadable")
        saved = _Job(id=str(job["id"]), task_id=question.task_id, repeat=repeat, started=time.time())
        write_text(path, to_line(saved).decode())

    async def _collect(self, path: Path, question: Question) -> Answer:
        saved = from_line(_Job, path.read_bytes(), path)
        where, wait = f"{self._vendor.jobs}/{quote(saved.id, safe='')}", FIRST_POLL
        try:
            # Poll before checking the time: the job may have finished in time while no run was watching.
            while (job := await self._call("GET", where)).get("status") in _RUNNING:
                left = saved.started + self._timeout - time.time()
                if left <= 0:
                    return await self._time_out(path, saved, question, queued=job["status"] == "queued")
                await asyncio.sleep(min(wait, left))
                wait = min(wait * 1.5, _LONGEST_POLL)
            return await self._read(job, saved)
        except ServiceError as error:
            if error.kind == "job":  # it is over, so the next run starts another
                path.unlink(missing_ok=True)
            raise

    async def _time_out(self, path: Path, saved: _Job, question: Question, *, queued: bool) -> Answer:
        """Cancel a job that is past its time. If that fails its id is kept, so that no second job is paid for."""
        warning = ""
        try:
            await self._call("POST", f"{self._vendor.cancel or self._vendor.jobs}/{quote(saved.id, safe='')}/cancel")
            path.unlink()
        except ServiceError as error:
            warning = f"Job {saved.id} could not be cancelled, and may still run and be billed ({error})."
            self._models.note(warning)
        if queued:
            problem = f"{self._name}: the job never left the vendor's queue. {warning}".strip()
            raise ServiceError(problem, "cancel" if warning else "job")
        return no_answer(question, saved.repeat, "timeout", f"no answer in {self._timeout:g} s. {warning}".strip())

    async def _read(self, job: Json, saved: _Job) -> Answer:
        status = str(job.get("status"))
        if status not in _STOPS:
            with suppress(*_UNKNOWN_FORM):  # a job that failed is billed for the usage that it reports
                result = self._vendor.read(job)
                if result.usage != Usage(cost=None):
                    self._charge(result.usage, result.trace)
            why = json.dumps(job.get("error") or job.get("errors") or "no reason given", ensure_ascii=False)
            why = why.replace(self._key, "[key]") if self._key else why
            raise ServiceError(f"{self._name}: job {saved.id} ended as {status}: {why[:400]}", "job")
        try:
            result = self._vendor.read(job)
        except _UNKNOWN_FORM:
            raise ServiceError(
                f"{self._name}: the result of job {saved.id} has an unknown form", "unreadable"
            ) from None
        if status == "completed" and not result.text.strip():  # far likelier a change of format than an empty report
            self._charge(result.usage, result.trace)
            raise ServiceError(f"{self._name}: no text was found in job {saved.id}", "unreadable")
        seconds = min(time.time() - saved.started, self._timeout)
        (text, usage, trace), unresolved = await with_real_addresses(result, self._http, self._url)
        if unresolved:
            self._models.note(
                "Some citations stay redirects, which the leak scan cannot check: see their answers' flags."
            )
        cost = self._charge(usage, trace)
        tool_calls = sum(step.tool != CITATIONS for step in trace)
        return Answer(
            task_id=saved.task_id,
            repeat=saved.repeat,
            response=text,
            stop=_STOPS[status],
            model=str(job.get("model") or job.get("agent") or self._model),
            usage=usage.replace(calls=1, tool_calls=tool_calls, cost=cost, seconds=round(seconds, 3)),
            trace=trace,
            flags=("citations-unresolved",) if unresolved else (),
        )

    def _charge(self, usage: Usage, trace: Sequence[Step]) -> float | None:
        """Put a job's cost on the bill, and return it."""
        cost = self._cost(usage, trace)
        self._highest_cost = max(self._highest_cost or 0, cost or 0)
        with suppress(StopError):  # this job is paid for; it is the next that the budget refuses
            self._models.charge(cost or 0)
        return cost

    def _cost(self, usage: Usage, trace: Sequence[Step]) -> float | None:
        """The cost that the vendor states, or else the price of the tokens and searches."""
        if usage.cost is not None:
            return usage.cost
        if not self._cost_function:
            self._models.note(f"The price of {self._name} is unknown. Give it with --price INPUT,OUTPUT.")
            return None
        searches = sum(step.tool == "hosted-search" for step in trace)
        if searches and self._search_price is None:
            self._models.note(f"The searches of {self._name} are not in its cost. Give --search-price.")
        tokens = Tokens(usage.input_tokens, usage.output_tokens, usage.cached_tokens)
        return self._cost_function(tokens) + searches * (self._search_price or 0)

    async def _call(self, method: str, path: str, **options: Any) -> Json:
        def check(response: Response) -> ServiceError | None:
            if response.status == 404 and method == "GET":
                return ServiceError("the vendor no longer has the job", "job")
            if response.status == 404 or (response.status == 429 and "insufficient_quota" in response.text):
                return StopError(f"HTTP {response.status} {response.text[:2000]}", "account")
            return status_error(response)

        name, prefix = self._vendor.header
        headers = {name: prefix + self._key} if self._key else {}
        url = f"{self._url}/{path}"
        response = await self._http.call(
            method, url, service=self._name, secrets=[self._key], check=check, headers=headers, **options
        )
        if not isinstance(fields := response.json(), dict):
            raise ServiceError(f"{self._name}: the reply is not a JSON object", "unreadable")
        return fields
