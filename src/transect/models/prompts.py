"""Prompts are text files in a folder named prompts/, beside the code that uses them."""

from functools import cache
from importlib.resources import files


@cache
def read_prompt(package: str, name: str) -> str:
    return files(package).joinpath("prompts", f"{name}.txt").read_text("utf-8").strip()
