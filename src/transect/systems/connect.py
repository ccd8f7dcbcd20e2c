"""From SPEC, as users write it, to a working system."""

import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from transect.errors import InputError
from transect.models.session import Models
from transect.records import Question, digest
from transect.systems.external.command import Command, check_command
from transect.systems.external.exchange import fingerprint
from transect.systems.external.function import Answerer, Function, check_function, load_function
from transect.systems.protocol import System
from transect.systems.settings import AgentSettings, SystemSettings

if TYPE_CHECKING:
    from transect.web.connect import OpenWeb

_AGENTS = ("react", "ledger", "closed-book")
_WEB_USERS = ("react", "ledger", "lookup")
_CHOICES = "Use react, ledger, closed-book, lookup, cmd:COMMAND, py:MODULE:FUNCTION, a URL, or hosted:VENDOR:NAME."


@dataclass(frozen=True)
class Connected:
    system: System
    identity: dict[str, str]  # what must stay the same for answers to belong to one run; it holds no secret
    web: "OpenWeb | None" = None
    plan: Callable[[Question], None] | None = None  # adds one task to a dry run's estimate


@asynccontextmanager
async def open_system(
    settings: SystemSettings, models: Models, folder: Path, function: Answerer | None = None
) -> AsyncIterator[Connected]:
    """Check all that can be checked before any task is run. A `function` takes the place of `settings.spec`."""
    spec = "py" if function else settings.spec.strip()
    kind, _, target = spec.partition(":")
    if spec not in (*_AGENTS, "lookup") and kind not in ("cmd", "py", "http", "https", "hosted"):
        raise InputError(f"{kind.split(' ')[0]!r} is not a system", remedy=_CHOICES)
    _refuse_unused(kind, settings)
    async with AsyncExitStack() as stack:
        if kind == "cmd":
            # A command line may hold a key, so only its fingerprint is kept.
            identity = {"command": digest(target.strip()), **fingerprint(check_command(target))}
            connected = Connected(Command(target, settings.timeout), identity)
        elif kind == "py":
            function = function or load_function(target)
            name = target.rpartition(":")[2] or getattr(function, "__qualname__", type(function).__qualname__)
            identity = {"function": name, **check_function(function)}
            connected = Connected(Function(function, settings.timeout), identity)
        elif kind in ("http", "https", "hosted"):
            connected = await _remote(spec, settings, models, folder, stack)
        else:
            connected = await _built_in(kind, settings, models, stack)
        identity = {"system": kind, **connected.identity, "timeout": f"{settings.timeout:g}"}
        yield replace(connected, identity=identity)


def default_name(settings: SystemSettings) -> str:
    """A short name for the system's results."""
    kind, _, target = settings.spec.strip().partition(":")
    if kind in _AGENTS:
        words = [kind, settings.model.partition("@")[0].split(":", 1)[-1].rpartition("/")[2]]
    elif kind == "cmd":
        script = check_command(target)
        words = [script.stem if script else "command"]
    elif kind == "py":
        words = [Path(part).name.removesuffix(".py") for part in target.rsplit(":", 1)]
    else:
        words = ["endpoint" if kind in ("http", "https") else target.partition("@")[0] or kind]
    return re.sub(r"[^\w.-]+", "-", "-".join(words)).strip("-.")


async def _remote(
    spec: str, settings: SystemSettings, models: Models, folder: Path, stack: AsyncExitStack
) -> Connected:
    from transect.systems.external.endpoint import Endpoint, check_url
    from transect.systems.external.hosted import Hosted
    from transect.web.http import Http

    http = await stack.enter_async_context(Http())
    if not spec.startswith("hosted"):
        check_url(spec)
        return Connected(Endpoint(spec, settings.timeout, http), {"address": _public(spec)})
    target, price = spec.partition(":")[2], settings.web.search_price
    hosted = Hosted(target, settings.timeout, http=http, models=models, folder=folder / "jobs", search_price=price)
    return Connected(hosted, {"model": _public(target)})


async def _built_in(kind: str, settings: SystemSettings, models: Models, stack: AsyncExitStack) -> Connected:
    from transect.systems.agents.builtin import ClosedBook, LedgerAgent, React, plan_task
    from transect.systems.agents.instructions import prompts_hash
    from transect.systems.lookup import Lookup
    from transect.web.connect import open_web

    if kind in _AGENTS and not settings.model:
        raise InputError(f"{kind} needs a model", remedy="Give --model provider:name.")
    model = models.get(settings.model) if kind in _AGENTS else None
    web, identity = None, {}
    if kind in _WEB_USERS:
        chosen = replace(settings.web, record=None) if models.dry_run else settings.web
        web = await stack.enter_async_context(open_web(chosen, charge=models.charge))
        identity["web"] = web.identity
    if model is None:
        assert web
        return Connected(Lookup(web), identity, web)

    agent = replace(settings.agent, seconds=settings.timeout, search_price=settings.web.search_price or 0.0)
    identity |= {
        "model": f"{model.name}@{model.endpoint}".rstrip("@"),
        "parameters": json.dumps(dict(model.parameters), sort_keys=True),
        "prompts": prompts_hash(),
    }
    system: System = ClosedBook(model, agent)
    if web:
        identity |= {"iterations": str(agent.iterations), "actions": agent.actions, "page size": str(agent.page_size)}
        system = (React if kind == "react" else LedgerAgent)(model, web, agent)
    return Connected(system, identity, web, lambda question: plan_task(kind, question, agent, model, models))


def _refuse_unused(kind: str, settings: SystemSettings) -> None:
    """An option that is silently ignored would let the user believe in a comparison that was not made."""
    web = settings.web
    unused = {
        "--model": kind not in _AGENTS and settings.model,
        "--web, --record or --block": kind not in (*_WEB_USERS, "closed-book")
        and (web.spec or web.record or web.block),
        "--iterations, --actions or --page-size": kind not in _AGENTS and settings.agent != AgentSettings(),
    }
    for options, given in unused.items():
        if given:
            raise InputError(f"a system of the kind {kind!r} takes no {options}", remedy="Leave it out.")


def _public(text: str) -> str:
    """Without an address's login, and with its query as a fingerprint: either may hold a key."""
    address, _, query = re.sub(r"(?<=://)[^/]*@", "", text).partition("?")
    return address.rstrip("/") + (f"?{digest(query)}" if query else "")
