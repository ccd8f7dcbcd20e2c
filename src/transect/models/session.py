"""All the model calls of one command: one budget, one cache and one concurrency limit."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from importlib.util import find_spec
from types import TracebackType
from typing import Any, Self

from anyio import CapacityLimiter

from transect.errors import InputError, MissingExtraError
from transect.models.batch import BatchResults, BatchWriter
from transect.models.budget import Bill, Budget
from transect.models.cached import CachedModel, ReplySources
from transect.models.config import NamedModel, check_parameters, load_config
from transect.models.meter import UsageMeter
from transect.models.prices import CostFunction, Tokens, find_cost_function
from transect.models.protocol import Model
from transect.models.retry import RetryingClient
from transect.models.settings import ModelSettings, Price
from transect.models.spec import ModelSpec, parse_spec
from transect.records import Usage
from transect.store.cache import CallCache, cache_folder

_EXTRAS = {"anthropic": ("anthropic",), "gemini": ("google", "google.genai")}


class Models:
    """The models of one command. Use it as `async with models:`, and call `get` for each model.

    It may be entered again, nested or in a later event loop. Everything goes on one bill.
    """

    def __init__(self, settings: ModelSettings | None = None) -> None:
        self.settings = settings = settings or ModelSettings()
        self._config = load_config()
        defaults = self._config.defaults
        self.concurrency = settings.concurrency or defaults.concurrency
        self._timeout = settings.timeout or defaults.timeout
        self._budget = Budget(defaults.budget if settings.budget is None else settings.budget)
        self._parameters = check_parameters(settings.parameters)
        self._shared_limit = CapacityLimiter(self.concurrency)
        self._sources = ReplySources(
            offline=settings.offline,
            cache=CallCache(cache_folder()) if settings.cache else None,
            results=BatchResults(settings.batch_in) if settings.batch_in else None,
            writer=BatchWriter(settings.batch_out) if settings.batch_out else None,
        )
        self._models: dict[str, CachedModel] = {}
        self._unused_prices = set(settings.prices) - {""}
        self._notes: dict[str, None] = {}
        self._fees = self._planned_fees = 0.0
        self._depth = 0

    async def __aenter__(self) -> Self:
        self._depth += 1
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None
    ) -> None:
        self._depth -= 1
        if self._depth:
            return
        if self._sources.cache:
            self._sources.cache.close()
        if self._sources.writer:
            self._sources.writer.close(error)
        for model in self._models.values():
            await model.client.close()

    def get(self, spec: str) -> Model:
        """The model that `spec` names. It sends nothing, but checks all that can be checked without a call."""
        if spec not in self._models:
            self._models[spec] = self._open(spec)
        return self._models[spec]

    @property
    def dry_run(self) -> bool:
        """Whether calls are only estimated."""
        return self.settings.dry_run

    @property
    def usage(self) -> Usage:
        """What has been spent so far."""
        models = tuple(self._models.values())  # a progress line reads this from its own thread
        return sum((model.meter.spent for model in models), Usage(cost=self._fees))

    def charge(self, dollars: float) -> None:
        """Add another service's fee to the bill. Raises `StopError` if the budget is then used up."""
        self._fees += dollars
        self._budget.charge(dollars)

    def reserve(self, dollars: float) -> AbstractAsyncContextManager[float]:
        """Reserve part of the budget for work that is billed with `charge`. Raises `StopError` if it cannot fit."""
        return self._budget.reserve(lambda: (dollars, dollars))

    def cost_function(self, spec: ModelSpec) -> CostFunction | None:
        """The price of a model that is not called through `get`, such as a hosted agent's."""
        return find_cost_function(spec, self._price(spec.name, spec, NamedModel(model=spec.name)))

    def plan(
        self,
        model: Model,
        *,
        calls: int,
        input_tokens: int,
        output_tokens: int,
        cached_tokens: int = 0,
        fees: float = 0,
    ) -> None:
        """Add to a dry run's estimate the work that depends on replies. The tokens are those of an average call."""
        meter = next(known.meter for known in self._models.values() if known is model)
        meter.plan(Tokens(input_tokens, output_tokens, min(cached_tokens, input_tokens)), calls)
        self._planned_fees += fees

    def note(self, text: str) -> None:
        """Add a note to the bill, once."""
        self._notes[text] = None

    def bill(self) -> Bill:
        """What has been spent and estimated so far, by model."""
        spent: dict[str, Usage] = {}
        planned: dict[str, Usage] = {}
        answered_by: dict[str, tuple[str, ...]] = {}
        notes = dict(self._notes)
        for model in self._models.values():
            name, meter = model.name, model.meter
            if meter.spent.calls or meter.spent.cached_calls:
                spent[name] = spent.get(name, Usage()) + meter.spent
            if meter.planned.calls:
                planned[name] = planned.get(name, Usage()) + meter.planned
            if meter.answered_by:
                answered_by[name] = tuple(sorted(meter.answered_by.union(answered_by.get(name, ()))))
            if meter.spent.cost is None or meter.planned.cost is None:
                notes[f"The price of {name} is unknown. Give it with --price INPUT,OUTPUT."] = None
            if meter.tokens_estimated:
                notes[f"{name} reported no token counts, so they are estimates."] = None
        if self._unused_prices and self._models:
            notes["A --price names a model that this command did not use."] = None
        results, writer = self._sources.results, self._sources.writer
        return Bill(
            dry_run=self.dry_run,
            spent=self.usage,
            planned=sum(planned.values(), Usage(cost=self._planned_fees)),
            fees=self._fees,
            spent_by_model=spent,
            planned_by_model=planned,
            answered_by=answered_by,
            budget=self._budget.limit,
            batch_files=tuple(map(str, writer.files)) if writer else (),
            notes=(*notes, *self._budget.notes(), *(results.notes() if results else ())),
        )

    def _open(self, text: str) -> CachedModel:
        named = self._config.models.get(text) or NamedModel(model=text)
        spec = parse_spec(named.model, named.key_variable)
        self._check(spec, named)
        parameters = named.parameters.model_dump(exclude_none=True) | self._parameters
        if spec.provider == "gemini" and "extra_body" in parameters:
            raise InputError(f"{spec.name} cannot take extra_body", remedy="Leave it out.")
        meter = UsageMeter(spec, self._price(text, spec, named), self._budget, _max_tokens(parameters))
        if self._budget.limit is not None and not self.settings.offline and meter.cost_function is None:
            raise InputError(
                f"a budget needs a price, and that of {spec.name} is unknown",
                remedy="Give it with --price INPUT,OUTPUT, in US dollars for a million tokens.",
            )
        client = RetryingClient(
            spec, parameters, timeout=self._timeout, shared_limit=self._shared_limit, meter=meter, note=self.note
        )
        return CachedModel(spec, parameters, named.context, meter, client, self._sources)

    def _check(self, spec: ModelSpec, named: NamedModel) -> None:
        if (self._sources.results or self._sources.writer) and spec.provider not in ("openai", "openai-chat"):
            remedy = "Use an openai: or openai-chat: model, or leave out the batch options."
            raise InputError(f"batch files are in OpenAI's format, which {spec.name} does not support", remedy=remedy)
        if self.settings.offline:
            return
        if not all(find_spec(module) for module in _EXTRAS.get(spec.provider, ())):
            raise MissingExtraError(spec.name, spec.provider)
        if not spec.key and (spec.at_vendor or named.key_variable):
            raise InputError(f"{spec.name} needs a key", remedy=f"Set {spec.key_variable} in the environment.")

    def _price(self, text: str, spec: ModelSpec, named: NamedModel) -> Price | None:
        prices = self.settings.prices
        for name in (text, spec.name, spec.model):
            if name in prices:
                self._unused_prices.discard(name)
                return prices[name]
        return named.price or prices.get("")


def _max_tokens(parameters: Mapping[str, Any]) -> int | None:
    """The user's own limit on a reply. One in `extra_body` would override any other."""
    extra = parameters.get("extra_body", {})
    given = [extra.get(name) for name in ("max_tokens", "max_completion_tokens", "max_output_tokens")]
    return next((limit for limit in (*given, parameters.get("max_tokens")) if isinstance(limit, int)), None)
