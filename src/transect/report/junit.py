"""A comparison as JUnit XML. A failure is evidence against B; an error is work that could not be done."""

import re
from pathlib import Path
from xml.etree import ElementTree as xml

from transect.display import count, interval, p_value, percent, printable
from transect.files.atomic import write_text
from transect.kinds import metric_title
from transect.score.compare import Comparison, paired_scores
from transect.score.tally import Tally

_NOT_IN_XML = re.compile(r"[\ud800-\udfff\ufffe\uffff]")  # besides the control characters


def write_junit(out: Path, result: Comparison, first: Tally, second: Tally, margin: float | None) -> None:
    """Write one test for the gate, and one for each task.

    Some tasks lose points by chance in any run, so a task fails only if it lost points and B fails the gate.
    """
    suite = _element(None, "testsuite", name=f"{result.b} against {result.a}")
    failure, error = result.evidence_against(margin), result.missing_evidence(margin)
    if error and result.verdict != "worse":  # the missing tasks might have shown B to be within the margin
        failure = None
    gate = _case(suite, "gate", "gate", _summary(result))
    if failure or error:
        _element(gate, "failure" if failure else "error", message=failure or error or "")
    title = metric_title(result.metric)
    for task in paired_scores(first, second, result.metric):
        scores = f"{title} is {percent(task.b)}, against {percent(task.a)} for {result.a}"
        case = _case(suite, "tasks", task.task_id, scores)
        if failure and task.b < task.a and not task.tied:
            _element(case, "failure", message=scores)
    for task_id in (*result.only_a, *result.neither):
        _element(_case(suite, "tasks", task_id), "error", message=_why_ungraded(second, task_id))
    for task_id in result.only_b:
        _element(_case(suite, "tasks", task_id), "skipped", message=_why_ungraded(first, task_id))
    _write(out, suite)


def write_junit_error(out: Path, message: str) -> None:
    """Write that no comparison could be made, so that an earlier file is not taken for this one's."""
    suite = _element(None, "testsuite", name="transect")
    _element(_case(suite, "gate", "gate"), "error", message=message)
    _write(out, suite)


def _summary(result: Comparison) -> str:
    difference = interval(result.difference, signed=True, digits=2)
    line = (
        f"{metric_title(result.metric)}, {result.b} minus {result.a}: {difference} points on"
        f" {count(result.tasks, 'task')}, {p_value(result.p_value, labelled=True)}: {result.verdict}."
    )
    return "\n".join([line, *result.notes, f"Signature: {result.signature}"])


def _why_ungraded(tally: Tally, task_id: str) -> str:
    if task_id not in tally.tasks:
        return f"{tally.scoring.system} has no answer"
    failure = tally.tasks[task_id].failures[0]  # its message is left out, since it can quote the gold
    return f"{tally.scoring.system} could not be graded ({failure.stage}: {failure.kind})"


def _case(suite: xml.Element, group: str, name: str, output: str = "") -> xml.Element:
    case = _element(suite, "testcase", classname=f"transect.{group}", name=name)
    if output:
        _element(case, "system-out").text = _safe(output)
    return case


def _element(parent: xml.Element | None, tag: str, **attributes: str) -> xml.Element:
    element = xml.Element(tag, {name: _safe(value) for name, value in attributes.items()})
    if parent is not None:
        parent.insert(0 if parent.tag == "testcase" else len(parent), element)  # the outcome goes before the output
    return element


def _safe(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", printable(text))


def _write(out: Path, suite: xml.Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    suite.attrib |= {name: str(len(suite.findall(f".//{tag}"))) for name, tag in tags.items()}
    root = xml.Element("testsuites", {name: suite.attrib[name] for name in ("tests", "failures", "errors")})
    root.append(suite)
    xml.indent(root)
    write_text(out, f'<?xml version="1.0" encoding="UTF-8"?>\n{xml.tostring(root, encoding="unicode")}\n')
