"""Stand-in judges. They know the shape of Transect's prompts, and nothing of what makes a good answer."""

import json
import re


def pairs(call):
    """The numbered [gold, answer] pairs of a table judge's call."""
    return {int(number): json.loads(pair) for number, pair in re.findall(r"^(\d+)\. (\[.*\])$", call.last, re.M)}


def table_judge(same):
    def reply(call):
        return json.dumps({"verdicts": [{"id": n, "same": same(*pair)} for n, pair in pairs(call).items()]})

    return reply


def verdict(met, quote=""):
    return json.dumps({"explanation": "A stand-in says so.", "quote": quote, "met": met})
