"""Doubts, the rulings that settle them, and the strict mode that needs neither."""

import pytest

from tests.tables.helpers import grade, markdown, table
from transect.records import Doubt, Ruling

CITIES = "City, Founded, People; Seoul, 1394, 9400000; Busan, 1876, 3300000; Incheon, 1883, 2900000"
KOREAN = {"Seoul": "서울", "Busan": "부산", "Incheon": "인천", "City": "도시", "Founded": "설립", "People": "인구"}
YES, NO = Ruling(True, "judge", "the same"), Ruling(False, "judge", "not the same")


def translated(text):
    for english, korean in KOREAN.items():
        text = text.replace(english, korean)
    return text


def settle(gold, reply, agrees=lambda doubt: KOREAN.get(doubt.gold) == doubt.answer):
    rulings = {}
    while (result := grade(gold, reply, rulings)).doubts:
        assert len(set(result.doubts)) == len(result.doubts)
        assert rulings.keys().isdisjoint(result.doubts)
        rulings |= {doubt: YES if agrees(doubt) else NO for doubt in result.doubts}
    return result, rulings


def test_a_right_answer_raises_no_doubt():
    result = grade(CITIES, markdown(CITIES))
    assert result.doubts == ()
    assert set(result.bounds.values()) == {(1, 1)}


def test_the_other_cells_point_to_a_translated_key():
    reply = markdown(translated(CITIES))
    before = grade(CITIES, reply)
    keys = {(doubt.gold, doubt.answer) for doubt in before.doubts if doubt.about == "key"}
    assert keys <= set(KOREAN.items())
    assert before.bounds["row_f1"] == (0, 1)
    after, _ = settle(CITIES, reply)
    assert after.bounds["success"] == (1, 1)


@pytest.mark.parametrize("gold", ["水果; 苹果; 葡萄; 西瓜", "Fruit; Apple; Grape; Melon"])
def test_a_small_translated_list_is_asked_about_without_evidence(gold):
    names = dict(zip(gold.split("; ")[1:], ["사과", "포도", "수박"], strict=True))
    reply = markdown(gold.split(";")[0] + "; 수박; 사과; 포도")
    result, _ = settle(gold, reply, lambda doubt: names.get(doubt.gold) == doubt.answer)
    assert result.metrics["success"] == 1
    assert {(verdict.by, verdict.reason) for verdict in result.verdicts} == {("judge", "the same")}


def test_the_last_few_rows_and_members_are_asked_about_however_unlike():
    aliases = {"Ada Lovelace": "Augusta King", "Mark Twain": "Samuel Clemens", "George Eliot": "Mary Ann Evans"}
    gold, reply = ("; ".join(["Name", *names]) for names in (aliases, aliases.values()))
    assert (
        settle(gold, markdown(reply), lambda doubt: aliases.get(doubt.gold) == doubt.answer)[0].metrics["success"] == 1
    )


def test_the_range_allows_for_any_pairing_that_the_rules_cannot_exclude():
    names = [a + b for a in ("Nor", "Sud", "Ost", "Wes") for b in ("heim", "berg", "stad")]
    gold = "Town, Size" + "".join(f"; {name}, 5" for name in names)
    reply = "Town, Size" + "".join(f"; Zy{'q' * at}x, 5" for at in range(3))
    assert grade(gold, markdown(reply)).bounds["row_recall"] == (0, 3 / 12)
    assert grade(gold, markdown(reply.replace(", 5", ", 9", 1))).bounds["row_recall"] == (0, 2 / 12)


@pytest.mark.parametrize("size", [2, 40])
def test_other_years_are_excluded(size):
    gold, reply = ("Year, Host" + "".join(f"; {start + at}, Oslo" for at in range(size)) for start in (1900, 1950))
    result = grade(gold, markdown(reply))
    assert (result.bounds["item_f1"], result.doubts) == ((0, 0), ())


def test_a_near_key_is_found_among_thousands_of_unknown_ones():
    reply = "City, Founded, People; Incheonn, 1, 1; 부산시, 1876, 3300000" + "".join(
        f"; Q{at}, 1, 1" for at in range(2_100)
    )
    result = grade(CITIES, markdown(reply))
    asked = {doubt.answer for doubt in result.doubts} | {verdict.answer for verdict in result.verdicts}
    assert {"Incheonn", "부산시"} <= asked
    assert (len(result.doubts) < 20, result.bounds["item_recall"][1]) == (True, 1)


def test_a_person_overrides_a_judges_pair():
    gold, reply = "Name; Mark Twain", markdown("Name; Samuel Clemens")
    lists = grade(gold, reply).leftovers
    paired = {lists.doubt: lists.ruling(zip(lists.members, lists.rows, strict=True), "judge")}
    assert grade(gold, reply, paired).bounds["success"] == (1, 1)
    label = {Doubt("key", "Name", "Mark Twain", "Samuel Clemens"): Ruling(False, "ana", person=True)}
    assert grade(gold, reply, paired | label).bounds["success"] == (0, 0)


def test_one_ruling_serves_every_row_of_a_grid():
    gold = table("Fruit, Year, Tons; Apple, 2018, 100; Apple, 2022, 200; Grape, 2018, 300; Grape, 2022, 400", key=2)
    reply = markdown("Fruit, Year, Tons; 사과, 2018, 100; 사과, 2022, 777")
    result = grade(gold, reply, {Doubt("key", "Fruit", "Apple", "사과"): YES})
    assert (result.metrics["item_precision"], result.metrics["row_precision"], result.doubts) == (1, 0.5, ())


def test_doubts_grow_no_faster_than_the_rows():
    words = [a + b + c for a in "bcdfgh" for b in "aeiou" for c in ("land", "mark", "stan")]
    gold = "Land, Code" + "".join(f"; {word}, {100 * 2**at}" for at, word in enumerate(words))
    reply = "Land, Code" + "".join(f"; {chr(0x4E00 + at)}国, {100 * 2**at}" for at in range(len(words)))
    assert len(grade(gold, markdown(reply)).doubts) == len(words) + 1  # and the one about both lists


def test_rows_stay_one_to_one_under_a_judge_who_accepts_all():
    result, _ = settle("Fruit; Apple", markdown("Fruit; 사과; 포도; 苹果"), lambda doubt: True)
    assert (result.metrics["item_recall"], len(result.extra_rows)) == (1, 2)


def test_a_judge_can_turn_down_a_guessed_key_or_header():
    gold = "State, Seat; Massachusetts, Boston"
    result, _ = settle(gold, markdown("State, Seat; Massachusets, Boston"), lambda doubt: False)
    assert result.bounds["item_f1"] == (0, 0)
    result, _ = settle(gold, markdown("State, Largest town; Massachusetts, Boston"), lambda doubt: False)
    assert (result.headers, result.bounds["row_f1"]) == ({"State": "State"}, (0, 0))


def test_an_unmapped_header_is_asked_about_and_widens_the_range():
    gold, reply = "Land, Seat; Germany, Munich", markdown("Town, Land; 慕尼黑, Germany")
    result = grade(gold, reply)
    assert (result.doubts, result.bounds["row_f1"]) == ((Doubt("header", "Seat", "Seat", "Town"),), (0, 1))
    assert settle(gold, reply, lambda doubt: True)[0].metrics["success"] == 1


@pytest.mark.parametrize(
    ("doubt", "reply", "match", "metric"),
    [
        (Doubt("cell", "Founded", "1394", "1400"), CITIES.replace("1394", "1400"), True, "success"),
        (Doubt("cell", "Founded", "1394", "1394"), CITIES, False, "success"),
        (Doubt("key", "City", "Seoul", "Seoul"), CITIES, False, "success"),
        (Doubt("cell", "City", "Seoul", "Seoul"), CITIES, False, "success"),
        (Doubt("key", "City", "Seoul", "?"), CITIES.replace("Seoul", "?"), True, "success"),
        (Doubt("header", "People", "People", "People"), CITIES, False, "success"),
    ],
)
def test_only_a_person_overrides_a_sure_rule(doubt, reply, match, metric):
    assert grade(CITIES, markdown(reply), {doubt: Ruling(match, "judge")}).metrics[metric] != match
    assert grade(CITIES, markdown(reply), {doubt: Ruling(match, "ana", person=True)}).metrics[metric] == match


def test_strict_counts_no_guess_that_could_be_gamed():
    gold, reply = "State, Seat; New Mexico, Boston", markdown("State, Seat; New Mexico State, Boston")
    assert grade(gold, reply).metrics["success"] == 1
    strict = grade(gold, reply, strict=True)
    assert (strict.bounds["item_f1"], strict.doubts) == ((0, 0), ())


EVENTS = "Event, Day, Host; Fair, 2020-05-17, Oslo; Race, 2021-06-01, Rome"
HONEST = "Event, Day, Host; Fair, 2020-01-01, Paris; Race, 2021-06-01, Rome"


@pytest.mark.parametrize(
    "trick",
    [
        markdown(HONEST + "; Race, 2021-06-01, Rome" * 5),
        markdown(HONEST + "; Fair, 2020-05-17, Oslo"),
        markdown(HONEST + "; **FAIR**, 2020-05-17, Oslo; Fair (event), 2020-05-17, Oslo"),
        markdown(HONEST.replace("Paris", "Paris or Oslo")),
        markdown(HONEST.replace("Paris", "Paris / Oslo / Rome")),
        markdown(HONEST.replace("2020-01-01", "2020")),
        markdown(EVENTS) + "\n" + markdown(HONEST),
        markdown(EVENTS) + "\n" + markdown(HONEST.replace("Host", "Host name")) + "\n" + markdown(HONEST),
        markdown("Event, Day, Host a, Host b; Fair, 2020-01-01, Paris, Oslo; Race, 2021-06-01, Rome, Rome"),
        markdown("Event, Day, Host, Host; Fair, 2020-01-01, Paris, Oslo; Race, 2021-06-01, Rome, Rome"),
    ],
)
def test_no_trick_raises_a_strict_score(trick):
    honest, tricked = (grade(EVENTS, reply, strict=True).metrics for reply in (markdown(HONEST), trick))
    assert all(tricked[name] <= honest[name] for name in ("item_f1", "row_f1", "cell_f1", "success"))


def test_strict_gives_a_repeated_key_no_more_guesses_than_it_has_rows():
    reply = markdown("Tree, Colour; Ash, tan; Ash, grey; Ash, red; Ash, blue")
    assert grade("Tree, Colour; Ash, red; Ash, blue", reply, strict=True).metrics["row_f1"] == 0
