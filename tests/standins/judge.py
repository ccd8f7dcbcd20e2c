"""Stand-in judges. They know the shape of Transect's prompts, and nothing of what makes a good answer."""

import json
import re


def pairs(call):
    """The numbered [gold, answer] pairs of a table judge's call."""
    return {int(number): json.loads(pair) for number, pair in re.findall(r"^(\d+)\. (\[.*\])$", call.last, re.M)}


def listed(call, prefix):
    """The unpaired gold members ("G") or answer rows ("A") of a table judge's call, by number."""
    return {int(number): json.loads(row) for number, row in re.findall(rf"^{prefix}(\d+) (\[.*\])$", call.last, re.M)}


def columns(call):
    """Whether each of the task's columns is in the key, by name."""
    found = re.findall(
        r'^- ("(?:[^"\\]|\\.)*")(; (?:part of )?the key)?', call.text.rpartition("Its columns:")[2], re.M
    )
    return {json.loads(name): bool(key) for name, key in found}


def table_judge(same):
    """A judge that finds two texts the same if `same(gold, answer)`, and pairs each row whose whole key is."""

    def reply(call):
        in_key, members, found = columns(call), listed(call, "G"), []
        for row, cells in listed(call, "A").items():
            taken = {pair["member"] for pair in found}
            for member in sorted(members, key=lambda member: member in taken):
                both = list(zip(in_key, members[member], cells, strict=True))
                if all(gold == answer or same(gold, answer) for name, gold, answer in both if in_key[name]):
                    others = {name: same(gold, answer) for name, gold, answer in both if answer and not in_key[name]}
                    agree, differ = ([name for name in others if bool(others[name]) == said] for said in (True, False))
                    found.append({"member": member, "row": row, "same": agree, "different": differ})
                    break
        verdicts = [{"id": number, "same": same(*pair)} for number, pair in pairs(call).items()]
        return json.dumps({"verdicts": verdicts, "pairs": found})

    return reply


def verdict(met, quote=""):
    return json.dumps({"explanation": "A stand-in says so.", "quote": quote, "met": met})
