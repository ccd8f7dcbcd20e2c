import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.standins.benchmarks import wide_task, write_benchmark, write_lines
from transect.errors import InputError
from transect.formats.answers import answer_of, read_answers
from transect.score.citations import check_citations
from transect.score.graders.table import table_grade
from transect.systems.external.exchange import read_reply
from transect.tables.grade import grade_table, prepare
from transect.web.leaks import leak_flags

TASK = wide_task("t")
URL = "https://trees.example/all"
PAGE = "Trees\n\n| Tree | Age |\n|---|---|\n| Ash | 120 |\n| Birch | 340 |\n| Cedar | 560 |"
REPLY = f"|Tree|Age|\n|-|-|\n|Ash|120|\n|Birch|120|\n|Cedar||\n|Oak|5|\n\nFrom {URL}"
ORIGINS = ["", "retrieved but misread", "retrieved but left out", "never retrieved"]
ASK = {"role": "user", "content": TASK.prompt}
ARGUMENTS = {"target": URL}


def origins(answer):
    grade = table_grade(TASK, answer, grade_table(prepare(TASK.gold), answer.response))
    return [cell.origin for cell in grade.verdicts if cell.column == "Age"]


def chat(*calls, reply=REPLY):
    """Each call is its arguments and its result. All have one id, as with some local servers."""
    messages = [ASK]
    for arguments, result in calls or [(ARGUMENTS, PAGE)]:
        call = {"id": "c", "type": "function", "function": {"name": "grab", "arguments": json.dumps(arguments)}}
        content = result if isinstance(result, str | None) else json.dumps(result)
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": "c", "content": content})
    return [*messages, {"role": "assistant", "content": reply}]


def span(name, parent="", trace="a", error="", **attributes):
    """`name` is the span's id, and its last digit is its time. In attributes' names, `__` stands for a dot."""
    values = [
        {"key": key.replace("__", "."), "value": {"intValue": str(v)} if isinstance(v, int) else {"stringValue": v}}
        for key, v in attributes.items()
    ]
    times = {"startTimeUnixNano": name[-1], "endTimeUnixNano": name[-1] if parent else "99"}
    status = {"code": 2, "message": error} if error else {}
    return {"traceId": trace, "spanId": name, "parentSpanId": parent, "attributes": values, "status": status} | times


def model_span(name, parent="", asked=TASK.prompt, said=REPLY, **more):
    messages = {
        f"gen_ai__{side}__messages": json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])
        for side, role, text in (("input", "user", asked), ("output", "assistant", said))
    }
    return span(name, parent, gen_ai__operation__name="chat", gen_ai__usage__input_tokens=100, **messages, **more)


def tool_span(name, parent, result=PAGE, arguments=ARGUMENTS):
    values = {"input__value": json.dumps(arguments), "output__value": result}
    return span(name, parent, openinference__span__kind="TOOL", tool__name="grab", **values)


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


RESPONSES = [
    ASK,
    {"type": "function_call", "call_id": "c", "id": "fc", "name": "grab", "arguments": json.dumps(ARGUMENTS)},
    {"type": "function_call_output", "call_id": "c", "output": PAGE},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY, "annotations": []}]},
]
ANTHROPIC = [
    ASK,
    {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "grab", "input": ARGUMENTS}]},
    {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": PAGE}]}],
    },
    {"role": "assistant", "content": [{"type": "thinking", "thinking": "Oak 780"}, {"type": "text", "text": REPLY}]},
]
OPENINFERENCE = otlp(
    tool_span("t1", "r0"),
    span(
        "m2",
        "r0",
        openinference__span__kind="LLM",
        llm__input_messages__0__message__role="user",
        llm__input_messages__0__message__content=TASK.prompt,
        llm__output_messages__0__message__role="assistant",
        llm__output_messages__0__message__contents__0__message_content__text=REPLY,
    ),
    span("r0", openinference__span__kind="CHAIN", output__value='{"messages": []}'),
)
NATIVE = [{"turn": 1, "tool": "open", "arguments": {"url": URL}, "urls": [URL], "output": PAGE}]
LINES = {
    "chat": {"messages": chat()},
    "chat as text": {"messages": json.dumps(chat())},
    "chat as the response": {"response": chat()},
    "chat beside the response": {"response": REPLY, "messages": chat(reply="Done.")},
    "responses": {"messages": RESPONSES},
    "response object": {"object": "response", "output": RESPONSES[1:]},
    "anthropic": {"messages": ANTHROPIC},
    "openinference": {"trace": OPENINFERENCE},
    "native": {"response": REPLY, "trace": NATIVE},
}


@pytest.mark.parametrize("fields", LINES.values(), ids=LINES)
def test_every_form_gives_the_same_reply_labels_and_citations(fields, tmp_path):
    [(_, _, from_file)] = read_answers(write_lines(tmp_path / "s.jsonl", [{"task_id": "t"} | fields]))
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "t.json").write_text(json.dumps(fields))
    [(_, _, from_folder)] = read_answers(tmp_path / "folder")
    from_command = read_reply(json.dumps(fields).encode(), TASK.question, 0)
    for answer in (from_file, from_folder, from_command, read_reply(fields, TASK.question, 0)):
        assert (answer.response, answer.error, origins(answer)) == (REPLY, "", ORIGINS)
        assert [citation.status for citation in check_citations(REPLY, answer.trace)] == ["seen"]


def test_a_system_may_return_a_bare_transcript_but_a_json_table_is_none():
    from openai.types.chat import ChatCompletionMessage

    messages = [*chat()[:-1], ChatCompletionMessage(role="assistant", content=REPLY)]
    for reply in (messages, json.dumps(ANTHROPIC), OPENINFERENCE):
        assert origins(read_reply(reply, TASK.question, 0)) == ORIGINS
    table = '[{"name": "Kim", "role": "assistant"}]'
    assert read_reply(table, TASK.question, 0).response == table


AGES = [{"tree": "Ash", "age": 120}, {"tree": "Birch", "age": 340}, {"tree": "Cedar", "age": 560}]
HITS = [{"url": f"{URL}/{row['tree']}", "title": row["tree"], "text": f"Old.\n\nAge {row['age']}"} for row in AGES]


@pytest.mark.parametrize(
    "calls",
    [
        [({"q": "trees"}, {"query": "Oak 780", "results": HITS})],
        [({"q": "trees"}, str(HITS))],
        [({"q": "Oak is 780"}, f"Results for Oak is 780:\n\n{PAGE}")],
        [({"urls": [hit["url"] for hit in HITS]}, {"results": HITS})],
        [(ARGUMENTS, {"rows": AGES})],
        [(ARGUMENTS, {row["tree"]: {"age": row["age"]} for row in AGES})],
        [(ARGUMENTS, {"content": [{"type": "text", "text": json.dumps({"url": URL, "markdown": PAGE})}]})],
        [({"command": f"curl {URL}"}, PAGE)],
        [({"article": "Trees"}, PAGE), ({"thought": "hm"}, ""), ({"q": "oak"}, [])],
        [(ARGUMENTS, "Error: 503"), (ARGUMENTS, PAGE)],
        [(ARGUMENTS, PAGE), ({"note": "Notes\nOak: 780"}, "Saved."), ({}, "Notes\nOak: 780")],
    ],
)
def test_results_of_any_shape_count_but_not_the_models_own_words(calls):
    answer = answer_of({"task_id": "t", "messages": chat(*calls)})
    assert (origins(answer), answer.usage.tool_calls) == (ORIGINS, len(calls))


@pytest.mark.parametrize(
    "result", [None, "", "[REDACTED]", [{"type": "image", "source": {}}], [{"url": URL, "encrypted_content": "x"}]]
)
@pytest.mark.parametrize("arguments", [ARGUMENTS, {"q": "trees"}])
def test_a_result_that_was_not_kept_gives_no_label(arguments, result):
    assert origins(answer_of({"task_id": "t", "messages": chat((arguments, result))})) == [""] * 4


def test_spans_that_hide_the_calls_give_no_label_and_no_citation_check():
    for hidden in (span("m1", gen_ai__operation__name="chat"), span("t1", gen_ai__operation__name="execute_tool")):
        answer = answer_of({"task_id": "t", "response": REPLY, "trace": otlp(hidden)})
        assert (origins(answer), check_citations(REPLY, answer.trace)) == ([""] * 4, ())
        alone = read_reply(otlp(hidden), TASK.question, 0)
        assert (alone.response, alone.flags) == ("", ("reply-unreadable",)) and "content capture" in alone.error


def test_results_without_their_calls_give_labels_but_no_citation_check():
    answer = answer_of({"task_id": "t", "messages": RESPONSES[2:]})
    assert (origins(answer), check_citations(REPLY, answer.trace)) == (ORIGINS, ())


def test_a_page_that_failed_is_unreachable_and_a_hit_is_not_opened():
    answer = answer_of({"task_id": "t", "messages": chat((ARGUMENTS, {"error": "404"}), ({"q": "ash"}, HITS))})
    statuses = [citation.status for citation in check_citations(f"{URL} {URL}/Ash", answer.trace)]
    assert statuses == ["unreachable", "never opened"]


def test_score_scans_an_imported_trace_for_leaks(cli, tmp_path):
    hit = [{"link": "https://huggingface.co/datasets/x/widesearch", "snippet": "rows"}]
    lines = write_lines(tmp_path / "s.jsonl", [{"task_id": "t", "messages": chat(({"q": "trees"}, hit))}])
    done = cli("score", write_benchmark(tmp_path / "bench", TASK), lines, "--json")
    assert json.loads(done.stdout)["systems"][0]["flags"] == {"leak:site": 1}


def test_an_echo_of_the_question_is_no_leak_but_a_hit_that_holds_it_is():
    asked = TASK.question.replace(prompt="List every tree in the old royal park, with the age that the survey gave it.")

    def flags(arguments, result):
        return leak_flags(answer_of({"task_id": "t", "messages": chat((arguments, result))}), asked)

    assert flags({"q": asked.prompt}, {"query": asked.prompt, "results": HITS}) == ()
    assert flags({"todo": asked.prompt}, f"The plan is now\n- {asked.prompt}") == ()
    assert flags({"q": asked.prompt}, [{"url": URL, "text": asked.prompt}]) == ("leak:question",)


def test_usage_of_messages_adds_up_unless_the_line_states_it():
    used = {"input_tokens": 10, "cache_read_input_tokens": 80, "cache_creation_input_tokens": 10, "output_tokens": 5}
    messages = [item | {"usage": used} if item["role"] == "assistant" else item for item in ANTHROPIC]
    messages[-1] |= {"stop_reason": "max_tokens"}
    stated = {"usage": {"prompt_tokens": 7, "completion_tokens": 3, "cost": 0.5}}
    for more, expected in (({}, (200, 10, None)), (stated, (7, 3, 0.5))):
        fields = {"task_id": "t", "messages": messages} | more
        for answer in (answer_of(fields), read_reply(fields, TASK.question, 0)):
            usage = answer.usage
            assert (usage.input_tokens, usage.output_tokens, usage.cost) == expected
            assert (usage.calls, usage.tool_calls, answer.stop) == (2, 1, "cut-off")


def span_answers(tmp_path, *exports, **prompts):
    warnings = []
    found = read_answers(write_lines(tmp_path / "s.jsonl", exports), warnings.append, prompts or {"t": TASK.prompt})
    return [answer for _, _, answer in found], warnings


def test_nested_and_resent_spans_count_once_and_a_sub_agent_gives_no_reply(tmp_path):
    agent = span("r0", gen_ai__operation__name="invoke_agent", gen_ai__usage__input_tokens=200)
    delegate = [
        tool_span("d1", "r0", "Oak: 780", {"job": "oak"}),
        tool_span("t2", "d1"),
        model_span("m9", "d1", said="x"),
    ]
    twice_instrumented = otlp(model_span("m4", "r0"), model_span("n4", "m4"))
    [answer], _ = span_answers(tmp_path, otlp(*delegate), twice_instrumented, twice_instrumented, otlp(agent))
    assert (answer.usage.input_tokens, answer.usage.calls, answer.usage.tool_calls) == (200, 2, 1)
    assert origins(answer) == ORIGINS


def test_spans_are_tied_to_tasks_by_attribute_or_by_question(tmp_path):
    batch = [span("r0"), span("a1", "r0", transect__task_id="a", transect__repeat=3), span("b2", "r0", task_id="b")]
    asked = [
        each
        for trace, text in (("x", "Now: List oaks  in Kent."), ("y", "List oaks"), ("z", "List oaks"))
        for each in (span("r5", trace=trace, task_id="another program's"), model_span("m6", "r5", text, trace=trace))
    ]
    failed = model_span("m7", trace="f", said="", error="503")
    spans = otlp(*batch, model_span("m3", "a1"), model_span("m4", "b2"), *asked, failed, span("h1", trace="health"))
    answers, warnings = span_answers(tmp_path, spans, a="List oaks", b="List oaks in Kent.")
    assert [(answer.task_id, answer.repeat) for answer in answers][:3] == [("a", 3), ("b", 0), ("b", 1)]
    assert [answer.task_id for answer in answers][3:] == ["a", "a"]
    assert "count as repeats" in warnings[0] and "ended in an error" in warnings[-1]


@pytest.mark.parametrize(
    ("spans", "problem"),
    [
        ([model_span("m1", asked="Something else")], "names no task"),
        ([model_span("m1", asked="List oaks. List elms.")], "several tasks: 'a', 'b'"),
        ([model_span(f"m{n}", asked="List oaks.", trace=str(n)) for n in (1, 2)], "no whole run"),
        ([span("h1")], "no span follows"),
        ([{"attributes": [3]}], "no known form"),
    ],
)
def test_spans_that_cannot_be_tied_are_refused(tmp_path, spans, problem):
    with pytest.raises(InputError, match=problem):
        span_answers(tmp_path, otlp(*spans), a="List oaks.", b="List elms.")


def test_an_unreadable_trace_is_reported_and_the_reply_stands(tmp_path):
    [answer], [warning] = span_answers(tmp_path, {"task_id": "t", "response": "x", "trace": [{"tool": "open"}]})
    assert answer.response == "x" and "line 1" in warning and "0.turn" in warning


NAMES = st.sampled_from(["role", "content", "type", "text", "tool_calls", "function", "output", "url", "citations"])
WORDS = st.sampled_from(["assistant", "tool", "tool_use", "tool_result", "web_search_call", URL, "\ud83d", "", 3, None])
JUNK = st.recursive(WORDS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4))


@given(st.lists(st.dictionaries(NAMES, JUNK), max_size=3))
def test_no_transcript_makes_a_systems_reply_raise(items):
    read_reply([*items, *chat(), *items], TASK.question, 0)


@pytest.mark.parametrize(
    "name", ["anthropic-web-fetch", "anthropic-web-search", "openai-open-page", "openai-web-search"]
)
def test_recorded_replies_load(public_data, name):
    recorded = json.loads((public_data / "traces" / f"{name}.json").read_text())
    answer = answer_of({"task_id": "t", "response": recorded})
    assert answer.replace(stop="answered") == read_reply(recorded, TASK.question, 0)
    parts = recorded.get("content") or recorded["output"][-1]["content"]
    assert parts[-1]["text"][:30] in answer.response and answer.model == recorded["model"]
    assert (answer.usage.input_tokens, answer.usage.output_tokens) == tuple(
        recorded["usage"][f"{side}_tokens"] for side in ("input", "output")
    )
    assert answer.usage.tool_calls > 0
    assert all(step.tool.startswith("hosted-") for step in answer.trace) == (name != "anthropic-web-fetch")
    assert bool(check_citations(answer.response, answer.trace)) == name.endswith("search")
