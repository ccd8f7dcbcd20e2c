"""Turn `--system SPEC` into a working system, with the identity that a resumed run must match."""

import json
import re
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from transect.errors import InputError
from transect.models.session import Models
from transect.records import Question, TaskKind, digest
from transect.systems.external.command import CommandSystem, check_command
from transect.systems.external.exchange import fingerprint
from transect.systems.external.function import Answerer, FunctionSystem, check_function, function_modules, load_function
from transect.systems.external.sources import command_sources, module_sources
from transect.systems.protocol import System
from transect.systems.settings import AgentSettings, SystemSettings

if TYPE_CHECKING:
    from transect.web.connect import OpenWeb

_AGENTS = ("react", "ledger", "closed-book")
_WEB_USERS = ("react", "ledger", "lookup")
_CHOICES = "Use react, ledger, closed-book, lookup, cmd:COMMAND, py:MODULE:FUNCTION, a URL, or hosted:VENDOR:NAME."


@dataclass(frozen=True)
class ConnectedSystem:
    """A system that is ready to answer."""

    system: System
    identity: dict[str, str]  # what must stay the same for answers to belong to one run; it holds no secret
    web: "OpenWeb | None" = None
    plan: Callable[[Question], None] | None = None  # adds one task to a dry run's estimate
    sources: tuple[str, ...] = ()  # the name and hash of each of its source files that could be found


@asynccontextmanager
async def open_system(
    settings: SystemSettings,
    models: Models,
    folder: Path,
    function: Answerer | None = None,
    *,
    kinds: Collection[TaskKind],
) -> AsyncIterator[ConnectedSystem]:
    """Open a system, and check all that can be checked before a task is run.

    A `function` takes the place of `settings.spec`. `kinds` are the kinds of task in the benchmark, which decide the
    prompts in an agent's identity.
    """
    spec = "py" if function else settings.spec.strip()
    system_type, _, target = spec.partition(":")
    if spec not in (*_AGENTS, "lookup") and system_type not in ("cmd", "py", "http", "https", "hosted"):
        raise InputError(f"{system_type.split(' ')[0]!r} is not a system", remedy=_CHOICES)
    _reject_unused_options(system_type, settings)
    async with AsyncExitStack() as stack:
        if system_type == "cmd":
            # A command line may hold a key, so only its fingerprint is kept.
            identity = {"command": digest(target.strip()), **fingerprint(check_command(target))}
            connected = ConnectedSystem(
                CommandSystem(target, settings.timeout), identity, sources=command_sources(target)
            )
        elif system_type == "py":
            function = function or load_function(target)
            name = target.rpartition(":")[2] or getattr(function, "__qualname__", type(function).__qualname__)
            identity = {"function": name, **check_function(function)}
            sources = module_sources(function_modules(function, target))
            connected = ConnectedSystem(FunctionSystem(function, settings.timeout), identity, sources=sources)
        elif system_type in ("http", "https", "hosted"):
            connected = await _open_remote(spec, settings, models, folder, stack)
        else:
            connected = await _open_built_in(system_type, settings, models, stack, kinds)
        identity = {"system": system_type, **connected.identity, "timeout": f"{settings.timeout:g}"}
        if settings.version:
            identity["version"] = settings.version
        yield replace(connected, identity=identity)


def default_name(settings: SystemSettings) -> str:
    """A short name for the system's results."""
    system_type, _, target = settings.spec.strip().partition(":")
    if system_type in _AGENTS:
        words = [system_type, settings.model.partition("@")[0].split(":", 1)[-1].rpartition("/")[2]]
    elif system_type == "cmd":
        script = check_command(target)
        words = [script.stem if script else "command"]
    elif system_type == "py":
        words = [Path(part).name.removesuffix(".py") for part in target.rsplit(":", 1)]
    else:
        words = ["endpoint" if system_type in ("http", "https") else target.partition("@")[0] or system_type]
    return re.sub(r"[^\w.-]+", "-", "-".join(words)).strip("-.")


async def _open_remote(
    spec: str, settings: SystemSettings, models: Models, folder: Path, stack: AsyncExitStack
) -> ConnectedSystem:
    from transect.systems.external.endpoint import EndpointSystem, check_url
    from transect.systems.external.hosted import HostedSystem
    from transect.web.http import Http

    http = await stack.enter_async_context(Http())
    if not spec.startswith("hosted"):
        check_url(spec)
        return ConnectedSystem(EndpointSystem(spec, settings.timeout, http), {"address": _without_secrets(spec)})
    target, price = spec.partition(":")[2], settings.web.search_price
    hosted = HostedSystem(
        target, settings.timeout, http=http, models=models, folder=folder / "jobs", search_price=price
    )
    return ConnectedSystem(hosted, {"model": _without_secrets(target)})


async def _open_built_in(
    system_type: str, settings: SystemSettings, models: Models, stack: AsyncExitStack, kinds: Collection[TaskKind]
) -> ConnectedSystem:
    from transect.systems.agents.builtin import ClosedBook, LedgerAgent, React, plan_task
    from transect.systems.agents.instructions import prompts_hash
    from transect.systems.lookup import Lookup
    from transect.web.connect import open_web

    if system_type in _AGENTS and not settings.model:
        raise InputError(f"{system_type} needs a model", remedy="Give --model provider:name.")
    model = models.get(settings.model) if system_type in _AGENTS else None
    web, identity = None, {}
    if system_type in _WEB_USERS:
        chosen = replace(settings.web, record=None) if models.dry_run else settings.web
        web = await stack.enter_async_context(open_web(chosen, charge=models.charge))
        identity["web"] = web.identity
    if model is None:
        assert web
        return ConnectedSystem(Lookup(web), identity, web)

    agent = replace(settings.agent, seconds=settings.timeout, search_price=settings.web.search_price or 0.0)
    # Neither a new version nor a fresh run may be answered from the calls that an earlier one cached.
    agent = replace(agent, scope="/".join(filter(None, (agent.scope, settings.version, settings.cache_scope))))
    identity |= {
        "model": f"{model.name}@{model.endpoint}".rstrip("@"),
        "parameters": json.dumps(dict(model.parameters), sort_keys=True),
        "prompts": prompts_hash(system_type, kinds, agent),
    }
    system: System = ClosedBook(model, agent)
    if web:
        identity |= {"iterations": str(agent.iterations), "actions": agent.actions, "page size": str(agent.page_size)}
        if agent.strict_quotes:
            identity["quotes"] = "strict"
        system = (React if system_type == "react" else LedgerAgent)(model, web, agent)
    return ConnectedSystem(
        system, identity, web, lambda question: plan_task(system_type, question, agent, model, models)
    )


def _reject_unused_options(system_type: str, settings: SystemSettings) -> None:
    """An option that is silently ignored would let the user believe in a comparison that was not made."""
    web = settings.web
    unused = {
        "--model": system_type not in _AGENTS and settings.model,
        "--web, --record or --block": system_type not in (*_WEB_USERS, "closed-book")
        and (web.spec or web.record or web.block),
        "--strict-quotes": system_type != "ledger" and settings.agent.strict_quotes,
        "--iterations, --actions or --page-size": system_type not in _AGENTS and settings.agent != AgentSettings(),
    }
    for options, given in unused.items():
        if given:
            raise InputError(f"a system of the type {system_type!r} takes no {options}", remedy="Leave it out.")


def _without_secrets(text: str) -> str:
    """Without an address's login, and with its query as a fingerprint: either may hold a key."""
    address, _, query = re.sub(r"(?<=://)[^/]*@", "", text).partition("?")
    return address.rstrip("/") + (f"?{digest(query)}" if query else "")
