"""Find the final answer in a reply. Nothing here sees the gold, so it cannot pick the candidate that is right."""

import json
import re
from typing import NamedTuple

from transect.cells import Lexicon, clean, fold
from transect.cells.lexicon import word_pattern
from transect.cells.text import plain
from transect.reasoning import strip_reasoning, strip_tool_results
from transect.short_answers.confidence import read_confidence, stated_confidence, without_confidence

_LINE_START = r"^[ \t>#*_•-]{0,12}(?:\d[.)] )?[*_]{0,2}(?:[^\w\s*_]\ufe0f? )?[*_]{0,2}"  # may have a bullet or an emoji
_COLON = r"[*_]{0,2} ?[:：](?:[*_]{1,2}(?=\s|$))?"
_COLON_OR_HEADING = rf"(?:{_COLON}|[*_]{{0,2}}[ \t]{{0,8}}$)"
_LABEL = word_pattern(
    rf"(?P<final>{_LINE_START}<short_answer.final_labels:word>{_COLON_OR_HEADING}"
    rf"|[*_]{{0,2}}<short_answer.final_labels:word>{_COLON})"
    rf"|(?P<plain>{_LINE_START}<short_answer.answer_labels:word>{_COLON_OR_HEADING})"
    rf"|{_LINE_START}<short_answer.other_labels:word>{_COLON_OR_HEADING}",
    re.IGNORECASE | re.MULTILINE,
)
_ANSWER_TAG = re.compile(r"<(answer|final_answer)>((?:(?!<\1>).)*?)(?:</\1>|\Z)", re.IGNORECASE | re.DOTALL)
_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*+\})*+)\}")
_LATEX_TEXT = re.compile(r"\\(?:text|textbf|mathrm)\{([^{}]*)\}")
_CODE_FENCE = re.compile(r"^[ \t]*```\w*[ \t]*$", re.MULTILINE)
_RULE = re.compile(r"^[ \t]*(?:-{3,}|\*{3,}|_{3,})[ \t]*$", re.MULTILINE)
_SAYS_ANSWER = word_pattern(r"<short_answer.answer_is:word>[:：]?\s{0,8}([^\n]{1,300})", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}|[\d)*\"”]..|..[\d)*\"”])\.\s.*|。.*")
# A full stop after an initial or a short title, as in "J. Auer" and "Dr. Auer", ends no sentence.
_BETWEEN_SENTENCES = re.compile(r"(?<!\b[A-Z]\.)(?<!\b[DMSJ][rst]\.)(?<=[.!?]) |(?<=[.!?]\") |(?<=。)|\n")
BULLET = re.compile(r"^\s*(?:[-*•·]|\d{1,3}[.)])\s+")
_MAX_ENDING = 500  # characters: enough for the citations after a full stop
_BOLD = re.compile(r"\*\*([^*\n]{1,200}?)(?<![:：])\*\*(?![:：])")


class FinalAnswer(NamedTuple):
    """What a reply gives as its answer."""

    text: str  # all that stands under the label, or the whole reply if it has none
    marked: bool  # it has a label, a tag or a field
    disputed: bool = False  # the reply marks another answer too, or goes on after the closing tag
    confidence: float | None = None
    others: tuple[str, ...] = ()  # the other answers that it marks
    after_tag: str = ""


def visible_text(reply: str) -> str:
    """A reply without the model's reasoning and its tools' results."""
    return strip_tool_results(strip_reasoning(reply)).replace("\r\n", "\n").strip()


def final_answer(text: str, lexicon: Lexicon) -> FinalAnswer:
    """The last answer that `text` marks as one. `text` is from `visible_text`."""
    text = _CODE_FENCE.sub("", text).strip()
    if found := _from_json(text, lexicon):
        return found
    confidence = stated_confidence(text, lexicon)
    text = _RULE.sub("", without_confidence(text, lexicon))
    marked = _in_tags(text, lexicon) or _under_labels(text, lexicon) or _BOXED.findall(text)
    answers = [_unwrapped(answer) for answer in marked]
    if not answers:
        return FinalAnswer(_unwrapped(text), False, False, confidence)
    others = tuple(answer for answer in answers if fold(answer) != fold(answers[-1]))
    after_tag = _after_last_tag(text)
    disputed = bool(others) or any(map(str.isalnum, after_tag))
    return FinalAnswer(answers[-1], True, disputed, confidence, others, after_tag)


def likely_value(answer: FinalAnswer, lexicon: Lexicon) -> str:
    """The part of a longer text that seems to be the value. It is only a guess, and may be a list of lines."""
    if stressed := stressed_value(answer, lexicon):
        return stressed
    parts = _body(answer.text)
    likely, others = (parts[0], parts[1:2]) if answer.marked else (parts[-1], parts[-2:-1])
    if not all(map(is_prose, others)):
        return answer.text
    first, *rest = sentences(likely) or [""]
    is_value_then_remarks = rest and "\n" not in likely and is_prose(likely)
    return first if is_value_then_remarks else likely


def stressed_value(answer: FinalAnswer, lexicon: Lexicon) -> str:
    """What follows "the answer is", or else the one bold part of the first or last paragraph. It may be empty."""
    if said := _SAYS_ANSWER(lexicon).findall(answer.text):
        sentence = _SENTENCE_END.sub("", said[-1])
        return _only_bold(sentence) or sentence
    parts = _body(answer.text)
    ends = [parts[0]] if answer.marked else [parts[-1], parts[0]]
    return next(filter(None, map(_only_bold, filter(is_prose, ends))), "")


def _body(text: str) -> list[str]:
    """The paragraphs that are no headings."""
    return [part for part in paragraphs(text) if not part.startswith("#") or "\n" in part] or [""]


def is_prose(paragraph: str) -> bool:
    """Whether a paragraph ends as a sentence does, and so is likely to be a remark and not one more candidate."""
    return clean(paragraph[-_MAX_ENDING:]).rstrip('*_)"”').endswith((".", "。", "!", ":", "："))


def paragraphs(text: str) -> list[str]:
    """The parts of a text between its empty lines."""
    return [part.strip() for part in re.split(r"\n[ \t]*\n", text) if part.strip()]


def sentences(text: str) -> list[str]:
    """The sentences and other lines of a text, without markup and bullets."""
    lines = "\n".join(plain(BULLET.sub("", line)) for line in text.splitlines() if not line.startswith("#"))
    return [part.strip() for part in _BETWEEN_SENTENCES.split(lines) if part.strip()]


def without_bullets(text: str) -> str:
    """A text without the lines of its lists."""
    return "\n".join(line for line in text.splitlines() if not BULLET.match(line))


def without_sources(text: str, lexicon: Lexicon) -> str:
    """An unmarked reply up to its list of sources, or a like section."""
    label = _LABEL(lexicon).search(text)
    return text[: label.start()].strip() or text[label.end() :] if label else text


def _only_bold(line: str) -> str:
    spans = _BOLD.findall(line)
    return spans[0] if len(spans) == 1 and "\n" not in line else ""


def _from_json(text: str, lexicon: Lexicon) -> FinalAnswer | None:
    fields = _json(text)
    if not isinstance(fields, dict):
        return None
    by_label = {name.replace("_", " ").casefold(): value for name, value in fields.items()}

    def first_of(*lists: str) -> list[object]:
        return [by_label[label] for name in lists for label in lexicon.words(name) if label in by_label][:1]

    answers = first_of("short_answer.final_labels", "short_answer.answer_labels")
    if not answers:
        return None
    confidences = [read_confidence(str(value)) for value in first_of("short_answer.confidence_labels")]
    others = tuple(filter(None, map(_json_text, first_of("short_answer.or_else"))))
    return FinalAnswer(_json_text(answers[0]), True, bool(others), confidences[0] if confidences else None, others)


def _json(text: str) -> object:
    """Numbers stay as they were written."""
    if not text.startswith(("{", "[")):
        return None
    try:
        return json.loads(text, strict=False, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        return None


def _json_text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(f"- {item}" for item in value) if len(value) > 1 else "".join(value)
    if value is None or isinstance(value, str):
        return (value or "").strip()
    return json.dumps(value, ensure_ascii=False)


def _in_tags(text: str, lexicon: Lexicon) -> list[str]:
    inside = [found[2] for found in _ANSWER_TAG.finditer(text)]
    return [answer for part in inside for answer in _under_labels(part, lexicon) or [part]]


def _after_last_tag(text: str) -> str:
    tags = list(_ANSWER_TAG.finditer(text))
    return text[tags[-1].end() :] if tags else ""


def _under_labels(text: str, lexicon: Lexicon) -> list[str]:
    """The text from each label of an answer to the next label of any sort. "Final answer" replaces an "Answer"."""
    labels = list(_LABEL(lexicon).finditer(text))
    ends = [*(label.start() for label in labels), len(text)][1:]
    sections = [(label.lastgroup, text[label.end() : end]) for label, end in zip(labels, ends, strict=True)]
    # A heading, such as "Final answer", may have only further labels under it.
    sections = [section for section in sections if section[1].strip()] or sections
    first_final = next((index for index, (sort, _) in enumerate(sections) if sort == "final"), 0)
    answers = [section for sort, section in sections[first_final:] if sort]
    return answers or ["" for label in labels[-1:] if label.lastgroup]


def _unwrapped(answer: str) -> str:
    """An answer without what only surrounds it: a box, the braces of a template, or the end of a bold line."""
    answer = answer.strip()
    if boxed := _BOXED.fullmatch(answer.strip("$ ").removeprefix("\\(").removesuffix("\\)").strip()):
        answer = boxed[1]
    answer = _LATEX_TEXT.sub(r"\1", answer)
    if isinstance(items := _json(answer), list):
        return _json_text(items)
    if answer.count("**") == 1:
        answer = answer.replace("**", "")
    if answer.startswith("{") and answer.endswith("}") and answer.count("{") == 1:
        answer = answer[1:-1]
    return answer.strip().rstrip(",;|").strip()
