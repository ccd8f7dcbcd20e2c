"""A model server whose replies a person or a model writes by hand, through files.

    python -m benchmarks.relay serve DIR           prints its address, for the model `openai-chat:ROLE@ADDRESS`
    python -m benchmarks.relay next DIR/ROLE       waits for that role's next request, and prints it
    python -m benchmarks.relay reply DIR/ROLE      answers it with the JSON on stdin, and then does the same

A reply is `{"text": "...", "calls": [{"name": "search", "arguments": {...}}]}`, and either field may be left out.
Each role has a folder of its own, so that one player need not see another's work. A request is printed without the
messages that the one before it had too. Tokens are counted on the whole request, with Transect's own estimate.
"""

import argparse
import asyncio
import json
import sys
import threading
import time
from collections import Counter
from pathlib import Path

from tests.standins.model_server import ModelServer, Say
from transect.files.atomic import write_text
from transect.models.prices import estimate_tokens

POLL_SECONDS = 0.2


class Relay:
    """The function behind a `ModelServer`. Request N of a role is ROLE/N.request.txt, and its reply N.reply.json."""

    def __init__(self, folder):
        self.folder, self.requests, self.shown = folder, Counter(), {}

    async def __call__(self, call):
        folder = self.folder / call.model
        folder.mkdir(parents=True, exist_ok=True)
        self.requests[call.model] = number = max(self.requests[call.model], len(requests_in(folder))) + 1
        parts, shown = request_parts(call), self.shown.get(call.model, set())
        self.shown[call.model] = set(parts)
        new = [part for part in parts[:-1] if part not in shown] + parts[-1:]
        heading = f"Request {number}: {len(parts)} parts, of which {len(parts) - len(new)} are as in the last request."
        request = folder / f"{number:03}.request.txt"
        write_text(request, "\n\n".join([heading, *new]) + "\n")

        while not reply_path(request).exists():
            await asyncio.sleep(POLL_SECONDS)
        reply = json.loads(reply_path(request).read_text(encoding="utf-8"))
        calls = [(each["name"], each.get("arguments", {})) for each in reply.get("calls", ())]
        written = reply.get("text", "") + "".join(map(call_text, calls))
        sent = sum(map(estimate_tokens, parts))
        return Say(reply.get("text", ""), calls, input_tokens=sent, output_tokens=estimate_tokens(written))


def request_parts(call):
    """The tools, the schema of the reply, and each message."""
    parts = [f"[tool] {as_json(tool['function'])}" for tool in call.body.get("tools", ())]
    if call.schema:
        parts.append(f"[the reply's text must be JSON of this schema] {as_json(call.schema)}")
    for turn in call.messages:
        parts.append("\n".join([f"[{turn.role}] {turn.text}", *map(call_text, turn.tools)]))
    return parts


def call_text(call):
    name, arguments = call
    return f"{name}({as_json(arguments)})"


def as_json(value):
    return json.dumps(value, ensure_ascii=False)


def requests_in(folder):
    return sorted(folder.glob("*.request.txt"))


def reply_path(request):
    return request.with_name(request.name.replace("request.txt", "reply.json"))


def waiting_request(folder):
    return next((request for request in requests_in(folder) if not reply_path(request).exists()), None)


def print_next(folder, seconds):
    deadline = time.monotonic() + seconds
    while not (request := waiting_request(folder)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    print(f"{request}\n{request.read_text(encoding='utf-8')}" if request else f"No request came in {seconds:g} s.")


def save_reply(folder, text):
    request = waiting_request(folder) or sys.exit("No request is waiting.")
    try:
        reply = json.loads(text)
        is_valid = isinstance(reply.get("text", ""), str) and all(each["name"] for each in reply.get("calls", ()))
    except (ValueError, AttributeError, KeyError, TypeError):
        is_valid = False
    if not is_valid:
        sys.exit('Not sent. A reply is JSON: {"text": "...", "calls": [{"name": "...", "arguments": {...}}]}')
    write_text(reply_path(request), text)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("serve", "next", "reply"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--wait", type=float, default=30, help="seconds to wait for a request")
    options = parser.parse_args()
    if options.action == "serve":
        with ModelServer(Relay(options.folder), keep=False) as server:
            print(f"{server.url}/v1", flush=True)
            threading.Event().wait()
    if options.action == "reply":
        save_reply(options.folder, sys.stdin.read())
    print_next(options.folder, options.wait)


if __name__ == "__main__":
    main()
