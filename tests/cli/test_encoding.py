"""`--encoding` reaches the readers of users' files."""

import json

# Greek is not among the encodings that are detected, so this file is read correctly only if its encoding is named.
TABLE = "Πόλη,Νησί\nΧανιά,Κρήτη\nΛίνδος,Ρόδος\nΟία,Σαντορίνη\n"


def test_score_reads_the_named_encoding_beside_a_utf8_file(cli, tmp_path):
    (tmp_path / "gold.csv").write_bytes(TABLE.encode("cp737"))
    (tmp_path / "answer.txt").write_text(TABLE, encoding="utf-8")
    command = ("score", tmp_path / "gold.csv", tmp_path / "answer.txt", "--key", "Πόλη", "--json")
    scored = json.loads(cli(*command, "--encoding", "cp737").stdout)
    assert scored["systems"][0]["metrics"]["row_f1"]["value"] == 1
    assert cli(*command).returncode == 2  # and the earlier command's encoding has not stayed in force


def test_a_builder_reads_the_named_encoding(cli, tmp_path):
    (tmp_path / "towns.csv").write_bytes(TABLE.encode("cp737"))
    built = cli(
        "build", "table", tmp_path / "towns.csv", "--key", "Πόλη", "--encoding", "cp737", "--out", tmp_path / "b"
    )
    assert built.returncode == 0
    assert "Σαντορίνη" in (tmp_path / "b" / "gold" / "towns.csv").read_text(encoding="utf-8")


def test_an_unknown_encoding_is_named(cli, tmp_path):
    done = cli("check", tmp_path, "--encoding", "klingon")
    assert done.returncode == 2
    assert "klingon" in done.stderr
