"""The CPU cost and the rate of model calls, without a judge: `python -m benchmarks.model_calls [--provider NAME]`.

A stand-in server in another process answers after 200 ms; 64 calls of 20 kB go at once, and each reply is cached.
"""

import argparse
import asyncio
import os
import tempfile
import time

from tests.standins.model_server import in_own_process, spec_at
from transect.models.protocol import Message, Request
from transect.models.session import Models
from transect.models.settings import ModelSettings

DELAY, AT_ONCE = 0.2, 64
NAMES = {"anthropic": "claude-sonnet-4-6", "gemini": "gemini-3.5-flash", "openrouter": "openai/gpt-4.1"}
REPORT = Message("user", "A sentence of the report, with a figure of 12.5% [3]. " * 370, ends_prefix=True)


def verdict(call):
    return '{"explanation": "The second section states it.", "quote": "A sentence of the report", "met": true}'


async def measure(spec: str, calls: int) -> None:
    async def work(numbers) -> None:
        for number in numbers:
            await model.ask(Request((Message("system", "Judge it."), REPORT, Message("user", f"Criterion {number}"))))

    async with Models(ModelSettings(concurrency=AT_ONCE)) as models:
        model = models.get(spec)
        started = time.process_time()
        await work([-1])
        print(f"first call, with imports: {time.process_time() - started:.1f} s of CPU")
        for label in ("sent", "from the cache"):
            numbers = iter(range(calls))
            wall, cpu = time.perf_counter(), time.process_time()
            await asyncio.gather(*(work(numbers) for _ in range(2 * AT_ONCE)))
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            share = f", {calls * DELAY / AT_ONCE / wall:.0%} of the ideal rate" if label == "sent" else ""
            print(f"{calls} calls {label}: {1000 * cpu / calls:.2f} ms of CPU each, {calls / wall:.0f} a second{share}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--provider", default="openai-chat")
    parser.add_argument("--calls", type=int, default=3200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, in_own_process("benchmarks.model_calls:verdict", delay=DELAY) as url:
        os.environ["TRANSECT_CACHE_DIR"] = folder
        asyncio.run(measure(spec_at(url, options.provider, NAMES.get(options.provider, "gpt-4.1")), options.calls))


if __name__ == "__main__":
    main()
