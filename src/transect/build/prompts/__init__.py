"""The builders' prompts, which are the text files in this folder."""

from functools import partial

from transect.models.prompts import read_prompt

prompt = partial(read_prompt, "transect.build")
