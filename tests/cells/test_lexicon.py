"""The language files, and that a comparator reads cells with its own lexicon's words and no others."""

import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cells.test_pairs import PAIRS
from transect import cells
from transect.cells import DEFAULT_LEXICON, Comparator, as_text, comparator, is_blank, lexicon, read_yes_no
from transect.cells.lexicon import available_languages, fill_pattern, load_lexicon
from transect.cells.parse import units
from transect.records.tasks import Column

SOURCE = Path(cells.__file__).parent
GERMAN = """
[blanks]
unknown = ["unbekannt", ["keine ", ["angabe", "daten"]]]

[multipliers.words]
1000000 = ["million", "millionen"]
1000000000000 = ["billion", "billionen"]

[dates.months]
3 = ["märz"]
12 = ["dezember"]

[header.code]
is = ["plz"]

[negation]
words = ["nicht"]

[units.names]
hour = ["stunden"]
"""


def verdict(words, gold, answer, kind="auto", name=""):
    return Comparator(Column(name=name, kind=kind), (), key=False, strict=False, lexicon=words).compare(gold, answer)


def test_a_new_language_is_one_file(tmp_path, monkeypatch):
    folder = shutil.copytree(SOURCE / "languages", tmp_path / "languages")
    (folder / "x-test.toml").write_text(GERMAN, encoding="utf-8")
    monkeypatch.setattr(lexicon, "_FOLDER", folder)
    german = load_lexicon("x-test")
    assert verdict(german, "2020-03-05", "5. März 2020") == (True, True, "same-date")
    assert verdict(german, "2020-03-05", "9. Dezember 2020") == (False, True, "different-date")
    assert verdict(german, "53111", "53999", "number", "PLZ") == (False, True, "different-number")
    assert verdict(german, "120 min", "2 Stunden") == (True, True, "same-number")
    assert verdict(german, "zugelassen", "nicht zugelassen") == (False, False, "negation")
    assert is_blank("Keine Angabe", german)
    # One text has two meanings in one process, whichever lexicon reads it first.
    for words, value in [(german, 2 * 10**12), (DEFAULT_LEXICON, 2 * 10**9), (german, 2 * 10**12)]:
        assert verdict(words, str(value), "2 Billion", "number") == (True, True, "same-number")
    assert not is_blank("Keine Angabe")


@pytest.mark.parametrize("language", available_languages())
def test_each_language_works_alone(language):
    words = load_lexicon(language)
    for (kind, name), pairs in PAIRS.items():
        column = Comparator(Column(name=name, kind=kind), (), key=False, strict=False, lexicon=words)
        for gold, _, answer in pairs:
            found = column.compare(gold, answer)
            if not re.search(r"[^\W\d]", name + gold + answer):  # digits and signs are read alike in every language
                assert found == verdict(DEFAULT_LEXICON, gold, answer, kind, name), (gold, answer)
    assert is_blank("없음", words) is (language == "ko")


def test_every_list_that_the_comparator_names_exists():
    # A misspelt name would be an empty list, and so change verdicts with no error.
    source = "".join(path.read_text("utf-8") for path in SOURCE.rglob("*.py") if path.name != "lexicon.py")
    looked_up = re.findall(
        r'\b(?:words|word_set|table|meanings|numbers|entries|_unspaced)\("([a-z_]+\.[\w.]+)"', source
    )
    in_patterns = "+".join(re.findall(r"<([a-z_]+\.[\w.+]+)(?::\w+)?>", source)).split("+")
    names = {*looked_up, *in_patterns}
    assert len(names) > 150
    assert [name for name in names if not DEFAULT_LEXICON.entries(name)] == []


def test_every_named_unit_has_a_size():
    sizes = {unit for table in DEFAULT_LEXICON.entries("units.sizes") for named in table.values() for unit in named}
    assert set(load_lexicon(*available_languages()).table("units.names")) == sizes


def test_the_units_in_code_are_those_of_the_files():
    named = units.units_by_name(DEFAULT_LEXICON)
    constants = [unit for unit in vars(units).values() if isinstance(unit, units.Unit)]
    assert [unit for unit in constants if unit not in named.values()] == [units.TIME_OF_DAY]


def test_placeholders_match_words_as_text():
    def found(template, text):
        return re.findall(fill_pattern(template, DEFAULT_LEXICON), text)

    assert found("<amounts.about>", "cx c. approximately") == ["c.", "approximately"]
    assert found("<amounts.over:word>", "overall morethan 以上") == ["morethan", "以上"]
    assert found("<amounts.no_such_list>", "anything") == []


def test_a_pickled_comparator_shares_the_lexicon_of_its_process():
    copy = pickle.loads(pickle.dumps(comparator(Column(name="Height (m)", kind="number"))))
    assert copy.lexicon is DEFAULT_LEXICON
    assert copy.compare("1200", "1.2 km").match


def test_importing_the_comparator_reads_no_language_file():
    code = "from transect.cells import lexicon; print(lexicon._read_file.cache_info().currsize)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "0\n"


def test_yes_and_no_depend_on_where_they_are_written():
    assert [read_yes_no(" 1 ", source) for source in ("cell", "field", "label", "verdict")] == [None, True, True, None]
    assert [read_yes_no(word, "verdict") for word in ("MET", "미충족", "maybe")] == [True, False, None]


def test_values_as_text():
    values = [None, float("nan"), True, 2005.0, 1e-7, 0.1 + 0.2, ["a", 1], {"a": "é"}]
    assert list(map(as_text, values)) == ["", "", "true", "2005", "0.0000001", "0.3", "a, 1", '{"a": "é"}']
