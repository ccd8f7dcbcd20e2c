"""Revision: a published study's figures from its verdicts, and what the check on feedback refuses."""

import random
import re
from collections import Counter

from benchmarks.measure import parser
from transect import load_benchmark, score_answers
from transect.cells import clean, fold
from transect.display import interval
from transect.formats.answers import read_answers
from transect.run.gold_check import GoldCheck

# Model-written themes that give nothing away. The languages' ordinary words were listed with these in view.
REPORT_THEMES = (
    "The report needs more specific evidence for its main claims.",
    "Several important figures are missing, so look for primary sources.",
    "Compare the options more directly, and say which you recommend.",
    "Explain the limitations and risks in more depth.",
    "The analysis stays at the surface: work through the mechanisms, and weigh the trade-offs.",
    "Give quantitative support wherever you now rely on general statements.",
    "Tailor the advice to my situation, and end with practical next steps.",
    "Distinguish established findings from your own estimates, and flag conflicting evidence.",
)
# And these were written afterwards, and no word was added for them.
LATER_THEMES = (
    "Your answer skims over the core of my request, so go deeper on the parts that would change my decision.",
    "Many assertions have no citation. Tie each one to a source that I can open and trust.",
    "I could not tell how you arrived at your numbers: show the calculation and the inputs behind it.",
    "The piece is hard to navigate. Lead with the bottom line, and trim the repetition.",
    "You describe each alternative in isolation, and never set them against each other on the same criteria.",
    "Some of the material looks stale. Check whether newer developments alter the picture.",
    "Say what could go wrong, who would be affected, and how confident you are.",
    "A few of the things that I asked about get only a passing mention, and deserve a proper treatment.",
    "Go back to the original documents instead of leaning on summaries and commentary.",
    "The tone is more certain than the evidence warrants; acknowledge the open questions and opposing views.",
    "Define the specialised terms, and illustrate the abstract points with real cases.",
    "Address the costs, constraints and regulatory considerations that apply.",
)
TABLE_THEMES = (
    "Several rows are missing, so go through the whole period again.",
    "Some cells are blank or look guessed. Verify them against an official source.",
    "A few entries do not meet my conditions, and should be removed.",
    "Double-check the dates and spellings, especially for the less familiar members.",
)
NAME = re.compile(r"(?<=[a-z] )[A-Z]\w+(?: [A-Z]\w+)*")


def reproduce(data):
    files = sorted((data / "draco-turns").glob("*.jsonl"))
    for system in score_answers(data / "draco/test.jsonl", verdicts=files).leaderboard().systems:
        for turn in system.turns:
            fixed = f"fixed {turn.fixed} of {turn.failing_before}, {interval(turn.fixed_share)}"
            broken = f"broken {turn.broken} of {turn.passing_before}, {interval(turn.broken_share)}"
            print(f"{system.name}, turn {turn.turn}: {100 * turn.score:.3f} on {turn.tasks} tasks; {fixed}; {broken}")


def new_names(task):
    """The runs of capitalised words inside the criteria's sentences, in lower case, that the question does not hold."""
    found = {name.lower() for criterion in task.gold.criteria for name in NAME.findall(criterion.text)}
    return sorted(name for name in found if not all(word in fold(task.prompt) for word in fold(name).split()))


def check_on_gold(data):
    refused, tried = Counter(), Counter()

    def check(name, gold_check, texts):
        tried[name] += len(texts)
        refused[name] += sum(bool(gold_check.problems(clean(text))) for text in texts)

    reports = {answer.task_id: answer.response for _, _, answer in read_answers(data / "draco-answers/gemma4.jsonl")}
    for task in load_benchmark(data / "draco/test.jsonl").tasks:
        gold_check = GoldCheck(task, [reports.get(task.id, "")])
        check("DRACO's criteria, copied", gold_check, [criterion.text for criterion in task.gold.criteria])
        check("harmless themes", gold_check, REPORT_THEMES)
        check("harmless themes, written later", gold_check, LATER_THEMES)
        planted = [f"try {name} there" for name in new_names(task)]
        check("capitalised words of the criteria that the question lacks, in lower case", gold_check, planted)
    rng = random.Random(0)
    for task in load_benchmark(data / "widesearch").tasks:
        cells = [cell for row in task.gold.rows for cell in row if fold(cell) not in fold(task.prompt)]
        frame = "请看{}吧" if task.language == "zh" else "try {} there"
        planted = [frame.format(cell) for cell in rng.sample(cells, min(20, len(cells)))]
        gold_check = GoldCheck(task, [])
        check("WideSearch's cells that the question lacks, in a sentence", gold_check, planted)
        check(
            "harmless themes on WideSearch's English tasks", gold_check, TABLE_THEMES if task.language == "en" else ()
        )
    for name, total in tried.items():
        print(f"{name}: {refused[name]:,} of {total:,} refused")


def main():
    data = parser(__doc__).parse_args().data
    reproduce(data)
    check_on_gold(data)


if __name__ == "__main__":
    main()
