"""A stand-in for every model of `build deep`, and a model-written log. They prove mechanics, never quality.

`builder` is a function for `ModelServer`. It keeps no state, tells its part from the prompt, and acts only on what
it is shown: a rubric's fact is a sentence of the page that the tools returned.
"""

import hashlib
import json
import os
import random
import re
import sys

from tests.standins.judge import verdict
from tests.standins.model_server import Say
from tests.standins.researcher import researcher

PAGES = {
    "/survey": "<html><head><title>Survey of the evidence: compare, assess, research</title></head><body>"
    "<p>The Tarvia survey of 2021 counted 412 working sites in all. It is repeated every ten years.</p></body></html>"
}
_PARTS = {
    "You read two messages": "sample",
    "You sort users' queries": "domains",
    "You turn a real user's query": "rewrite",
    "You turn a short question": "augment",
    "You decide whether a research task": "filter",
    "This task has a rubric already": "harden",
    "You do not answer the task": "rubric",
    "You are a careful researcher": "answer",
}
SUBJECTS = {
    "Finance": ("bond ladders", "index funds", "mortgage points", "currency hedges", "pension drawdown", "annuities"),
    "Law": ("tenancy deposits", "software patents", "probate delays", "noncompete clauses", "fair use", "easements"),
    "Medicine": ("statin dosing", "sleep apnoea", "migraine prevention", "knee braces", "iron infusions", "gout"),
}
_ASKS = (
    "hey so what do i really need to know about {} before next month",
    "can u dig into {} for me, last answer made no sense at all",
    "my sister keeps going on about {} and i want the actual facts",
    "been reading on {} all night and im more confused than ever",
)


def part_of(call):
    return next((part for words, part in _PARTS.items() if words in call.messages[0].text), "judge")


def fenced(text, name):
    return re.search(rf"<({name}-\w+)>\n(.*?)\n</\1>", text, re.DOTALL)[2]


def code_words(text, count=6):
    """Made-up words that stand for a text, and share nothing with it."""
    draw = random.Random(hashlib.sha256(text.encode()).digest())
    syllable = lambda: draw.choice("bdgkmnprstv") + draw.choice("aeiu")  # noqa: E731
    return " ".join("".join(syllable() for _ in range(4)) for _ in range(count))


def domain_of(text):
    return next((name for name, subjects in SUBJECTS.items() if any(s in text for s in subjects)), "Other")


def paraphrase(query):
    subject = next((s for subjects in SUBJECTS.values() for s in subjects if s in query), "the matter")
    return f"Assess {subject}: {code_words(query)}?"


def builder(call):
    part = part_of(call)
    if part in ("rubric", "harden"):
        return _research(call, part)
    if part == "answer":
        return researcher(call)
    if part == "judge":  # a report meets a criterion by holding its last word
        return verdict(call.last.split()[-1] in fenced(call.text, "report").split())
    return json.dumps(_REPLIES[part](call.last), ensure_ascii=False)


def _augment(material):
    phrases = {
        "persona": "As a policy analyst",
        "output_format": "a memo with a table",
        "sources": "official statistics",
        "time": "2019-2023",
        "entities": "Norland and Tarvia",
        "geography": "the northern provinces",
    }
    ask = "{persona}, I need {output_format} from {sources} for {time} on {entities} in {geography}.".format(**phrases)
    return {"prompt": f"{fenced(material, 'question')} {ask}", **phrases}


_REPLIES = {
    "sample": lambda text: {"displeased": bool(re.search("wrong|틀렸|不对", fenced(text, "next-message")))},
    "domains": lambda text: {"domains": [domain_of(line) for line in fenced(text, "queries").split("\n")]},
    "rewrite": lambda text: {"language": "en", "question": paraphrase(fenced(text, "query"))},
    "augment": _augment,
    "filter": lambda text: {
        "reason": "A stand-in says so.",
        **dict.fromkeys(("objective", "bounded", "hard"), True),
        "domain": domain_of(fenced(text, "task")),
    },
}


def criteria(sentence):
    """A report that holds the first four last words scores 90%, and with `delta` too, 100%."""
    return [
        {"text": f"States that {sentence.rstrip('.')} alpha", "weight": 10, "axis": "factual-accuracy", "notes": [1]},
        {"text": "Weighs cost against reach beta", "weight": 4, "axis": "breadth-and-depth-of-analysis"},
        {"text": "Has one table gamma", "weight": 2, "axis": "presentation-quality"},
        {"text": "Cites the survey itself kappa", "weight": 2, "axis": "citation-quality"},
        {"text": "Opens with its conclusion delta", "weight": 2, "axis": "presentation-quality"},
        {"text": "Calls the survey yearly omega", "weight": -10, "axis": "factual-accuracy"},
    ]


def _research(call, part):
    note = re.search(r"\[N1] (.*?) \(http", call.text)
    page = re.search(r"^(http\S+)\n(?:.*\n)*?(The Tarvia[^.]*\.)", call.text, re.MULTILINE)
    calls, reply = [], {}
    if note and part == "rubric":
        reply = {"criteria": criteria(note[1])}
    elif note:
        rounds = fenced(call.text, "rubric").count("harder")
        text = f"Gives finding {rounds + 1} harder{rounds + 1}"
        reply = {"prompt": "", "remove": [], "criteria": [criteria("")[0] | {"text": text}]}
    elif not call.turn:
        calls = [("search", {"query": "survey of the evidence"})]
    elif call.turn == 1:
        calls = [("open", {"url": re.search(r"^http\S+$", call.text, re.MULTILINE)[0]})]
    else:
        calls = [("add_notes", {"notes": [{"claim": page[2], "url": page[1], "quote": page[2]}]})]
    answer = json.dumps(reply) if reply else ""
    if call.schema:
        return json.dumps({"calls": [{"tool": name, "arguments": given} for name, given in calls], "answer": answer})
    return Say(answer, tools=calls)


def traffic(counts):
    """Rows of a log: for each domain, (how many have a thumbs-down, how many a thumbs-up)."""
    rows = []
    for domain, (down, up) in counts.items():
        for number in range(down + up):
            ask = _ASKS[number % 4].format(SUBJECTS[domain][number % 6])
            rows.append(
                {
                    "user_id": f"user-{code_words(f'{domain}{number}', 1)}",
                    "query": f"{ask} {code_words(f'{number}{domain}', 1)}",
                    "feedback": "down" if number < down else "up",
                    "topic": domain,
                }
            )
    return rows


def planted_details(count, seed=0):
    """Made-up details of each listed kind, in plain and in disguised forms: (as written, its digits or its name)."""
    draw = random.Random(seed)

    def digits(size):
        return "".join(draw.choice("0123456789") for _ in range(size))

    def card():
        body = "4" + digits(14)
        total = sum(sum(divmod(int(digit) * (2 - at % 2), 10)) for at, digit in enumerate(body))
        return body + str(-total % 10)

    def birthday():
        return f"{draw.randrange(60, 99)}{draw.randrange(1, 13):02}{draw.randrange(1, 29):02}"

    def grouped(number, pattern):
        left = iter(number)
        return re.sub("#", lambda _: next(left), pattern), number

    def spelt(pair, numerals):
        return re.sub(r"\d", lambda digit: numerals[int(digit[0])], pair[0]), pair[1]

    def address(pattern):
        name = code_words(digits(9), 1) + digits(2)
        return pattern.format(name), name

    english = [f"{word} " for word in ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")]
    wide = "０１２３４５６７８９"
    forms = (
        lambda: address("{}@example.org"),
        lambda: address("{} [at] example [dot] com"),
        lambda: address("{} at example dot org"),
        lambda: address("{}＠example．net"),
        lambda: address("{}골뱅이example닷컴"),
        lambda: grouped("415" + digits(7), "(###) ###-####"),
        lambda: grouped("4420" + digits(8), "+## ## #### ####"),
        lambda: grouped("010" + digits(8), "###-####-####"),
        lambda: grouped("010" + digits(8), "# # # # # # # # # # #"),
        lambda: spelt(grouped("010" + digits(8), "###－####－####"), wide),
        lambda: spelt(grouped("010" + digits(8), "### #### ####"), "공일이삼사오육칠팔구"),
        lambda: grouped("138" + digits(8), "###########"),
        lambda: spelt(grouped("139" + digits(8), "###########"), "零一二三四五六七八九"),
        lambda: spelt(grouped("212" + digits(7), "##########"), english),
        lambda: grouped(card(), "#### #### #### ####"),
        lambda: grouped(card(), "################"),
        lambda: grouped(f"{draw.randrange(100, 600)}{digits(6)}", "###-##-####"),
        lambda: grouped(birthday() + draw.choice("12") + digits(6), "######-#######"),
        lambda: grouped("11010519" + birthday() + digits(3), "#################X"),
        lambda: spelt(grouped("44030419" + birthday() + digits(4), "###### ######## ####"), wide),
    )
    return [forms[number % len(forms)]() for number in range(count)]


def echoing(call):
    """`builder`, with a rewriter that leaks: each rewrite ends in a third of its query, or now and then all of it."""
    if part_of(call) != "rewrite":
        return builder(call)
    query = fenced(call.last, "query")
    draw = random.Random(hashlib.sha256(call.last.encode()).digest())
    size = len(query) if draw.random() < 1 / 3 else len(query) // 3
    start = draw.randrange(len(query) - size + 1)
    return json.dumps({"language": "en", "question": f"{paraphrase(query)} {query[start : start + size]}"})


def run_transect(arguments, cache):
    """The command, as the target of a process that a test can kill."""
    from transect.cli import main

    os.environ["TRANSECT_CACHE_DIR"], sys.argv = cache, ["transect", *map(str, arguments)]
    main()


def written_bytes(*folders):
    """All that lies in these folders as one text, with JSON's escapes undone too."""
    data = b"\n".join(path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file())
    text = data.decode("utf-8", "replace")
    return text + re.sub(r"\\+u([0-9a-f]{4})", lambda escape: chr(int(escape[1], 16)), text)
