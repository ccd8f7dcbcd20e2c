"""The overview, as plain HTML that needs no script: each board's conclusion and leaderboard, then the analyses."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from transect.display import count, p_value
from transect.kinds import KINDS, metric_title
from transect.page.markup import Child, Html, h, join, user_text
from transect.report.boards import Board, BoardEntry, ReportResults
from transect.report.charts import axis, axis_end, bar, number
from transect.report.conclusion import caveats, conclude, explain_score, lead_badge, missing_work
from transect.report.formatting import percent

# Figures, by the title of their board ("" if they are about none) and then by the title of their section.
Sections = Mapping[str, Mapping[str, Sequence[Html]]]

_MAX_NOTICE_LINES = 5
_DO_NOT_PUBLISH = (
    "It holds the benchmark's plain text, as does its results folder, and the authors ask that this be neither "
    "posted nor trained on. The Markdown summary and a report written with --no-gold leave it out."
)
_METHOD = (
    "Scores are percentages. Ranges and lines are 95% intervals over tasks; repeats are averaged within a task "
    "first. Systems are compared task by task, with a paired sign-flip test. Gaps are taken before rounding."
)


def overview(results: ReportResults, sections: Sections, omitted: Sequence[str], *, gold: bool) -> Html:
    """The report's first view. `omitted` says what the file leaves out."""
    several_boards = len(results.boards) > 1
    return h(
        "div",
        _heading(results),
        _notice("Do not publish this report", [_DO_NOT_PUBLISH] if gold and results.do_not_publish else []),
        _notice("Not all systems can be compared", results.notes),
        _notice("Incomplete further down", [board.title for board in results.boards[1:] if missing_work(board)]),
        (_board_summary(board, titled=several_boards, gold=gold) for board in results.boards),
        h("p.note", " ".join(omitted)) if omitted else None,
        h("noscript", h("p.note", "To look into tasks and answers, open this file in a browser with scripts on.")),
        _sections_with_contents(sections, titled=several_boards),
        h("footer.note", _METHOD, *(f" Downloaded from {origin}." for origin in results.origins)),
        id="overview",
    )


def _heading(results: ReportResults) -> Html:
    entries = [entry for board in results.boards for entry in board.entries]
    systems = {entry.name for entry in entries}
    tasks = {task for board in results.boards for task in board.tasks}
    counts = [count(len(systems), "system"), count(len(tasks), "task")]
    if (graded := len({task for entry in entries for task in entry.scores})) < len(tasks):
        counts[-1] += f", {graded:,} graded"
    if (repeats := max((entry.standing.repeats for entry in entries), default=0)) > 1:
        counts.append(f"up to {repeats} repeats")
    return h("h1.report-title", h("b", user_text(results.title)), " ", h("span", " · ".join(counts)))


def _sections_with_contents(sections: Sections, *, titled: bool) -> Html | None:
    contents: list[Html] = []
    bodies: list[Html] = []
    for board_title, board_sections in sections.items():
        caption = user_text(board_title) if titled and board_title else None
        links = []
        for title, figures in board_sections.items():
            anchor = f"part-{len(bodies) + 1}"
            links.append(h("a", title, href=f"#{anchor}"))
            eyebrow = h("p.eyebrow", caption) if caption else None
            bodies.append(h("section.part", eyebrow, h("h2", title), h("div.figures", figures), id=anchor))
        if links:
            contents.append(h("div", h("b", caption) if caption else None, links))
    if not bodies:
        return None
    return join(h("nav.contents.several" if titled else "nav.contents", contents, aria_label="Analyses"), bodies)


def _notice(title: str, lines: Sequence[str]) -> Html | None:
    if not lines:
        return None
    more = None
    if len(lines) > _MAX_NOTICE_LINES:
        lines, rest = lines[: _MAX_NOTICE_LINES - 1], lines[_MAX_NOTICE_LINES - 1 :]
        more = h("details", h("summary", f"{len(rest)} more"), h("ul", (h("li", line) for line in rest)))
    return h("div.notice", h("b", title), h("ul", (h("li", user_text(line)) for line in lines)), more)


def _board_summary(board: Board, *, titled: bool, gold: bool) -> Html:
    conclusion, missing = conclude(board), missing_work(board)
    tags = [
        h(f"span.tag.{conclusion.badge.tone}", conclusion.badge.text) if conclusion.badge else None,
        h("span.tag.warn", "! Incomplete") if missing else h("span.tag", "Every task graded"),
    ]
    signatures = (h("p.signature", user_text(name), " ", h("code", text)) for text, name in board.signatures.items())
    evidence = re.sub(r"\bp ([<=]) ", "p\u00a0\\1\u00a0", conclusion.evidence)  # no line break within "p = 0.01"
    return h(
        "section.summary",
        h("p.eyebrow", user_text(board.title)) if titled else None,
        h("h2.headline", user_text(conclusion.headline)),
        h("p.tags", tags),
        h("p.evidence", evidence),
        h("p.definition", explain_score(board)),
        _notice("Incomplete", missing),
        h("div.card.flush", _leaderboard(board), signatures),
        _notice("Bear in mind", caveats(board, gold=gold)),
    )


def _leaderboard(board: Board) -> Html:
    end = axis_end(entry.score for entry in board.entries if entry.score)
    title = metric_title(board.metric)
    extra_columns = {metric: metric_title(metric) for metric in KINDS[board.kind].secondary_metrics}
    if board.uneven:
        extra_columns = {board.metric: f"{title}, own tasks"} | extra_columns
    headers = [
        h("th.rank", h("span.visually-hidden", "Rank"), scope="col") if board.ranked else None,
        h("th", "System", scope="col"),
        h("th", f"{title}, common tasks" if board.uneven else title, scope="col"),
        h("th.plot", axis(end), h("span.visually-hidden", "As a bar"), scope="col"),
        h("th", "Lead over the next", scope="col") if board.ranked else None,
        (h("th.extra", header, scope="col") for header in extra_columns.values()),
        h("th", "Graded", scope="col"),
    ]
    rows = [
        _leaderboard_row(board, entry, next_entry, list(extra_columns), end)
        for entry, next_entry in zip_longest(board.entries, board.entries[1:])
    ]
    caption = h("caption.visually-hidden", f"Leaderboard by {title}, with 95% intervals")
    tag = "table.leaderboard.long" if len(rows) > 8 else "table.leaderboard"
    return h("div.scroll", h(tag, caption, h("thead", h("tr", headers)), h("tbody", rows)))


def _leaderboard_row(
    board: Board, entry: BoardEntry, next_entry: BoardEntry | None, extra_metrics: Sequence[str], end: float
) -> Html:
    graded = f"{len(entry.scores):,} of {len(entry.asked):,}"
    return h(
        "tr",
        h("td.rank", str(board.rank(entry))) if board.ranked else None,
        h("th", h("a", user_text(entry.name), href=board.link("tasks", system=entry.name)), scope="row"),
        h("td.main", number(entry.score), _unsettled(board, entry)),
        h("td.plot", bar(entry.score, end) if entry.score else None),
        h("td.lead", _lead(board, entry, next_entry)) if board.ranked else None,
        (h("td.extra", number(entry.standing.metrics.get(metric))) for metric in extra_metrics),
        h("td.graded", graded) if len(entry.scores) == len(entry.asked) else h("td.graded.incomplete", f"! {graded}"),
    )


def _unsettled(board: Board, entry: BoardEntry) -> Html | None:
    ends = board.unsettled_range(entry)
    if not ends:
        return None
    explanation = f"If all the {KINDS[board.kind].bounds_cause} went against the system, or for it"
    return h("small.unsettled", f"unsure: {percent(ends[0])} to {percent(ends[1])}", title=explanation)


def _lead(board: Board, entry: BoardEntry, next_entry: BoardEntry | None) -> Child:
    place = entry.place
    if not (place and place.p_value is not None and next_entry and next_entry.place):
        return None
    gap = percent(place.estimate.value - next_entry.place.estimate.value, signed=True)
    badge = lead_badge(board, entry, next_entry)
    tag, words = ("a.up", f"✓ {badge.words}") if badge.tone == "good" else ("a.muted", badge.words)
    link = h(tag, h("b", gap), " ", words, href=board.link("compare", a=next_entry.name, b=entry.name))
    return join(link, " ", h("small", p_value(place.p_value, labelled=True)))
