"""What a person sees in a narrow terminal."""

import io
import re
import sys

import pytest
from rich.cells import cell_len

from tests.standins.benchmarks import wide_task, write_benchmark, write_tree_answers
from transect.cli.output.progress import progress
from transect.cli.output.terminal import print_table, say, warn


@pytest.fixture
def narrow(capsys, monkeypatch):
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True, raising=False)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TTY_COMPATIBLE", "0")


def test_a_leaderboard_breaks_no_name_and_no_interval(cli, narrow, tmp_path):
    bench = write_benchmark(tmp_path / "bench", wide_task("a"), wide_task("b"))
    shown = cli("score", bench, write_tree_answers(tmp_path / "a-long-system-name.jsonl", {"a": 4, "b": 2})).stdout
    lines = [line for line in shown.splitlines() if "a-long-system-name" in line]
    assert max(map(cell_len, shown.splitlines())) <= 80
    assert sum(line.count("[") for line in lines) == sum(line.count("]") for line in lines) == 6


def test_lines_and_cells_break_between_words(capsys, narrow):
    path = "folder/" * 15
    say(f"  {'서울 ' * 20}{path}")
    print_table(["Name", "Text", "More"], [["Tranquillitatis", "word " * 40, "other " * 40]])
    first, second, *table = capsys.readouterr().out.splitlines()
    assert (first, second) == ("  " + " ".join(["서울"] * 15), f"    {'서울 ' * 5}{path}")
    assert set(" ".join(table[2:]).split()) == {"Tranquillitatis", "word", "other"}


def test_text_is_not_read_as_markup_or_as_terminal_commands(capsys):
    text = "[/bold] :smile: \x1b[2J"
    say(text)
    warn(text)
    print_table([text], [[text]], title=text)
    out, err = capsys.readouterr()
    assert (out + err).count("[/bold] :smile: \ufffd[2J") == 5


def test_other_output_goes_above_the_progress_line(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    with progress("Judging") as update:
        update(1, 2)
        warn("a warning")
        print("[/an agent's] :smile:", end="", file=sys.stderr, flush=True)
    without_colours = re.sub(r"\x1b\[[\d;]*m", "", screen.getvalue())
    left_on_screen = [line.rpartition("\x1b[2K")[2] for line in without_colours.split("\n")]  # ESC[2K erases a line
    assert left_on_screen == ["a warning", "[/an agent's] :smile:", "Judging: 1 of 2", ""]
    assert without_colours.endswith("\x1b[1A\x1b[2K")  # and then the line above is erased too


def test_a_long_diff_shows_only_the_rows_that_lose_points(cli, tmp_path):
    rows = [f"{number},{number % 7}" for number in range(1000, 1300)]
    (tmp_path / "gold.csv").write_text("\n".join(["Id,Floor", *rows]))
    (tmp_path / "reply.csv").write_text("\n".join(["Id,Floor", "1000,99", *rows[2:]]))
    shown = cli("score", tmp_path / "gold.csv", tmp_path / "reply.csv", "--key", "Id").stdout
    assert "1000, Floor: 99 → 6" in shown
    assert "1001: no row" in shown
    assert "2 of 300 rows lose points" in shown
    assert "1002" not in shown
