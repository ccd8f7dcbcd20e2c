"""The charts that say why a board's scores are what they are. One with no data is left out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar
from urllib.parse import urlencode

from transect.display import count
from transect.page.markup import Child, Html, foreign, h, join
from transect.records import Estimate, Rubric
from transect.report.boards import Board, Entry
from transect.report.charts import Point, figure, frontier, grid, number, scatter, shares, table
from transect.report.grade_summary import Survey
from transect.report.labels import facet_name, metric_name, percent
from transect.stats.paired import paired_difference

T = TypeVar("T")
Figures = list[Html | None]

_MOST_SLICES = 30
_MOST_FAULTS = 10
_FALL = {
    "item_f1": "members found",
    "column_f1": "their cells right",
    "row_f1": "whole rows right",
    "success": "whole tables right",
}
_STAGES = {
    "no table": ("No table", "grey"),
    "entity": ("Wrong subject", "violet"),
    "membership": ("Members", "red"),
    "cell": ("A cell", "amber"),
    "none": ("No failure", "teal"),
}
_CELLS = {"right": ("Right", "teal"), "blank": ("Blank", "grey"), "wrong": ("Wrong", "red")}
_ORIGINS = {
    "never retrieved": ("Never retrieved", "grey"),
    "retrieved but misread": ("Retrieved, misread", "red"),
    "retrieved but left out": ("Retrieved, left out", "amber"),
}
_SUPPORT = {
    "right, on a page": ("Right, on a page", "teal"),
    "right, on no page": ("Right, on none", "grey"),
    "wrong, on a page": ("Wrong, on a page", "amber"),
    "wrong, on no page": ("Wrong, on none", "red"),
}
_CITATIONS = {"seen": ("Seen", "teal"), "never opened": ("Never opened", "red"), "unreachable": ("Unreachable", "grey")}
_CLAIMS = {"supported": ("Supported", "teal"), "unsupported": ("Not supported", "red")}
_SPENDING = {
    "cost": ("cost", "US dollars an answer", ",.4f"),
    "tool_calls": ("tool calls", "Tool calls an answer", ",.1f"),
    "seconds": ("time", "Seconds an answer", ",.1f"),
}


def link(view: str, board: Board, **state: str) -> str:
    """The address of a view that the page's script draws."""
    return f"#/{view}?{urlencode({'board': board.id, **state})}"


class Analyses:
    def __init__(self, board: Board, surveys: Mapping[str, Survey], *, gold: bool) -> None:
        self._board, self._surveys, self._gold = board, surveys, gold
        self._metric = metric_name(board.metric)

    def sections(self) -> dict[str, list[Html]]:
        found = {
            "Where points are lost": self._table_losses() if self._board.kind == "wide" else self._report_losses(),
            "Which tasks are hard": [self._slices(facet) for facet in self._board.facets],
            "What the traces show": self._traces(),
            "What it took": [*map(self._spending, _SPENDING), self._budget()],
            "How much rests on the grading": [self._unsure(), self._lift(), self._judges(), self._flags()],
        }
        return {title: kept for title, figures in found.items() if (kept := [one for one in figures if one])}

    def _each(self, read: Callable[[Entry], T]) -> dict[str, T]:
        return {entry.name: read(entry) for entry in self._board.entries}

    def _surveyed(self, read: Callable[[Survey], T]) -> dict[str, T]:
        return {name: read(survey) for name, survey in self._surveys.items()}

    def _metrics(self, title: str, names: Iterable[str], note: str) -> Html | None:
        labels = {name: foreign(metric_name(name)) for name in names}
        return grid(title, labels, self._each(lambda entry: entry.standing.metrics), note)

    def _named(self, *prefixes: str) -> list[str]:
        names = (name for entry in self._board.entries for name in entry.standing.metrics)
        return [name for name in dict.fromkeys(names) if name.startswith(prefixes)]

    def _repeats(self, *metrics: str) -> Html | None:
        best = [name for name in self._named("max@") if name.partition(":")[2] in metrics]
        names = [self._board.metric, *best, *(self._named("pass@") if self._board.kind == "wide" else ())]
        note = "The mean over repeats, beside each task's best repeat."
        return self._metrics("Best of several tries", names, note) if best else None

    def _table_losses(self) -> Figures:
        fall = {name: join(metric_name(name), h("small", words)) for name, words in _FALL.items()}
        kinds = self._surveyed(lambda survey: survey.cell_kinds.estimates())
        sides = [f"{level}_{side}" for level in ("item", "row") for side in ("precision", "recall")]
        return [
            grid(
                "From members to whole tables",
                fall,
                self._each(lambda entry: entry.standing.metrics),
                "Column-F1 looks only at the members that were found, and is 0 for an answer that found none.",
            ),
            self._metrics(
                "Precision and recall", sides, "Low recall is rows left out; low precision is rows that are not right."
            ),
            shares(
                "The first stage that failed",
                _STAGES,
                self._surveyed(lambda survey: survey.stages),
                "Percent and number of answers. “Members” means that a row was missing or extra.",
            ),
            shares(
                "Blank against wrong",
                _CELLS,
                self._surveyed(lambda survey: survey.cells),
                "Percent and number of attribute cells, in the rows that matched a member.",
            ),
            grid(
                "Cells right, by kind",
                {
                    kind: "URL" if kind == "url" else kind.capitalize()
                    for kind in sorted(set[str]().union(*kinds.values()))
                },
                kinds,
                "Attribute cells of matched rows, as a mean over tasks. A kind that one task has gets no interval.",
            ),
            self._repeats("row_f1"),
        ]

    def _report_losses(self) -> Figures:
        faults = self._surveyed(lambda survey: survey.faults.estimates())
        return [
            self._metrics("Score by axis", self._named("axis:"), "The share of each axis's weight that was earned."),
            grid(
                "Faults made",
                {name: foreign(metric_name(name)) for name in sorted(set[str]().union(*faults.values()))},
                faults,
                "The share of a task's fault criteria that a report triggered. Lower is better.",
            ),
            self._worst_faults(),
            self._repeats("score", "pass_rate"),
        ]

    def _worst_faults(self) -> Html | None:
        benchmark = self._board.benchmark
        if not (self._gold and benchmark):
            return None
        made: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
        for entry in self._board.entries:
            for (task, name), times in self._surveys[entry.name].faults_made.items():
                made[task, name][entry.name] = times / entry.tally.tasks[task].repeats
        ranked: list[tuple[float, list[Child]]] = []
        for (task, name), systems in made.items():
            rubric = benchmark.by_id[task].gold
            assert isinstance(rubric, Rubric)
            fault = next(criterion for criterion in rubric.criteria if criterion.id == name)
            possible = sum(criterion.weight for criterion in rubric.criteria if criterion.weight > 0) or 1.0
            target = link("task", self._board, id=task, system=max(systems, key=systems.__getitem__), show="triggered")
            who = ", ".join(systems) if len(systems) <= 2 else f"{len(systems)} of {len(self._board.entries)} systems"
            row: list[Child] = [h("a", foreign(fault.text), href=target), f"−{-fault.weight:g}", foreign(who)]
            ranked.append((min(-fault.weight / possible, 1.0) * sum(systems.values()), row))
        rows = [row for _, row in sorted(ranked, key=lambda pair: -pair[0])[:_MOST_FAULTS]]
        note = f"{len(rows)} of the {count(len(ranked), 'fault')} made, by share of the task's weight and by how often."
        return (
            figure("The costliest faults", table(["Fault", "Weight", "Made by"], rows, "text.faults"), note, full=True)
            if rows
            else None
        )

    def _slices(self, facet: str) -> Html | None:
        board = self._board
        members: dict[str, list[str]] = {value: [] for value in board.facets[facet]}
        for task, facets in board.tasks.items():
            if facet in facets:
                members[facets[facet]].append(task)
        largest = set(sorted(members, key=lambda value: -len(members[value]))[:_MOST_SLICES])
        labels = {
            value: join(
                h("a", foreign(value), href=link("tasks", board, **{f"by.{facet}": value})),
                h("small", count(len(tasks), "task")),
            )
            for value, tasks in members.items()
            if value in largest
        }
        found = self._each(lambda entry: {v: score for v in labels if (score := entry.over(members[v]))})
        notes = [
            "Set size is the number of gold rows." if facet == "size" else "",
            f"These are the {len(labels)} largest of {len(members):,} groups." if len(labels) < len(members) else "",
            "Each system counts the tasks that it has a grade for." if len(board.common) < len(board.tasks) else "",
            self._confounding() if facet in ("tier", "source") else "",
        ]
        title = f"{self._metric} by {facet_name(facet, board.kind).lower()}"
        return grid(title, labels, found, " ".join(filter(None, notes)))

    def _confounding(self) -> str:
        crossed: dict[str, list[bool]] = defaultdict(list)
        for facets in self._board.tasks.values():
            if "tier" in facets and "source" in facets:
                crossed[facets["tier"]].append(facets["source"] == "cross-source")
        share = {tier: sum(flags) / len(flags) for tier, flags in crossed.items()}
        if not share or max(share.values()) - min(share.values()) < 0.25:
            return ""
        most, least = max(share, key=share.__getitem__), min(share, key=share.__getitem__)
        return (
            f"Tier and source go together here ({share[most]:.0%} of {most} tasks are cross-source, against "
            f"{share[least]:.0%} of {least}), so their effects cannot be told apart."
        )

    def _traces(self) -> Figures:
        charts: list[tuple[str, dict[str, tuple[str, str]], Callable[[Survey], Counter[str]], str]] = [
            ("Why cells were lost", _ORIGINS, lambda s: s.origins, "lost cells, by whether the trace held the gold"),
            ("Where values came from", _SUPPORT, lambda s: s.support, "cells, by whether a page bears them"),
            ("Citations", _CITATIONS, lambda s: s.citations, "cited addresses, checked against the trace"),
            ("Do the cited pages support the claims?", _CLAIMS, lambda s: s.claims, "citations that a judge read"),
        ]  # fmt: skip
        return [
            shares(title, parts, self._surveyed(read), f"Percent and number of {what}.")
            for title, parts, read, what in charts
        ]

    def _spending(self, measure: str) -> Html | None:
        noun, label, form = _SPENDING[measure]
        points = [
            Point(rank, entry.name, spent, entry.score)
            for rank, entry in enumerate(self._board.entries, 1)
            if entry.score and (spent := self._surveys[entry.name].per_answer(measure)) is not None
        ]
        if not any(point.x for point in points):
            return None
        best = frontier(points) if len(points) > 1 else []
        rows = [
            [
                join(h("span.dot.best" if point in best else "span.dot", str(point.rank)), foreign(point.name)),
                format(point.x, form),
                number(point.score),
                *(["★ yes" if point in best else "no"] if best else []),
            ]
            for point in points
        ]
        numbers = table(["System", label, self._metric, *(["Frontier"] if best else [])], rows)
        note = "On the frontier, no other system scores as well for less." if best else ""
        if len(self._board.common) < len(self._board.tasks):
            note += f" Both are taken on the {count(len(self._board.common), 'task')} behind the leaderboard."
        if unknown := [name for name in self._surveys if all(point.name != name for point in points)]:
            note += f" Not known for every answer of {', '.join(unknown)}."
        body = h("div.plotted", scatter(points, label, self._metric), numbers) if best else numbers
        return figure(f"{self._metric} against {noun}", body, note.strip(), full=len(points) > 5)

    def _budget(self) -> Html | None:
        labels = {
            "share": "Answers that used it all",
            "spent": f"{self._metric} when they did",
            "spared": f"{self._metric} when they did not",
        }
        found = self._surveyed(lambda survey: survey.budget.estimates())
        if not any("spent" in one for one in found.values()) and not any(
            s.per_answer("tool_calls") for s in self._surveys.values()
        ):
            return None
        note = "The budget is the limit on iterations. Hard tasks use it up more often, so this shows no cause."
        return grid("Running out of budget", labels, found, note)

    def _unsure(self) -> Html | None:
        rows: list[list[Child]] = []
        for entry in self._board.entries:
            bounds, score = (
                entry.standing.bounds.get(self._board.metric),
                entry.standing.metrics.get(self._board.metric),
            )
            if bounds and bounds.high - bounds.low > 1e-12:
                rows.append(
                    [
                        foreign(entry.name),
                        percent(bounds.low),
                        h("b", percent(score.value if score else None)),
                        percent(bounds.high),
                    ]
                )
        note = (
            "If every unsure cell and key went against the system, or for it. A judge (--judge) settles them."
            if self._board.kind == "wide"
            else "If every missing verdict went against the system, or for it. The ends include the ungraded tasks."
        )
        body = table(["System", "Lowest", self._metric, "Highest"], rows)
        return figure("What is not settled", body, note) if rows else None

    def _lift(self) -> Html | None:
        metric = self._board.metric
        rows: list[list[Child]] = []
        for entry in self._board.entries:
            if before := entry.standing.rule_metrics.get(metric):
                ruled = [entry.tally.tasks[task].rules.get().get(metric, score) for task, score in entry.scores.items()]
                lift = paired_difference(ruled, list(entry.scores.values())).estimate
                rows.append(
                    [
                        foreign(entry.name),
                        number(before),
                        number(entry.standing.metrics[metric]),
                        number(lift, signed=True),
                    ]
                )
        body = table(["System", "Rules alone", "With the judge", "Lift"], rows, "stacked")
        note = f"{self._metric} before and after a judge's second look at what the rules were unsure of."
        return figure("The judge's lift", body, note) if rows else None

    def _judges(self) -> Html | None:
        metric = self._board.metric
        found: dict[str, dict[str, Estimate]] = self._each(
            lambda entry: {judge: scores[metric] for judge, scores in entry.standing.judges.items() if metric in scores}
        )
        labels = {judge: foreign(judge) for one in found.values() for judge in one}
        return grid(f"{self._metric} by judge", labels, found, "A lead that holds under every judge is the safer one.")

    def _flags(self) -> Html | None:
        rows: list[list[Child]] = [
            [
                foreign(name),
                h("code", flag),
                h("a", f"{n:,} of {survey.answers:,}", href=link("tasks", self._board, system=name, outcome="flagged")),
            ]
            for name, survey in self._surveys.items()
            for flag, n in survey.flags.most_common(8)
        ]
        return figure("Flagged answers", table(["System", "Flag", "Answers"], rows)) if rows else None
