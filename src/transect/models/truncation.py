"""Notice that a server has cut a prompt without an error, as Ollama does, from the input tokens that it reports."""

import re

from transect.models.attachments import sent_text
from transect.models.prices import text_tokens
from transect.models.protocol import Request

_MIN_CONTEXT = 1024  # tokens; a shorter prompt fits any server
# A prompt is cut to the context size or to half of it, give or take a few special tokens.
_CUT_SIZES = {2**power + offset for power in range(10, 18) for offset in range(-1, 6)}
_REPEATED = re.compile(r"(\W|_)\1+")  # such as a table's padding and rules, which take very few tokens
_CJK = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3]")


def was_truncated(request: Request, input_tokens: int) -> bool:
    """Whether the server read far less of the request than was sent. A count of 0 means that none was reported."""
    if not input_tokens or text_tokens(request) <= max(1.25 * input_tokens, _MIN_CONTEXT):
        return False
    fewest = sum(_fewest_tokens(sent_text(message)) for message in request.messages)
    return fewest > (input_tokens if input_tokens in _CUT_SIZES else 1.5 * input_tokens)


def _fewest_tokens(text: str) -> float:
    """An estimate for a tokeniser that suits the text's language. The usual one can be three times too high."""
    text = _REPEATED.sub(r"\1", text)
    return len(text) / 4 + 0.3 * len(_CJK.findall(text))
