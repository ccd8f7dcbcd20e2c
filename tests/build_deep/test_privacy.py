import json
import os
import re
from pathlib import Path

import pytest

from tests.standins.deep_builder import echoing, fenced, part_of, planted_details, traffic, written_bytes
from tests.standins.model_server import Fail, Say
from transect.build.deep.pii import CARD, EMAIL, LONG_NUMBER, NATIONAL_ID, PHONE, find_pii
from transect.build.deep.privacy import COPIED, why_held_back
from transect.records import digest

# Every detail here is made up.
DETAILS = {
    EMAIL: [
        "jo.doe+x@example.org", "JO@EXAMPLE.CO.KR로 보내", "邮箱是jodoe@example.cn谢谢", "jo (at) example (dot) org",
        "jo at example dot org", "jo.doe at example.org", "jodoe at gmail.com", "jo @ example . com", "jodoe@naver",
        "j o d o e @ e x a m p l e . o r g", "jo＠example．org", "jo%40example.org", "jo&#64;example.org",
        "jo\u200b@exam\u200bple.org", "jodoe 골뱅이 네이버 닷컴", "jodoe艾特example点com", "홍길동@예시.한국",
        "jodoe#qq.com", "jodoe★gmail.com", "jodoe☆docomo.ne.jp", "jodoeアットマークexample.jp",
        "mail me: jo at example.org",
    ],
    PHONE: [
        "+1 415 555 2671", "(415) 555-2671", "415.555.2671", "555-2671", "call 5552671", "010-1234-5678",
        "01012345678로", "010-2019-2020", "010ㅡ1234ㅡ5678", "02) 312-4567", "+82-10-1234-5678", "手机13812345678",
        "138 1234 5678", "０１０－１２３４－５６７８", "0 1 0 1 2 3 4 5 6 7 8", "공일공-일이삼사-오육칠팔입니다",
        "공일공에 1234에 5678", "幺三八一二三四五六七八", "壹叁捌壹贰叁肆伍陆柒捌", "O1O-1234-5678", "٠١٠١٢٣٤٥٦٧٨",
        "four one five five five five two six seven one", "06 12 34 56 78", "9123 4567", "①③⑧①②③④⑤⑥⑦⑧",
        "06.12.34.56.78", "13800000000", "138的1234的5678",
    ],
    CARD: ["4111 1111 1111 1111", "4111-1111-1111-1111", "378282246310005", "４１１１１１１１１１１１１１１１"],
    NATIONAL_ID: [
        "123-45-6789", "900101-1234567", "9001011234567", "900101 - 2******", "11010519491231002X",
        "110105 19491231 002x", "110105********002X", "AB 12 34 56 C", "A123456(7)", "S1234567D", "12345678Z",
        "ABCDE1234F", "RSSMRA85T10A562S", "M12345678", "L01X00T47", "85.07.30-133.28",
    ],
    LONG_NUMBER: ["010-****-5678", "138****5678", "**** **** **** 4242", "DE89 3704 0044 0532 0130 01",
                  "4111-11**-****-1111"],
}  # fmt: skip
HARMLESS = [
    "from 2019-2023", "in 2019, 2020, 2021 and 2022", "2020-01-01 - 2024-12-31", "as of 31/12/2024", "FY2023-24 (2024)",
    "$1,250,000,000", "12,345,678.90 won", "1,000,000,000이다", "1 000 000 000 euros", "1500000000 won", "100-1000 mg",
    "10, 20, 50, 100 and 200 mg", "0.001, 0.005, 0.010", "ISBN 978-3-16-148410-0", "doi:10.1038/s41586-020-2649-2",
    "CVE-2021-44228", "NCT04368728", "arXiv:2602.11685", "pass@10. Then", "available at example.com", "RFC 9110 (2022)",
    "2024년 3월 15일 이사", "二〇一九年至二〇二三年", "2019、2020、2021年", "2024. 3. 15. 기준", "ISO 27001:2022",
    "one or two of the three", "Regulation (EU) 2016/679", "Python 3.11.4", "look at the dot plot",
    "an RTX4090Ti", "the drug LY3298176x", "rated 4★ on example.com",
]  # fmt: skip


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind, texts in DETAILS.items() for text in texts])
def test_a_detail_is_found(kind, text):
    assert kind in {detail.kind for detail in find_pii(f"Here: {text}, thanks")}


@pytest.mark.parametrize("text", HARMLESS)
def test_dates_amounts_and_references_are_not_details(text):
    assert find_pii(f"Compare {text} please") == []


@pytest.mark.parametrize("before", ["", "in 2024 ", "on 2024-01-05, ", "room 12 ", "1,000 ", "ISBN 9783161484100 "])
@pytest.mark.parametrize("after", ["", " 2024", ", 3 times", "이에요"])
def test_a_detail_is_found_beside_other_numbers(before, after):
    assert [text for text, _ in planted_details(100, seed=1) if not find_pii(before + text + after)] == []


@pytest.mark.parametrize("filler", ["x", "*", "o", "1, ", "at "])
def test_a_long_run_of_one_thing_is_no_trap_for_the_patterns(filler):
    assert why_held_back("What drives housing costs?", [f"123 {filler * 2000}"]) == ""


QUERY = "My card 4111 1111 9876 1111 was refused, write to minsu.k77@example.org: why do banks block foreign payments?"


@pytest.mark.parametrize(
    ("raw", "rewrite", "fault"),
    [
        (QUERY, "For what reasons are card transactions abroad declined in 2024?", ""),
        (QUERY, "Why was a card with 119876 in it declined?", LONG_NUMBER),
        (QUERY, "Why was a card ending in 1111 declined?", LONG_NUMBER),
        (QUERY, "Minsu K77 wants to know about declined cards", EMAIL),
        ("what is a bond ladder", "Explain in depth: What is a BOND ladder?", COPIED),
        (
            "what is a bond ladder and is it safe for my mum",
            "What is a bond ladder, and is it safe for my mom?",
            COPIED,
        ),
        ("전세 보증금을 못 받고 있는데 어떻게 해야 하나요", "전세보증금을 못받고 있는데 어떻게 해야 하나요?", COPIED),
        ("전세 보증금을 못 받고 있는데 어떻게 해야 하나요", "전세 보증금 반환이 지연될 때 임차인의 구제 수단은?", ""),
        (
            "我的房东不退押金而且一直不接电话我现在应该怎么办才好呢真的很着急",
            "请从法律角度详细研究：房东不退押金而且一直不接电话我现在应该怎么办，并列出各地的规定和案例",
            COPIED,
        ),
        (
            "so whats the deal with the Family Educational Rights and Privacy Act lol",
            "Which duties does the Family Educational Rights and Privacy Act place on schools?",
            "",
        ),
    ],
)
def test_parts_of_details_and_copies_are_held_back(raw, rewrite, fault):
    assert why_held_back(rewrite, [raw]) == fault


def test_an_earlier_message_may_not_be_copied_either():
    earlier = "I am being treated for a rare condition in a small town"
    assert why_held_back(f"{earlier}. What next?", ["and then?", earlier]) == COPIED
    assert why_held_back("Is there no alternative?", ["what else is there", "no"]) == ""


def everything_written(bench):
    return written_bytes(bench.out, Path(os.environ["TRANSECT_CACHE_DIR"])) + bench.printed


def test_200_planted_details_reach_no_byte_and_no_other_model(bench):
    details = planted_details(200)
    rows = traffic({"Finance": (100, 0), "Law": (60, 0), "Medicine": (40, 0)})
    for at, (row, (written, _)) in enumerate(zip(rows, details, strict=True)):
        words = row["query"].split()
        row["query"] = " ".join([*words[: at % 12], written, *words[at % 12 :]])
    bench.write(rows)
    bench.private.respond = echoing
    result = bench.build("--candidates", 200, *bench.tested_by("alpha"), tasks=10)

    assert [sum(task.category == name for task in bench.tasks) for name in ("Finance", "Law", "Medicine")] == [5, 3, 2]
    held = [drop for drop in result["drops"] if drop["reason"].startswith("held back for privacy")]
    assert 20 < len(held) < 180
    seen = everything_written(bench) + "".join(call.text for call in bench.public.calls) + str(bench.site.requests)
    assert bench.tasks[0].prompt in seen and {part_of(call) for call in bench.private.calls} == {"domains", "rewrite"}
    secrets = [text for pair in details for text in pair]
    secrets += [text for row in rows for text in (row["query"], row["user_id"], digest(row["query"])[:8])]
    assert [secret for secret in secrets if secret in seen] == []
    prompts = " ".join(re.findall(r"Assess [^\n\"]*", seen))
    assert [mark for _, mark in details if mark[:7] in prompts or mark[-7:] in prompts] == []


def test_without_the_check_the_same_search_finds_details(bench, monkeypatch):
    monkeypatch.setattr("transect.build.deep.sample.why_held_back", lambda *_: "")
    details = planted_details(20)
    bench.write([{"query": f"about gout {written}", "feedback": "down"} for written, _ in details])
    bench.private.respond = echoing
    bench.build("--mix", "any", "--candidates", 20, "--prompts-only")
    assert any(written in everything_written(bench) for written, _ in details)


@pytest.mark.parametrize(
    "leak",
    [
        lambda text: Fail(400, f"cannot process: {text}"),
        lambda text: Fail(401, f"bad key for: {text}"),
        lambda text: Fail(500, text),
        lambda text: Fail(200, body=json.dumps({"echo": text}).encode()),
        lambda text: text,
        lambda text: Say(text, finish="length"),
        lambda text: Say(text, finish="refusal"),
        lambda text: json.dumps({"question": [text], "displeased": text, "domains": text}),
        lambda text: json.dumps(
            {"question": "Assess gout?", "language": text, "displeased": True, "why": text, "domains": [text] * 2}
        ),
    ],
)
def test_no_reply_or_error_carries_a_query_out(bench, leak):
    bench.write([{"query": "zebrafinch one", "feedback": "down"}, {"query": "zebrafinch b", "follow_up": "zebrafinch"}])
    bench.private.respond = lambda call: leak(call.last)
    done = bench.cli(*bench.arguments())
    bench.printed = done.stdout + done.stderr
    assert "zebrafinch" in bench.private.calls[0].last and done.returncode in (0, 1, 3)
    assert "zebrafinch" not in everything_written(bench)


def test_a_library_that_is_asked_to_log_its_requests_logs_no_query(bench, caplog):
    bench.write([{"query": "zebrafinch one", "feedback": "down"}])
    with caplog.at_level("DEBUG"), caplog.at_level("DEBUG", "anthropic"):
        bench.build("--mix", "any", "--prompts-only", "--rewriter", bench.private.spec("anthropic"))
    assert "zebrafinch" in bench.private.calls[0].last and "zebrafinch" not in caplog.text


def test_a_held_back_rewrite_gets_one_more_try(bench):
    bench.write([{"query": "why is my rent so high", "feedback": "down"}])

    def respond(call):
        again = "held back for privacy (copy of its input)" in call.last
        return json.dumps({"question": "What drives housing costs?" if again else fenced(call.last, "query")})

    bench.private.respond = respond
    bench.build("--mix", "any")
    assert bench.tasks[0].prompt.startswith("What drives housing costs?") and bench.private.count == 2


def test_nothing_that_is_kept_depends_on_a_query_alone(bench):
    """Or whoever has the folder could confirm a guess by building from it."""
    marks = []
    for name in ("one", "two"):
        bench.out = bench.folder / name
        bench.build("--prompts-only")
        journals = [(bench.out / "build" / f"{stage}.jsonl").read_text() for stage in ("state", "sample", "rewrite")]
        marks.append(set(re.findall(r"\b[0-9a-f]{8,}\b", "".join(journals))))
    assert marks[0] and not marks[0] & marks[1]


@pytest.mark.parametrize("field", ["query", "contact", "session"])
def test_a_domain_field_that_holds_something_else_is_refused(bench, field):
    rows = traffic({"Law": (101, 0)})
    bench.write([row | {"contact": "jo@example.org", "session": f"s{at}"} for at, row in enumerate(rows)])
    bench.build("--field", f"domain={field}", code=2)
    assert "would be copied" in bench.printed and not bench.out.exists()
