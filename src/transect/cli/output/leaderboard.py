"""The leaderboard in a terminal."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from transect.cli.output.terminal import print_table, say
from transect.display import interval, percent
from transect.kinds import RANKING_METRIC, metric_kind, metric_title
from transect.records import Estimate, TaskKind
from transect.rubrics.score import ABOVE_LINK, BELOW_LINK
from transect.score.leaderboard import Leaderboard, Ranking, Standing

_SHOWN = {"wide": ("row_f1", "item_f1", "column_f1", "cell_f1", "success", "parsed"), "deep": ("score", "pass_rate")}
_FLAGS = {
    "reasoning-removed": "had reasoning blocks, which were left out",
    "addresses-judge": "hold text that addresses the judge: read them",
    "quote-not-found": "have a verdict whose quote is not in the report; the verdict stands",
    "citations-unjudged": "have citations that the judge failed to check; score again to retry",
    "empty-report": "are empty, and score 0",
    "wrong-entity": "are about the wrong entity, and score 0",
}
_EXAMPLES = 3


def print_leaderboard(board: Leaderboard) -> None:
    for kind in RANKING_METRIC:
        systems = [system for system in board.systems if kind in system.kinds]
        if systems:
            _print_kind(kind, systems, [ranking for ranking in board.rankings if ranking.kind == kind])
    for line in _remarks(board):
        say(line, "yellow")
    signatures = _grouped({system.name: [system.signature] for system in board.systems})
    for line in signatures:
        say(f"Signature: {line}", "dim")


def _print_kind(kind: TaskKind, systems: Sequence[Standing], rankings: Sequence[Ranking]) -> None:
    main, *others = _SHOWN[kind]
    by_name = {system.name: system for system in systems}
    ranked = [(str(rank), place.name) for r in rankings for rank, place in enumerate(r.places, 1)]
    order = [*ranked, *(("-", name) for name in by_name if name not in {name for _, name in ranked})]
    systems = [by_name[name] for _, name in order]
    columns = {
        "#": [rank for rank, _ in order],
        "System": [system.name for system in systems],
        "Tasks": [f"{system.kinds[kind].graded} of {system.kinds[kind].tasks}" for system in systems],
    }
    digits = 2 if kind == "deep" else 1  # as each benchmark publishes them
    for name in (main, *others):
        columns[metric_title(name)] = [interval(system.metrics.get(name), digits=digits) for system in systems]
    title = f"{kind.capitalize()} tasks (%, 95% interval)"
    print_table(list(columns), zip(*columns.values(), strict=True), title=title, repeat=2)
    say()
    for ranking in rankings:
        _print_order(ranking, kind, by_name)
    _print_details(kind, systems)
    for field in systems[0].by:
        _print_groups(field, main, systems)


def _print_order(ranking: Ranking, kind: TaskKind, systems: Mapping[str, Standing]) -> None:
    if len(ranking.places) < 2:
        return
    uneven = any(systems[place.name].kinds[kind].graded != ranking.tasks for place in ranking.places)
    chain = "".join(
        place.name
        + (f" ({percent(place.estimate.value)})" if uneven else "")
        + {True: " > ", False: " ~ ", None: ""}[place.apart]
        for place in ranking.places
    )
    say(f"Ranked by {metric_title(ranking.metric)} on the tasks that all have ({ranking.tasks}): {chain}")
    say("(> really apart, ~ not shown to differ; paired test, corrected for all pairs)\n", "dim")


def _print_details(kind: TaskKind, systems: Sequence[Standing]) -> None:
    """The figures that only some runs have: one row each, so that many of them still fit a terminal."""
    main = RANKING_METRIC[kind]
    title = metric_title(main)
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    for system in systems:
        found: dict[str, Estimate | None] = {
            metric_title(name): value
            for name, value in system.metrics.items()
            if metric_kind(name) == kind and (name.startswith(("axis:", "pass@")) or name.endswith(f":{main}"))
        }
        found[f"{title} by rules alone"] = system.rule_metrics.get(main)
        found |= {f"{title} by {judge}": metrics.get(main) for judge, metrics in system.judges.items()}
        if system.without_leaks:
            found[f"{title} without leaked tasks"] = system.without_leaks.metrics.get(main)
        for name, value in found.items():
            if value:
                rows[name][system.name] = interval(value)
        span = system.bounds.get(main)
        if span and span.high - span.low > 1e-9:
            cause = "missing verdicts" if kind == "deep" else "unsure cells"
            rows[f"{title} as {cause} allow"][system.name] = f"{percent(span.low)} to {percent(span.high)}"
    if rows and len(systems) <= len(rows):
        names = [system.name for system in systems]
        lines = [[label, *(row.get(name, "-") for name in names)] for label, row in rows.items()]
        print_table(["", *names], lines, repeat=1)
    elif rows:
        lines = [[system.name, *(row.get(system.name, "-") for row in rows.values())] for system in systems]
        print_table(["System", *rows], lines, repeat=1)
    if rows:
        say()


def _print_groups(field: str, metric: str, systems: Sequence[Standing]) -> None:
    values = dict.fromkeys(
        value for system in systems for value, group in system.by[field].items() if metric in group.metrics
    )
    rows = [
        [value, system.name, f"{group.graded} of {group.tasks}", interval(group.metrics.get(metric))]
        for value in values
        for system in systems
        if (group := system.by[field].get(value))
    ]
    if rows:
        print_table([field, "System", "Tasks", metric_title(metric)], rows)
        say()


def _remarks(board: Leaderboard) -> list[str]:
    remarks: dict[str, list[str]] = {}
    for system in board.systems:
        lines = remarks[system.name] = list(system.notes)
        if system.missing:
            lines.append(
                f"{system.missing} of {system.asked} tasks have no answer ({_some(system.missing_tasks)})."
                " To score a subset, use --task, --limit or --answered."
            )
        for kind in dict.fromkeys(failure.kind for failure in system.failures):
            failures = [failure for failure in system.failures if failure.kind == kind]
            tasks = list(dict.fromkeys(failure.task_id for failure in failures))
            lines.append(f"{len(tasks)} failed and not scored ({_some(tasks)}): {failures[0].message}")
        lines += [
            f"{n} of its answers {_FLAGS.get(flag, f'are flagged {flag}')}."
            for flag, n in system.flags.items()
            if flag not in (BELOW_LINK, ABOVE_LINK)  # a few are usual, and the notes speak of many
        ]
        lines += [
            f"{system.stops[s]} of its answers ended in a {s}." for s in ("crash", "timeout") if s in system.stops
        ]
    return [*board.notes, *_grouped(remarks)]


def _grouped(lines: Mapping[str, Sequence[str]]) -> list[str]:
    """Each line once, led by its systems' names unless it holds for all of several."""
    owners: dict[str, list[str]] = defaultdict(list)
    for name, some in lines.items():
        for line in some:
            owners[line].append(name)
    return [line if len(names) == len(lines) else f"{', '.join(names)}: {line}" for line, names in owners.items()]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_EXAMPLES]) + (", ..." if len(names) > _EXAMPLES else "")
