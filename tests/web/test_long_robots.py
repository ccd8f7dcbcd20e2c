import asyncio

import pytest

from tests.standins.site import Site
from transect.web.connect import open_web
from transect.web.protocol import PageError


@pytest.mark.parametrize("rule_starts_at", [505_000, 512_000 - len("Disallow: /")])
def test_robots_txt_is_read_to_512_000_bytes_and_no_rule_is_cut(rule_starts_at):
    robots = "User-agent: *\n#".ljust(rule_starts_at - 1, "-") + "\nDisallow: /private\n"

    async def work(site):
        async with open_web(site.settings()) as web:
            assert (await web.open(f"{site.url}/public")).text == "Open"
            with pytest.raises(PageError, match="robots"):
                await web.open(f"{site.url}/private")

    with Site({"/robots.txt": robots, "/public": "<p>Open", "/private": "<p>Closed"}) as site:
        asyncio.run(work(site))
