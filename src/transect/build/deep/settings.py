"""The options of `build deep`. This module imports nothing heavy, since `--help` loads it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from transect.build.arguments import parse_weights
from transect.errors import InputError
from transect.systems.settings import TIMEOUT, AgentSettings
from transect.web.settings import WebSettings

TASKS = 100
CANDIDATES_PER_TASK = 4
SATURATION = 0.9  # a task on which the system scores more is made harder
ROUNDS = 2  # of hardening
OTHER = "Other"  # the domain of a query that fits no other
# DRACO's domains, which are the default.
DOMAINS = (
    "Finance", "Shopping/Product Comparison", "Academic", "Technology", "General Knowledge", "UX Design", "Law",
    "Medicine", "Needle in a Haystack", "Personalized Assistant",
)  # fmt: skip


@dataclass(frozen=True)
class LogSettings:
    """Where the query log is, and how to read it."""

    path: Path
    fields: Mapping[str, str] = field(default_factory=dict)  # our name to the log's; a.b is a nested field
    negative: Sequence[str] = ()  # the feedback values that mean thumbs-down
    all_queries: bool = False  # every query counts as hard


@dataclass(frozen=True)
class SaturationSettings:
    """The options of the saturation test."""

    system: str = ""  # empty: no test
    model: str = ""  # for react, ledger and closed-book
    judge: str = ""
    threshold: float = SATURATION
    rounds: int = ROUNDS
    timeout: float = TIMEOUT
    version: str = ""  # of the system, in the user's words

    def __post_init__(self) -> None:
        if not self.system and (self.model or self.judge or self.version):
            problem = "--judge, --system-model and --system-version belong to the saturation test"
            raise InputError(problem, remedy="Give --system too.")
        if self.system and not self.judge:
            raise InputError("the saturation test needs a judge", remedy="Give --judge MODEL.")
        if not 0 < self.threshold <= 1:
            raise InputError("--saturation is a fraction above 0 and up to 1", remedy="Write 90% as 0.9.")


@dataclass(frozen=True)
class DeepSettings:
    """All options of `build deep`."""

    log: LogSettings
    rewriter: str  # the only model that sees raw queries
    model: str = ""  # for every later stage; empty: the rewriter
    tasks: int = TASKS
    candidates: int | None = None
    mix: Mapping[str, float] | str = "log"  # weights by domain, `log`, or `any`
    domains: Sequence[str] = ()
    language: str = ""
    as_of: str = ""
    against: Sequence[Path] = ()
    seed: int = 0
    prompts_only: bool = False
    keep_natural: bool = False  # see natural.py
    web: WebSettings = field(default_factory=WebSettings)
    agent: AgentSettings = field(default_factory=AgentSettings)
    saturation: SaturationSettings = field(default_factory=SaturationSettings)

    def __post_init__(self) -> None:
        if self.domains and "domain" in self.log.fields:
            raise InputError("the log's own field gives the domains", remedy="Leave out --domain.")
        if self.prompts_only and self.keep_natural:
            raise InputError("--keep-natural applies to finished tasks", remedy="Leave out --prompts-only.")
        if self.prompts_only and self.saturation.system:
            raise InputError("the saturation test needs rubrics", remedy="Leave out --system or --prompts-only.")


def parse_mix(parts: Sequence[str]) -> dict[str, float] | str:
    """The value of --mix: "log", "any", or a weight for each domain."""
    if len(parts) <= 1 and (word := parts[0].strip() if parts else "log") in ("log", "any"):
        return word
    return parse_weights(parts, "Write log, any, or a weight for each domain, as in Law=2,Finance=3.")


def parse_fields(parts: Sequence[str]) -> dict[str, str]:
    """The values of --field, as a map from our name for a field to the log's."""
    pairs = [[text.strip() for text in part.split("=", 1)] for part in parts]
    if not all(len(pair) == 2 and all(pair) for pair in pairs):
        raise InputError("--field takes OURS=THEIRS", remedy="Write --field query=question, for example.")
    return {ours.replace("-", "_"): theirs for ours, theirs in pairs}
