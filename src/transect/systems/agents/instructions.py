"""The agents' prompts, which are the text files in systems/prompts/, and their hash."""

from collections.abc import Iterable
from functools import partial
from typing import assert_never

from transect.models.prompts import read_prompt
from transect.records import Question, TaskKind, digest
from transect.systems.settings import AgentSettings

prompt = partial(read_prompt, "transect.systems")

# Version 0.1.0 stored one hash over all of these prompts. A system that uses only these, unchanged, keeps that hash,
# so that the runs and builds which 0.1.0 began can resume. Do not update the table when you edit a prompt.
V1_HASH = "735c31d01b1f27e6"
_V1_PROMPTS = {
    "actions": "01be15855416f900",
    "closed_book": "5ed9d65c90057446",
    "ledger_report": "2126672110db1491",
    "ledger_table": "84baa8ce4b6a3b2d",
    "report": "98abab78575c38a8",
    "research": "de849ae6b1e74623",
    "table": "c921e83b7091c36c",
}


def prompt_names(agent: str, kind: TaskKind) -> tuple[str, str]:
    """The prompt files of an agent's instructions for a kind of task: how to work, and what to write."""
    match kind:
        case "wide":
            output = "table"
        case "deep":
            output = "report"
        case "short":
            output = "short"
        case _:
            assert_never(kind)
    names = {
        "closed-book": ("closed_book", output),
        "react": ("research", output),
        "ledger": ("research", f"ledger_{output}"),
    }
    return names[agent]


def prompts_hash(agent: str, kinds: Iterable[TaskKind], settings: AgentSettings) -> str:
    """A hash of the prompts that this agent uses on these kinds of task, and of no others."""
    names = {name for kind in kinds for name in prompt_names(agent, kind)}
    if settings.actions == "json" and agent != "closed-book":
        names.add("actions")
    hashes = {name: digest(prompt(name)) for name in sorted(names)}
    return V1_HASH if hashes.items() <= _V1_PROMPTS.items() else digest(" ".join(hashes.values()))


def task_text(question: Question) -> str:
    """The task's prompt, followed by the same details that a user's own system gets as fields."""
    details = {
        "Columns": " | ".join(question.columns),
        "One row for each": " and ".join(question.key),
        "Facts that change are asked as of": question.as_of,
    }
    lines = "\n".join(f"{name}: {text}" for name, text in details.items() if text)
    return f"{question.prompt}\n\n{lines}".rstrip()
