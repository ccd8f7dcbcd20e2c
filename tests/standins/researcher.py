"""A stand-in for a research model, and a made-up site for it to read. It proves mechanics, never quality.

`researcher` is a function for `ModelServer`. It keeps no state and knows no facts: all that it enters or answers, it
reads from the conversation. It looks for a table that holds the task's key columns, follows that table's links, and
takes the other columns from tables and infoboxes there. It plays react and ledger, with native or JSON actions.
"""

import json
import random
import re

from tests.standins.model_server import Say
from transect.records import Benchmark, Column, Table, Task

_LINK = re.compile(r"\[([^]]*)]\(([^)]*)\)")
_PAGE = re.compile(r"\A(?:Result \d+ \(open\):\n)?[^\n]*\n(http\S+)\n")
_HIT = re.compile(r"^\d+\. .*\n(http\S+)$", re.MULTILINE)


def researcher(call, *, pages_a_turn=12):
    task = next(turn.text for turn in call.messages if turn.role == "user")
    key = re.search(r"^One row for each: (.*)$", task, re.MULTILINE)
    if not (call.tools or call.schema):
        return "I do not know."
    results = [
        text
        for turn in call.messages
        if turn.role in ("user", "tool")
        for text in re.split(r"\n\n(?=Result \d+ \(|The table has |Your notes:)", turn.text)
    ]
    pages = {found[1]: text for text in results if (found := _PAGE.match(text)) and not _HIT.match(text)}
    pages = {url: text for url, text in pages.items() if "(search):" not in text.partition("\n")[0]}
    hits = [url for text in results for url in _HIT.findall(text)]
    ledger = "kept outside this conversation" in call.messages[0].text
    if not call.turn:
        calls, text = [("search", {"query": task.partition("\n")[0][:100]})], ""
    elif hits and not pages:
        calls, text = [("open", {"url": hits[0]})], ""
    elif not key:
        calls, text = _report(pages, call.text, ledger)
    else:
        columns = re.search(r"^Columns: (.*)$", task, re.MULTILINE)[1].split(" | ")
        play = _ledger if ledger else _react
        calls, text = play(call, pages, columns, key[1].split(" and "), pages_a_turn)
    if call.schema:
        calls = [{"tool": name, "arguments": arguments} for name, arguments in calls]
        return json.dumps({"calls": calls, "answer": text}, ensure_ascii=False)
    return Say(text, tools=calls)


def _rows(text):
    """Each table row as (its line, its cells by header). An infobox gives one such pair for each field."""
    header = None
    for line in text.splitlines():
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        if not line.startswith("|"):
            header = None
        elif header is None:
            header = cells
        elif header == ["Field", "Value"]:
            yield line, {cells[0]: cells[1]}
        elif not line.startswith("| ---"):
            yield line, dict(zip(header, cells, strict=False))


def _facts(pages, columns, key):
    """The members, and (member, column, value, url, quote) for each value that the pages hold."""
    members, facts, links = {}, [], {}
    for url, text in pages.items():
        rows = [(line, {name: _LINK.sub(r"\1", cell) for name, cell in row.items()}) for line, row in _rows(text)]
        infobox = {name: value for _, row in rows if len(row) == 1 for name, value in row.items()}
        for line, row in rows:
            known = infobox | row if len(row) == 1 else row
            if all(name in known for name in key):
                member = tuple(known[name] for name in key)
                facts += [(member, name, row[name], url, line) for name in columns if name in row and name not in key]
                if len(row) > 1:
                    members[member] = url, line
                    links |= {target: None for _, target in _LINK.findall(line)}
    return members, facts, list(links)


def _react(call, pages, columns, key, pages_a_turn):
    members, facts, links = _facts(pages, columns, key)
    unread = [url for url in links if url not in pages]
    if unread and "no tool calls left" not in call.last:
        return [("open", {"url": url}) for url in unread[:pages_a_turn]], ""
    values = {(member, name): value for member, name, value, *_ in facts}
    values |= {(member, name): part for member in members for name, part in zip(key, member, strict=True)}
    rows = [columns, ["---"] * len(columns), *([values.get((m, name), "") for name in columns] for m in members)]
    return [], "\n".join("| " + " | ".join(row) + " |" for row in rows)


def _ledger(call, pages, columns, key, pages_a_turn):
    members, facts, links = _facts(pages, columns, key)
    table = {tuple(row[name] for name in key): row for _, row in _rows(call.last.rpartition("The table has")[2])}
    table |= {tuple(member.split(" / ")): dict.fromkeys(columns, "") for member in _listed(call, "Finished")}
    entries = {(member, url): [] for member, (url, _) in members.items() if member not in table}
    for member, name, value, url, _ in facts:
        if table.get(member, {}).get(name, "?") == "?":
            entries.setdefault((member, url), []).append([name, value])
    rows = [{"key": member, "url": url, "cells": cells} for (member, url), cells in entries.items()]
    calls = [("fill_rows", {"rows": rows})] * bool(rows)
    if "the web is closed" not in call.last:
        opened = _listed(call, "The last pages you opened")
        links += _listed(call, "Unopened links from members' names")
        calls += [("open", {"url": url}) for url in dict.fromkeys(links) if url not in opened][:pages_a_turn]
    return calls, "" if calls else "done"


def _listed(call, label):
    found = re.search(rf"^{label}: (.*)$", call.last, re.MULTILINE)
    return found[1].split("; ") if found else []


def _report(pages, conversation, ledger):
    """The first page's first sentence, cited."""
    url, text = next(iter(pages.items()))
    sentence = re.search(r"^[A-Z][^|\n]{30,}?\.", text, re.MULTILINE)[0]
    if not ledger:
        return [], f"{sentence} [source]({url})"
    if "[N1]" not in conversation:
        return [("add_notes", {"notes": [{"claim": sentence, "url": url, "quote": sentence}]})], ""
    return [], f"{sentence} [N1]"


def elections(regions=17, filler=0):
    """A grid task and its site's pages: one lists the members, and each member's values are on a page of its own.

    `filler` is the number of characters of prose on each page. Everything is made up, from a fixed seed.
    """
    draw = random.Random(4)

    def word():
        return "".join(draw.choice("bdgklmnprstv") + draw.choice("aeiou") for _ in range(4)).title()

    def page(title, body):
        prose = "".join(f"<p>{' '.join(word().lower() for _ in range(11))}.</p>" for _ in range(filler // 100))
        return f"<html><head><title>{title}</title></head><body>{body}{prose}</body></html>"

    names, rows, pages, listed = ("Region", "Year", "Winner", "Votes", "Sworn in"), [], {}, ""
    for region in [word() for _ in range(regions)]:
        for year in ("2018", "2022"):
            row = (
                region,
                year,
                f"{word()} {word()}",
                f"{draw.randrange(10**5, 10**7):,}",
                f"{year}-07-{len(rows) % 28 + 1:02}",
            )
            rows.append(row)
            fields = "".join(
                f"<tr><th>{name}</th><td>{value}</td></tr>" for name, value in zip(names, row, strict=True)
            )
            pages[f"/{region}-{year}"] = page(f"{region} {year}", f'<table class="infobox">{fields}</table>')
            listed += f'<tr><td>{region}</td><td><a href="/{region}-{year}">{year}</a></td></tr>'
    intro = "<p>Each region of Tarvia elects its governor for four years.</p>"
    pages["/list"] = page(
        "Governor elections of Tarvia", f"{intro}<table><tr><th>Region</th><th>Year</th></tr>{listed}</table>"
    )
    gold = Table(columns=tuple(Column(name=name) for name in names), key=names[:2], rows=tuple(rows))
    prompt = "Governor elections of Tarvia: give each region's winner, votes and day of swearing in, for 2018 and 2022."
    return Benchmark(name="tarvia", tasks=(Task(id="elections", prompt=prompt, gold=gold),)), pages
