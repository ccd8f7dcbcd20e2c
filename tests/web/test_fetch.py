"""The guard is tried on two servers of our own: 127.0.0.1 plays the public web, and 127.0.0.2 a private network."""

import asyncio
import datetime
import gzip
import ssl
import time

import pytest

from tests.standins.site import Served, Site
from transect.web.blocklist import Blocklist
from transect.web.connect import open_web
from transect.web.http import Http
from transect.web.live.fetch import Fetcher, FetchLimits
from transect.web.live.guard import AddressGuard, is_public
from transect.web.protocol import Page, PageError

NAMES = {"public.test": ["127.0.0.1"], "inside.test": ["127.0.0.2"], "both.test": ["127.0.0.1", "127.0.0.2"]}


async def resolver(host):
    return NAMES.get(host, [])


def fetch(*urls, resolver=resolver, block=(), **limits):
    """Each page, or the text of its error."""

    async def work():
        async with Http() as http:
            guard = AddressGuard(resolver, permits=lambda address: address == "127.0.0.1")
            fetcher = Fetcher(http, guard, Blocklist(block).check, FetchLimits(**{"interval": 0, **limits}))
            results = await asyncio.gather(*map(fetcher.open, urls), return_exceptions=True)
        assert all(isinstance(result, Page | PageError) for result in results), results
        return [result if isinstance(result, Page) else str(result) for result in results]

    results = asyncio.run(work())
    return results if len(urls) > 1 else results[0]


def moved(location):
    return Served(status=302, headers={"Location": location})


@pytest.fixture
def site():
    with Site({"/": "<title>Home</title><p>Hello"}) as site:
        yield site


@pytest.fixture
def inside():
    with Site({"/": "<p>Private"}, host="127.0.0.2") as inside:
        yield inside
    assert inside.requests == []


def test_address_classes():
    """A pure function: nothing is contacted."""
    private = "127.0.0.1 10.1.2.3 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 255.255.255.255"
    private += " ::1 :: fe80::1 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:7f00:1:: ::127.0.0.1"
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"]))


def test_loopback_is_refused_unless_allowed(site):
    async def work(allowed):
        async with open_web(site.settings(allow_private=allowed)) as web:
            return await web.open(site.url)

    with pytest.raises(PageError, match="private or local"):
        asyncio.run(work(False))
    assert site.requests == []
    assert asyncio.run(work(True)).text == "Hello"


@pytest.mark.parametrize("host", ["127.0.0.2", "inside.test", "both.test"])
def test_private_addresses_are_refused_however_they_are_reached(site, inside, host):
    target = f"http://{host}:{inside.port}/"
    site.pages["/go"] = moved(target)
    assert all("private or local" in error for error in fetch(target, f"{site.url}/go"))
    site.pages["/robots.txt"] = moved(target)
    assert "private or local" in fetch(site.url)


def test_the_address_that_was_checked_is_the_one_used(site):
    """The system cannot resolve this name, so the page can only have come from the checked address."""
    assert fetch(f"http://public.test:{site.port}/").text == "Hello"
    assert {seen.headers["Host"] for seen in site.requests} == {f"public.test:{site.port}"}


def test_a_name_that_turns_private_is_checked_again(site):
    answers = iter([["127.0.0.1"], ["127.0.0.2"]])

    async def turning(host):
        return next(answers)

    assert "private or local" in fetch(f"http://public.test:{site.port}/", resolver=turning)
    assert site.paths == ["/robots.txt"]


def test_a_proxy_setting_does_not_get_around_the_guard(site, inside, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", inside.url)
    assert fetch(f"http://public.test:{site.port}/").text == "Hello"


def test_certificates_are_checked_against_the_name(tmp_path, monkeypatch):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives import serialization as pem
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name, now, day = x509.Name.from_rfc4514_string("CN=public.test"), datetime.datetime.now(), datetime.timedelta(2)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("public.test")]), critical=False)
    secret = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    path = tmp_path / "site.pem"
    path.write_bytes(secret + builder.sign(key, hashes.SHA256()).public_bytes(pem.Encoding.PEM))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(path)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    monkeypatch.setitem(NAMES, "other.test", ["127.0.0.1"])
    with Site({"/": "<p>Safe"}, tls=tls) as site:
        right, wrong = fetch(f"https://public.test:{site.port}/", f"https://other.test:{site.port}/")
    assert right.text == "Safe"
    assert "CERTIFICATE_VERIFY_FAILED" in wrong


def test_only_http_is_opened(site, tmp_path):
    (tmp_path / "own.txt").write_text("text")
    urls = [(tmp_path / "own.txt").as_uri(), f"ftp://127.0.0.1:{site.port}/", "data:text/html,x", "page.html", ""]
    site.pages["/go"] = moved(urls[0])
    assert all("only addresses" in error for error in fetch(*urls, f"{site.url}/go"))


def test_bad_addresses_are_page_errors(site):
    site.pages["/go"] = moved("http://[")
    urls = ["http://[", "http://a b/", "http://public.test:99999/", "http://xn--/", "http://none.test/", "http://\0"]
    urls += [f"http://me:secret@public.test:{site.port}/", f"{site.url}/go", f"{site.url}/gone"]
    assert all(isinstance(error, str) for error in fetch(*urls))


def test_redirects_are_followed_up_to_a_limit(site):
    site.pages |= {"/a": moved("b"), "/b": moved("/#top"), "/loop": moved("/loop")}
    page, error = fetch(f"{site.url}/a", f"{site.url}/loop", redirects=3)
    assert page == Page(f"{site.url}/", "Home", "Hello")
    assert error == "more than 3 redirects"
    assert site.paths.count("/loop") == 4


def test_both_spellings_of_an_address_open(site):
    site.pages["/서울"] = "<p>City"
    assert set(fetch(f"{site.url}/서울", f"{site.url}/%EC%84%9C%EC%9A%B8")) == {Page(f"{site.url}/서울", "", "City")}


def test_a_redirect_to_a_blocked_page_is_not_fetched(site):
    site.pages |= {"/short": moved("/answers/1"), "/answers/1": "<p>Gold"}
    assert "blocked" in fetch(f"{site.url}/short", block=["127.0.0.1/answers"])
    assert "/answers/1" not in site.paths


def test_size_is_limited_after_decompression(site):
    def packed(data):
        return Served(data, headers={"Content-Encoding": "gzip"})

    site.pages |= {
        "/small": packed(gzip.compress(b"<p>Packed")),
        "/bomb": packed(gzip.compress(b"a" * 5_000_000)),
        "/endless": Served(iter(lambda: b"a" * 10_000, None)),
        "/cut": packed(gzip.compress(b"<p>Packed")[:-9]),
        "/damaged": packed(b"not gzip"),
    }
    small, *errors = fetch(*(site.url + path for path in list(site.pages)[1:]), max_bytes=100_000)
    assert small.text == "Packed"
    assert all(why in error for why, error in zip(["larger", "larger", "cut off", "damaged"], errors, strict=True))


def test_a_dripping_page_runs_out_of_time(site):
    site.pages["/drip"] = Served(iter(lambda: time.sleep(0.02) or b"a", None))
    assert "did not finish" in fetch(f"{site.url}/drip", seconds=0.3)


def test_robots(site):
    site.pages |= {
        "/robots.txt": "User-agent: Transect\nDisallow: /closed",
        "/closed": "<p>No",
        "/go": moved("/closed"),
    }
    page, *errors = fetch(site.url, f"{site.url}/closed", f"{site.url}/go")
    assert page.text == "Hello"
    assert all("robots.txt" in error for error in errors)
    assert sorted(site.paths) == ["/", "/go", "/robots.txt"]
    site.pages["/robots.txt"] = Served(status=500)
    assert "HTTP 500 for its robots.txt" in fetch(site.url)


@pytest.mark.parametrize(("robots", "interval"), [("", 0.1), ("User-agent: *\nCrawl-delay: 0.1", 0)])
def test_requests_to_one_host_are_spaced(site, robots, interval):
    site.pages["/robots.txt"] = robots
    started = time.monotonic()
    fetch(*(f"http://public.test:{site.port}/?{n}" for n in range(3)), interval=interval)
    assert time.monotonic() - started >= 0.29  # a lower bound, which load cannot break


def test_a_page_is_fetched_once_and_no_cookie_is_kept(site):
    replies = iter([Served(status=503, headers={"Set-Cookie": "id=1", "Retry-After": "0"}), "<p>Back"])
    site.pages["/"] = lambda seen: next(replies)
    assert [page.text for page in fetch(f"{site.url}/", f"{site.url}/#part", f"{site.url}/")] == ["Back"] * 3
    assert [seen.headers["Cookie"] for seen in site.requests] == [None] * 3
