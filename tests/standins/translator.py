"""A hard task asked in Korean over English pages, and a stand-in that translates, paraphrases and rounds what it reads.

Like `researcher`, it knows no facts and keeps no state. It opens all the members' pages in one turn and answers on the
next, which is the way of working that costs `react` least.
"""

import re

from tests.standins.model_server import Say
from tests.standins.researcher import _HIT, _PAGE, _facts, elections
from transect.records import Benchmark, Column, Table, Task
from transect.tables.render import to_markdown

COLUMNS = {
    "Region": "지역",
    "Year": "연도",
    "Winner": "당선자",
    "Votes": "득표수",
    "Sworn in": "취임일",
    "Party": "소속 정당",
}
KEY = ["Region", "Year"]
_PARTIES = {"Farmers' and Fishers' League": "농어민당", "Liberal Union": "자유연합", "None": "없음"}
_INITIALS = dict(zip("gndrlmbvsktp", (0, 2, 3, 5, 5, 6, 7, 7, 9, 15, 16, 17), strict=True))
_VOWELS = dict(zip("aeoui", (0, 5, 8, 13, 20), strict=True))


def in_korean(column, text):
    if column == "Votes":
        return f"약 {round(int(text.replace(',', '')), -4) // 10_000}만 표"
    if column == "Sworn in":
        return "{}년 {}월 {}일".format(*map(int, text.split("-")))
    if column == "Party":
        return _PARTIES[text]
    return re.sub("([a-z])([aeiou])", lambda s: chr(0xAC00 + 588 * _INITIALS[s[1]] + 28 * _VOWELS[s[2]]), text.lower())


def korean_elections(regions=12, filler=0):
    """`elections` with a sixth column, and with its question and gold in Korean."""
    benchmark, pages = elections(regions, filler)
    rows = []
    for number, row in enumerate(benchmark.tasks[0].gold.rows):
        party, path = list(_PARTIES)[number % 3], f"/{row[0]}-{row[1]}"
        pages[path] = pages[path].replace("</table>", f"<tr><th>Party</th><td>{party}</td></tr></table>")
        cells = zip(COLUMNS, (*row, party), strict=True)
        rows.append(tuple(text if name == "Votes" else in_korean(name, text) for name, text in cells))
    gold = Table(columns=tuple(Column(name=name) for name in COLUMNS.values()), key=("지역", "연도"), rows=tuple(rows))
    prompt = (
        "타르비아의 2018년과 2022년 주지사 선거에 대해 지역별 당선자, 득표수, 취임일, 소속 정당을 표로 정리해 주세요."
    )
    return Benchmark(name="tarvia", tasks=(Task(id="elections", prompt=prompt, gold=gold, language="ko"),)), pages


def translator(call):
    if not call.turn:
        return Say(tools=[("search", {"query": "Governor elections of Tarvia"})])
    results = [turn.text for turn in call.messages if turn.role == "tool"]
    pages = {found[1]: text for text in results if (found := _PAGE.match(text)) and not _HIT.match(text)}
    members, facts, links = _facts(pages, list(COLUMNS), KEY)
    is_ledger = "fill_rows" in call.messages[0].text
    if not pages:
        return "done" if call.turn > 1 else Say(tools=[("open", {"url": _HIT.findall(results[0])[0]})])
    if not facts:
        return Say(tools=_new_members(members) * is_ledger + [("open", {"url": url}) for url in links])
    rows = {}
    for member, column, text, url, _ in facts:
        rows.setdefault((member, url), {})[column] = text
    if not is_ledger:
        table = [_key(member) + [in_korean(*cell) for cell in cells.items()] for (member, _), cells in rows.items()]
        return to_markdown(list(COLUMNS.values()), table)
    entries = [_entry(member, url, cells) for (member, url), cells in rows.items()]
    return Say(tools=[("fill_rows", {"rows": entries[at : at + 12], "done": True}) for at in range(0, len(rows), 12)])


def _key(member):
    return [in_korean(*part) for part in zip(KEY, member, strict=True)]


def _new_members(members):
    """Each region's English name is given once, and so is the list's address."""
    rows = [{"key": _key(member)} | ({"names": [member[0]]} if member[1] == "2018" else {}) for member in members]
    rows[0]["url"] = next(iter(members.values()))[0]
    return [("fill_rows", {"rows": rows})]


def _entry(member, url, cells):
    entry = {"key": _key(member), "url": url, "cells": [], "translated": []}
    for column, text in cells.items():
        cell = [COLUMNS[column], in_korean(column, text)]
        if column in ("Winner", "Party") and text != "None":
            entry["translated"].append([*cell, text])
        else:
            entry["cells"].append(cell)
    return entry
