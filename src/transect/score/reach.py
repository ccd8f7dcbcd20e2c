"""Warns of a system that is unlike those that a shortened rubric was calibrated on."""

from transect.rubrics.score import ABOVE_LINK, BELOW_LINK
from transect.score.tally import Tally

# The link pulls a mean towards the fitted ones, so a mean inside their range proves nothing. Single reports do: of a
# system like ten fitted ones, at most one report in eleven falls below them all.
_UNLIKE = 0.15
_ERRORS = {BELOW_LINK: ("below", "flatters"), ABOVE_LINK: ("above", "underrates")}


def out_of_reach(tally: Tally) -> list[str]:
    reports = sum(tally.tasks[name].repeats for name in tally.scores("score"))
    return [
        f"Do not rely on Score: {tally.flags[flag]} of {reports} reports fall {side} all those that the shortened "
        f"rubrics were calibrated on, and the link {error} such reports. Score this system on the full benchmark."
        for flag, (side, error) in _ERRORS.items()
        if tally.flags[flag] >= _UNLIKE * reports > 0
    ]
