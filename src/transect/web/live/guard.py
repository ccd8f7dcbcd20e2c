"""Which addresses a page may come from. Models choose the pages, and pages can steer models."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from transect.web.protocol import PageError, UnreachableError

_NAT64 = IPv6Network("64:ff9b::/96")


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        inner = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner:
            return is_public(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


@dataclass(frozen=True)
class Guard:
    resolver: Callable[[str], Awaitable[list[str]]] = resolve
    permits: Callable[[str], bool] = is_public

    async def addresses(self, host: str) -> list[str]:
        """The addresses to connect to. Resolving the name a second time could give others."""
        try:
            found = [str(ip_address(host))]
        except ValueError:
            try:
                found = await self.resolver(host)
            except (OSError, UnicodeError):
                found = []
        if not found:
            raise UnreachableError(f"the host {host} was not found")
        if not all(map(self.permits, found)):
            raise PageError(f"{host} is a private or local address, which this run does not allow")
        return found
