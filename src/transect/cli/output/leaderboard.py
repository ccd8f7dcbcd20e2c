"""The leaderboard in a terminal."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from transect.cli.output.clarifying import print_clarifying
from transect.cli.output.terminal import print_table, say
from transect.display import first_few, interval, percent
from transect.kinds import KINDS, metric_kind, metric_title
from transect.records import Estimate, TaskKind
from transect.rubrics.score import ABOVE_CALIBRATION, BELOW_CALIBRATION
from transect.score.leaderboard import Leaderboard, Ranking, Standing

# Each completes "N of its answers ...".
_FLAG_MEANINGS = {
    "reasoning-removed": "had reasoning blocks, which were left out",
    "addresses-judge": "hold text that addresses the judge: read them",
    "quote-not-found": "have a verdict whose quote is not in the report; the verdict stands",
    "citations-unjudged": "have citations that the judge failed to check; score again to retry",
    "empty-report": "are empty, and score 0",
    "reply-missing": "have no reply, and count as empty",
    "reply-not-last": "are from a transcript in which the user wrote again, with no reply: check that they are final",
    "trace-no-content": "have a trace that lacks what was read: no lost point is explained, and a leak may be missed",
    "wrong-entity": "are about the wrong entity, and score 0",
}
_SEPARATORS = {True: " > ", False: " ~ ", None: ""}  # by whether a system is significantly ahead of the next one


def print_leaderboard(board: Leaderboard) -> None:
    """Print the scores for each kind of task, then the warnings, then the signature."""
    for kind in KINDS:
        systems = [system for system in board.systems if kind in system.kinds]
        if systems:
            _print_kind(kind, systems, [ranking for ranking in board.rankings if ranking.kind == kind])
    warnings = _merge_lines({system.name: list(_warnings(system)) for system in board.systems})
    for line in (*board.notes, *warnings):
        say(line, "yellow")
    for line in _merge_lines({system.name: [system.signature] for system in board.systems}):
        say(f"Signature: {line}", "dim")


def _print_kind(kind: TaskKind, systems: Sequence[Standing], rankings: Sequence[Ranking]) -> None:
    by_name = {system.name: system for system in systems}
    ranks = {place.name: str(rank) for ranking in rankings for rank, place in enumerate(ranking.places, 1)}
    ordered = [by_name[name] for name in (*ranks, *(name for name in by_name if name not in ranks))]
    _print_scores(kind, ordered, ranks)
    for ranking in rankings:
        _print_ranking(ranking, by_name)
    _print_turns(kind, ordered)
    _print_extra_figures(kind, ordered)
    print_clarifying(kind, ordered)
    for field in ordered[0].by:
        _print_breakdown(field, KINDS[kind].ranking_metric, ordered)


def _print_scores(kind: TaskKind, systems: Sequence[Standing], ranks: Mapping[str, str]) -> None:
    metrics = KINDS[kind].shown_metrics
    rows = [
        [
            ranks.get(system.name, "-"),
            system.name,
            f"{system.kinds[kind].graded} of {system.kinds[kind].tasks}",
            *(interval(system.metrics.get(metric), digits=KINDS[kind].digits) for metric in metrics),
        ]
        for system in systems
    ]
    title = f"{kind.capitalize()} tasks (%, 95% interval)"
    print_table(["#", "System", "Tasks", *map(metric_title, metrics)], rows, title=title, label_columns=2)
    say()


def _print_ranking(ranking: Ranking, systems: Mapping[str, Standing]) -> None:
    if len(ranking.places) < 2:
        return
    # A system with more graded tasks than the others is ranked by another score than the table shows.
    show_scores = any(systems[place.name].kinds[ranking.kind].graded != ranking.tasks for place in ranking.places)
    order = ""
    for place in ranking.places:
        score = f" ({percent(place.estimate.value)})" if show_scores else ""
        order += f"{place.name}{score}{_SEPARATORS[place.apart]}"
    say(f"Ranked by {metric_title(ranking.metric)} on the tasks that all have ({ranking.tasks}): {order}")
    say("(> significantly better, ~ not shown to differ; paired test, corrected for all pairs)\n", "dim")


def _print_turns(kind: TaskKind, systems: Sequence[Standing]) -> None:
    turns = [(system.name, turn) for system in systems for turn in system.turns if turn.kind == kind]
    if not turns:
        return
    digits = KINDS[kind].digits
    rows = [
        [
            name,
            str(turn.turn),
            str(turn.tasks),
            interval(turn.estimate, digits=digits),
            interval(turn.change, signed=True, digits=digits),
            _share(turn.fixed, turn.failing_before, turn.fixed_share),
            _share(turn.broken, turn.passing_before, turn.broken_share),
        ]
        for name, turn in turns
    ]
    header = ["System", "Turn", "Tasks", metric_title(KINDS[kind].ranking_metric), "Change", "Fixed", "Broken"]
    print_table(header, rows, title="By turn (%, 95% interval)", label_columns=2)
    say()


def _share(hits: int, total: int, share: Estimate | None) -> str:
    return f"{hits:,} of {total:,}: {interval(share)}" if share else "-"


def _print_extra_figures(kind: TaskKind, systems: Sequence[Standing]) -> None:
    """The figures that only some runs have. Whichever is more, systems or figures, goes down the page."""
    figures = {system.name: _extra_figures(kind, system) for system in systems}
    titles = list(dict.fromkeys(title for by_title in figures.values() for title in by_title))
    if not titles:
        return
    if len(systems) <= len(titles):
        rows = [[title, *(by_title.get(title, "-") for by_title in figures.values())] for title in titles]
        print_table(["", *figures], rows, label_columns=1)
    else:
        rows = [[name, *(by_title.get(title, "-") for title in titles)] for name, by_title in figures.items()]
        print_table(["System", *titles], rows, label_columns=1)
    say()


def _extra_figures(kind: TaskKind, system: Standing) -> dict[str, str]:
    main = KINDS[kind].ranking_metric
    title = metric_title(main)
    estimates: dict[str, Estimate | None] = {}
    for metric, estimate in system.metrics.items():
        is_extra = metric.startswith(KINDS[kind].metric_prefixes) or metric.endswith(f":{main}")
        if is_extra and metric_kind(metric) == kind:
            estimates[metric_title(metric)] = estimate
    estimates[f"{title} by rules alone"] = system.rule_metrics.get(main)
    for judge, metrics in system.judges.items():
        estimates[f"{title} by {judge}"] = metrics.get(main)
    if system.without_leaks:
        estimates[f"{title} without leaked tasks"] = system.without_leaks.metrics.get(main)
    figures = {name: interval(estimate) for name, estimate in estimates.items() if estimate}
    bounds = system.bounds.get(main)
    if bounds and bounds.high - bounds.low > 1e-9:
        figures[f"{title} as {KINDS[kind].bounds_cause} allow"] = f"{percent(bounds.low)} to {percent(bounds.high)}"
    if main == "row_f1" and system.on_tolerance:
        figures[f"{title} points that rest on the tolerance"] = percent(system.on_tolerance)
    if kind == "short" and system.not_attempted:
        figures["Not attempted"] = interval(system.not_attempted)
    if kind == "short" and (stated := system.confidence):
        figures["Answers that state a confidence"] = f"{stated.answers:,}"
        figures["Their confidence, and accuracy"] = f"{percent(stated.confidence)}, {percent(stated.accuracy)}"
        figures["Calibration error, in ten bins"] = percent(stated.error)
        figures["Brier score"] = interval(stated.brier)
    return figures


def _print_breakdown(field: str, metric: str, systems: Sequence[Standing]) -> None:
    """The table for one `--by FIELD`."""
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


def _warnings(system: Standing) -> Iterator[str]:
    yield from system.notes
    if system.missing:
        yield (
            f"{system.missing} of {system.asked} tasks have no answer ({first_few(system.missing_tasks)})."
            " To score a subset, use --task, --limit or --answered."
        )
    for failure_kind in dict.fromkeys(failure.kind for failure in system.failures):
        failures = [failure for failure in system.failures if failure.kind == failure_kind]
        tasks = list(dict.fromkeys(failure.task_id for failure in failures))
        yield f"{len(tasks)} failed and not scored ({first_few(tasks)}): {failures[0].message}"
    for flag, answers in system.flags.items():
        if flag not in (BELOW_CALIBRATION, ABOVE_CALIBRATION):  # a few are normal, and there is a note if many are
            yield f"{answers} of its answers {_FLAG_MEANINGS.get(flag, f'are flagged {flag}')}."
    for stop in ("crash", "timeout"):
        if stop in system.stops:
            yield f"{system.stops[stop]} of its answers ended in a {stop}."
    if asked := system.stops.get("question"):
        yield f"{asked} of its answers asked the user with no questions left, which is no answer."
    if cut := system.stops.get("cut-off"):
        yield f"{cut} of its answers were cut off at a length limit."


def _merge_lines(lines_by_system: Mapping[str, Sequence[str]]) -> list[str]:
    """Each line once, after the names of the systems that have it. A line that all have gets no names."""
    systems_by_line: dict[str, list[str]] = defaultdict(list)
    for name, lines in lines_by_system.items():
        for line in lines:
            systems_by_line[line].append(name)
    return [
        line if len(names) == len(lines_by_system) else f"{', '.join(names)}: {line}"
        for line, names in systems_by_line.items()
    ]
