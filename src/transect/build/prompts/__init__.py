"""The builders' prompts, which are the text files in this folder.

`design_v1.txt` is never sent. Transect 0.1.0 fingerprinted its designs with that text, so it must not change.
"""

from functools import partial

from transect.models.prompts import read_prompt

prompt = partial(read_prompt, "transect.build")
