"""Gets one request through to one model: its turn, its share of the budget, and its retries."""

import asyncio
import gc
import json
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn

from transect.errors import ServiceError, StopError
from transect.models import limits as throttle
from transect.models.cache_key import messages_key
from transect.models.errors import Fault
from transect.models.meter import Meter
from transect.models.protocol import SAMPLING, Message, Request
from transect.models.spec import Spec
from transect.records import Usage

if TYPE_CHECKING:
    from transect.models.providers.base import Arrival, Wire

# An outage is this many requests that used up their retries with no success meanwhile. They must be about several
# subjects (requests that share a prefix have one), since a report or two that break the server are not an outage.
_OUTAGE_REQUESTS = 12
_OUTAGE_SUBJECTS = 6
_ATTEMPTS_UNREACHED = 3  # an address that has never answered is more likely wrong than busy
_ATTEMPTS_TIMED_OUT = 2  # each may take minutes, and may be billed


class Caller:
    def __init__(
        self,
        spec: Spec,
        parameters: Mapping[str, Any],
        *,
        timeout: float,
        gate: throttle.Gate,
        meter: Meter,
        note: Callable[[str], None],
    ) -> None:
        self._spec = spec
        self._parameters = parameters
        self._timeout = timeout
        self._gate = gate
        self._meter = meter
        self._note = note
        self._throttle = throttle.Throttle(int(gate.limit))
        self._wire: Wire | None = None
        self._stopped: tuple[str, str] | None = None
        self._lost: Counter[str] = Counter()
        self._schema_refused = False
        self._sent: dict[float | None, Mapping[str, Any]] = {}

    @property
    def wire(self) -> "Wire":
        if self._wire is None:
            collecting = gc.isenabled()
            gc.disable()  # the libraries make only lasting objects, so sweeping them just adds to the wait
            try:
                self._wire = _wire_class(self._spec)(self._spec, self._parameters, self._timeout)
            finally:
                if collecting:
                    gc.enable()
        return self._wire

    async def close(self) -> None:
        if wire := self._wire:
            self._wire = None
            await wire.close()

    async def parameters_sent(self, temperature: float | None) -> Mapping[str, Any]:
        """The parameters that go out with a request of this temperature. Any that do not are noted on the bill."""
        if temperature not in self._sent:
            wanted = {**self._parameters, **({} if temperature is None else {"temperature": temperature})}
            sent = {name: value for name, value in wanted.items() if name not in SAMPLING}
            if len(sent) < len(wanted):  # only the provider's library knows, and loading it is slow
                sent |= await self.wire.sampling(temperature)
            if ignored := [name for name in wanted if name not in sent]:
                self._note(f"{self._spec.name} does not take {' or '.join(ignored)}, so its own default was used.")
            self._sent[temperature] = sent
        return self._sent[temperature]

    async def call(self, request: Request, *, again: bool = False) -> tuple["Arrival", Usage]:
        """A reply of any kind, already billed."""
        await self.parameters_sent(request.temperature)
        wire = self.wire
        attempt = timeouts = 0
        successes = None
        while True:
            retry = again or attempt > 0
            async with self._throttle.place(retry=retry), self._gate.place(retry=retry):
                if self._stopped:
                    raise StopError(*self._stopped)
                if successes is None:
                    successes = self._throttle.successes
                sent = _schema_in_words(request) if self._schema_refused and request.schema else request
                async with self._meter.reserving(sent):
                    started = time.monotonic()
                    try:
                        arrival = await wire.send(sent)
                    except Fault as caught:
                        fault = caught
                        if fault.kind == "timeout":
                            self._meter.abandon(sent)
                    else:
                        self._throttle.succeeded()
                        self._lost.clear()
                        return arrival, self._meter.record(sent, arrival, time.monotonic() - started)
                if fault.about_schema and sent.schema:
                    self._schema_refused = again = True
                    self._note(f"{self._spec.name} is not known to take JSON schemas, so its prompts state them.")
                    continue
                if fault.action != "retry":
                    self._give_up(fault, request, stop=fault.action == "stop" and self._believed(fault))
                attempt += 1
                timeouts += fault.kind == "timeout"
                self._throttle.failed(crowded=fault.crowded, wait=fault.wait)
                unreached = fault.unreachable and not self._throttle.successes and attempt >= _ATTEMPTS_UNREACHED
                if unreached or attempt >= throttle.ATTEMPTS or timeouts >= _ATTEMPTS_TIMED_OUT:
                    fault.summary += f", after {attempt} attempts"
                    silent = self._throttle.successes == successes
                    self._give_up(fault, request, stop=silent and self._is_outage(fault, request))
            await asyncio.sleep(throttle.retry_wait(attempt, fault.wait))

    def _believed(self, fault: Fault) -> bool:
        """A parameter that one request has had rejected does not doom the others once some have succeeded."""
        return fault.kind != "request" or not self._throttle.successes

    def _is_outage(self, fault: Fault, request: Request) -> bool:
        ends = [n for n, message in enumerate(request.messages, 1) if message.ends_prefix and message.role != "system"]
        self._lost[messages_key("", request.messages[: ends[-1] if ends else None])] += 1
        if fault.unreachable:
            return True
        if self._throttle.successes:
            return self._lost.total() >= _OUTAGE_REQUESTS and len(self._lost) >= _OUTAGE_SUBJECTS
        # It has never worked, so less will do; and calls that hang go one by one, for minutes each.
        if fault.kind == "timeout":
            return len(self._lost) >= 2
        return self._lost.total() >= _OUTAGE_REQUESTS and len(self._lost) >= _OUTAGE_SUBJECTS / 2

    def _give_up(self, fault: Fault, request: Request, *, stop: bool) -> NoReturn:
        message = fault.describe(self._spec, private=request.private)
        if not stop:
            raise ServiceError(message, fault.kind)
        self._stopped = (message, fault.kind)
        self._throttle.open()
        raise StopError(*self._stopped)


def _wire_class(spec: Spec) -> "type[Wire]":
    # OpenRouter's names have a maker, so a bare one at another address is a compatible server's.
    if not spec.at_vendor and (
        spec.provider == "openai-chat" or (spec.provider == "openrouter" and "/" not in spec.model)
    ):
        from transect.models.providers.compatible import CompatibleWire

        return CompatibleWire
    from transect.models.providers.vendors import VendorWire

    return VendorWire


def _schema_in_words(request: Request) -> Request:
    words = f"Reply with JSON alone, in the shape of this JSON schema:\n{json.dumps(request.schema, default=dict)}"
    return replace(request, schema=None, messages=(*request.messages, Message("user", words)))
