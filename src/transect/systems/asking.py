"""How a system asks the user a question.

While a question's `questions_left` is above 0, a system may return an `Answer` whose `stop` is `ASKED` and whose
`response` is what it asks. `run/clarify.py` then calls it again, with that and the user's reply as the last messages.
"""

from collections.abc import Sequence

from transect.records import Answer, Step, Usage

ASKED = "question"


def without_question(answer: Answer) -> Answer:
    """For a call with no questions left: an empty answer if the system asked, and otherwise its answer."""
    if answer.stop != ASKED:
        return answer
    error = f"the system asked with no questions left, which is no answer: {answer.response}"
    return answer.replace(response="", error=error)


def with_earlier_work(answer: Answer, earlier: Sequence[Answer]) -> Answer:
    """The answer with the usage, traces and flags of the same system's calls that led up to it."""
    calls = [*earlier, answer]
    trace: list[Step] = []
    for call in calls:
        turns_before = trace[-1].turn if trace else 0
        trace += [step.replace(turn=turns_before + step.turn) for step in call.trace]
    return answer.replace(
        usage=sum((call.usage or Usage(cost=None) for call in calls), Usage()),
        trace=tuple(trace),
        flags=tuple(dict.fromkeys(flag for call in calls for flag in call.flags)),
    )
