import asyncio
from contextlib import aclosing

import pytest

from transect.concurrency import map_concurrently, ordered_gather


async def pause(turns):
    for _ in range(turns):
        await asyncio.sleep(0)


@pytest.mark.parametrize("limit", [1, 2, 5])
def test_results_come_in_order_with_the_limit_reached_and_kept(limit):
    running, counts = set(), []

    async def work(number):
        running.add(number)
        counts.append(len(running))
        await pause(1 + number * 7 % 11)
        running.remove(number)
        return number

    assert asyncio.run(map_concurrently(work, range(30), limit=limit)) == list(range(30))
    assert max(counts) == limit


def test_a_slow_item_holds_up_no_other():
    finished = []

    async def work(number):
        await pause(1000 if number == 0 else 1)
        finished.append(number)

    asyncio.run(map_concurrently(work, range(20), limit=2))
    assert finished == [*range(1, 20), 0]


def test_an_error_cancels_the_running_work_and_waits_for_its_cleanup():
    started, cleaned = [], []

    async def work(number):
        started.append(number)
        if number == 2:
            raise KeyError(number)
        try:
            await pause(1000)
        except asyncio.CancelledError:
            await pause(3)
            cleaned.append(number)
            raise

    with pytest.raises(KeyError):
        asyncio.run(map_concurrently(work, range(20), limit=3))
    assert (started, cleaned) == ([0, 1, 2], [0, 1])


def test_a_stream_keeps_few_results_behind_a_slow_item():
    started = []

    async def work(number):
        started.append(number)
        await pause(1000 if number == 0 else 1)
        return len(started)

    async def main():
        async with aclosing(ordered_gather(work, range(50), capacity=4)) as results:
            return [result async for result in results]

    results = asyncio.run(main())
    assert (results[0], len(results)) == (5, 50)
