"""The overview, as plain HTML that needs no script: each board's conclusion and leaderboard, then the analyses."""

import re
from collections.abc import Mapping, Sequence

from transect.display import count
from transect.page.markup import Child, Html, foreign, h, join
from transect.report.analyses import link
from transect.report.boards import Board, Entry, Results
from transect.report.charts import axis, bar, number, reach
from transect.report.conclusion import caveats, conclude, gaps
from transect.report.labels import BESIDE, metric_name, p_value, percent

# Sections of figures by title, under the title of the board that they are about.
Sections = Mapping[str, Mapping[str, Sequence[Html]]]


def overview(results: Results, sections: Sections, omitted: Sequence[str], *, gold: bool) -> Html:
    entries = [entry for board in results.boards for entry in board.entries]
    systems = {entry.name for entry in entries}
    tasks = {task for board in results.boards for task in board.tasks}
    repeats = max((entry.standing.repeats for entry in entries), default=0)
    scope = [
        count(len(systems), "system"),
        count(len(tasks), "task"),
        f"up to {repeats} repeats" if repeats > 1 else "",
    ]
    several = len(results.boards) > 1
    contents: list[Html] = []
    parts: list[Html] = []
    for owner, owned in sections.items():
        links = []
        for title, figures in owned.items():
            anchor = f"part-{len(parts) + 1}"
            links.append(h("a", title, href=f"#{anchor}"))
            eyebrow = h("p.eyebrow", foreign(owner)) if several and owner else None
            parts.append(h("section.part", eyebrow, h("h2", title), h("div.figures", figures), id=anchor))
        if links:
            contents.append(h("div", h("b", foreign(owner)) if several and owner else None, links))
    return h(
        "div",
        h("h1.masthead", h("b", foreign(results.title)), " ", h("span", " · ".join(filter(None, scope)))),
        _notice("Not all systems can be compared", results.notes),
        _notice("Incomplete further down", [board.title for board in results.boards[1:] if gaps(board)]),
        (_summary(board, titled=several, gold=gold) for board in results.boards),
        h("p.note", " ".join(omitted)) if omitted else None,
        h("noscript", h("p.note", "To look into tasks and answers, open this file in a browser with scripts on.")),
        h("nav.contents.several" if several else "nav.contents", contents, aria_label="Analyses") if parts else None,
        parts,
        h(
            "footer.note",
            "Scores are percentages. Ranges and lines are 95% intervals over tasks; repeats are averaged within a task "
            "first. Systems are compared task by task, with a paired sign-flip test. Gaps are taken before rounding.",
        ),
        id="overview",
    )


def _notice(title: str, lines: Sequence[str]) -> Html | None:
    if not lines:
        return None
    shown, rest = (lines, ()) if len(lines) <= 5 else (lines[:4], lines[4:])
    more = h("details", h("summary", f"{len(rest)} more"), h("ul", (h("li", line) for line in rest))) if rest else None
    return h("div.notice", h("b", title), h("ul", (h("li", foreign(line)) for line in shown)), more)


def _summary(board: Board, *, titled: bool, gold: bool) -> Html:
    conclusion, missing = conclude(board), gaps(board)
    tags = [
        h(f"span.tag.{conclusion.tone}", conclusion.label) if conclusion.label else None,
        h("span.tag.warn", "! Incomplete") if missing else h("span.tag", "Every task graded"),
    ]
    return h(
        "section.summary",
        h("p.eyebrow", foreign(board.title)) if titled else None,
        h("h2.headline", foreign(conclusion.headline)),
        h("p.tags", tags),
        h("p.lede", re.sub(r"\bp ([<=]) ", "p\u00a0\\1\u00a0", conclusion.evidence)),
        _notice("Incomplete", missing),
        h(
            "div.card.flush",
            _leaderboard(board),
            (h("p.signature", foreign(label), " ", h("code", text)) for text, label in board.signatures.items()),
        ),
        _notice("Bear in mind", caveats(board, gold=gold)),
    )


def _leaderboard(board: Board) -> Html:
    top = reach(entry.score for entry in board.entries if entry.score)
    ranked, uneven = board.ranked, board.uneven
    metric = metric_name(board.metric)
    headers = [
        h("th.rank", h("span.unseen", "Rank"), scope="col") if ranked else None,
        h("th", "System", scope="col"),
        h("th", f"{metric}, common tasks" if uneven else metric, scope="col"),
        h("th.plot", axis(top), h("span.unseen", "As a bar"), scope="col"),
        h("th", "Lead over the next", scope="col") if ranked else None,
        h("th.extra", f"{metric}, own tasks", scope="col") if uneven else None,
        (h("th.extra", metric_name(name), scope="col") for name in BESIDE[board.kind]),
        h("th", "Graded", scope="col"),
    ]
    rows = []
    for i, entry in enumerate(board.entries):
        score, metrics = entry.score, entry.standing.metrics
        whole = len(entry.scores) == len(entry.asked)
        cells = [
            h("td.rank", str(board.rank(entry))) if ranked else None,
            h("th", h("a", foreign(entry.name), href=link("tasks", board, system=entry.name)), scope="row"),
            h("td.main", number(score)),
            h("td.plot", bar(score, top) if score else None),
            h("td.lead", _lead(board, entry, board.entries[i + 1 : i + 2])) if ranked else None,
            (
                h("td.extra", number(metrics.get(name)))
                for name in (*([board.metric] if uneven else []), *BESIDE[board.kind])
            ),
            h(
                "td.graded" if whole else "td.graded.short",
                "" if whole else "! ",
                f"{len(entry.scores):,} of {len(entry.asked):,}",
            ),
        ]
        rows.append(h("tr", cells))
    caption = h("caption.unseen", f"Leaderboard by {metric}, with 95% intervals")
    style = "table.leaderboard.long" if len(rows) > 8 else "table.leaderboard"
    return h("div.scroll", h(style, caption, h("thead", h("tr", headers)), h("tbody", rows)))


def _lead(board: Board, entry: Entry, below: Sequence[Entry]) -> Child:
    if not (below and entry.place and below[0].place and entry.place.p_value is not None):
        return None
    gap = percent(entry.place.estimate.value - below[0].place.estimate.value, signed=True)
    words = "✓ established" if entry.place.apart else "not established"
    target = link("compare", board, a=below[0].name, b=entry.name)
    return join(
        h("a.up" if entry.place.apart else "a.quiet", h("b", gap), " ", words, href=target),
        " ",
        h("small", p_value(entry.place.p_value)),
    )
