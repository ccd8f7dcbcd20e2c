"""The agents' prompts, which are the text files in prompts/."""

from functools import partial
from importlib.resources import files

from transect.models.prompts import read_prompt
from transect.records import Question, digest

_FOLDER = files("transect.systems") / "prompts"


prompt = partial(read_prompt, "transect.systems")


def prompts_hash() -> str:
    return digest("\n".join(prompt(name.removesuffix(".txt")) for name in sorted(f.name for f in _FOLDER.iterdir())))


def task_text(question: Question) -> str:
    """The prompt, with the same particulars that a user's own system gets beside it."""
    particulars = {
        "Columns": " | ".join(question.columns),
        "One row for each": " and ".join(question.key),
        "Facts that change are asked as of": question.as_of,
    }
    lines = "\n".join(f"{name}: {text}" for name, text in particulars.items() if text)
    return f"{question.prompt}\n\n{lines}".rstrip()
