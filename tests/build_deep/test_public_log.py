from benchmarks.build_deep import plain_run
from benchmarks.measure import read_lines


def test_expertqa_goes_through_every_stage_and_keeps_its_mix(public_data):
    figures = plain_run(read_lines(public_data / "expertqa" / "queries.jsonl"))
    assert figures["tasks"] == 30 and figures["largest gap to the target, in tasks"] < 1
    assert figures["raw queries found"] == 0
