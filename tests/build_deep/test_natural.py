from tests.build_deep.test_saturation import ANY, NINETY, approve, review
from transect.build.deep.provenance import saturation_of


def test_the_natural_form_hides_the_prompt_that_the_rubric_was_made_and_tested_for(bench):
    options = (*ANY, *bench.tested_by(NINETY))
    bench.build(*options, tasks=1)
    (augmented,) = bench.tasks
    calls = bench.calls
    for _ in range(2):
        bench.build(*options, "--keep-natural", tasks=1)
        (task,) = bench.tasks
        assert (task.hidden_context, task.gold) == (augmented.prompt, augmented.gold)
        assert task.prompt in (bench.out / "build/rewrite.jsonl").read_text() and task.prompt != augmented.prompt
        assert saturation_of(task) == saturation_of(augmented) is not None
    assert "Natural form" in (bench.out / "card.md").read_text()
    bench.build(*options, tasks=1)
    assert bench.tasks == (augmented,) and bench.calls == calls


def test_a_reviewed_task_keeps_the_form_and_the_words_that_the_person_saw(bench):
    def reword(rows):
        assert bench.tasks[0].hidden_context in rows[0]["remarks"]
        rows[0]["text"] = "Which is the better buy?"
        approve(rows)

    bench.build(*ANY, "--keep-natural", tasks=1)
    review(bench, reword, "sheet")
    (reviewed,) = bench.tasks
    assert reviewed.prompt == "Which is the better buy?" and reviewed.hidden_context
    for options in (["--keep-natural"], []):
        bench.build(*ANY, *options, tasks=1)
        assert bench.tasks == (reviewed,)
