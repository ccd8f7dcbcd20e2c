import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from tenacity import RetryError, Retrying, retry_always, stop_after_attempt

from transect.backoff import parse_retry_after, retry_wait


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": " 7 "}, 7),
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "9", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "Wed, 21 Oct 99999 07:28:00 GMT"}, None),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "-3"}, None),
        ({}, None),
    ],
)
def test_retry_after_forms(headers, seconds):
    assert parse_retry_after(headers) == seconds


def test_retry_after_as_a_future_date():
    assert parse_retry_after({"retry-after": formatdate(time.time() + 3600, usegmt=True)}) == pytest.approx(
        3600, abs=60
    )


class BusyError(Exception):
    retry_after = 30


def raise_busy():
    raise BusyError


def waits(attempt):
    slept = []
    with pytest.raises(RetryError):
        Retrying(wait=retry_wait, stop=stop_after_attempt(6), retry=retry_always, sleep=slept.append)(attempt)
    return slept


def test_waits_double_up_to_a_cap():
    for wait, most in zip(waits(lambda: None), (0.5, 1, 2, 4, 4), strict=True):
        assert 0.7 * most <= wait <= most


def test_the_server_sets_the_shortest_wait():
    assert waits(raise_busy) == waits(lambda: SimpleNamespace(retry_after=30)) == [30] * 5
    assert 0 < sum(waits(lambda: SimpleNamespace(retry_after=0))) < 3
