"""Protection against server-side request forgery (SSRF): pages may come only from public addresses.

A model chooses which pages to open, and a prompt injection in one page can tell it to open another.
"""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from transect.web.protocol import PageError, UnreachableError

_NAT64 = IPv6Network("64:ff9b::/96")


def is_public(address: str) -> bool:
    """Whether an IP address, or the IPv4 address embedded in it, is on the public internet."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        inner = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner:
            return is_public(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


async def resolve(host: str) -> list[str]:
    """A host's IP addresses."""
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


@dataclass(frozen=True)
class AddressGuard:
    """Resolves a host, and refuses it if any of its addresses is not permitted."""

    resolver: Callable[[str], Awaitable[list[str]]] = resolve
    permits: Callable[[str], bool] = is_public

    async def addresses(self, host: str) -> list[str]:
        """The checked addresses of a host. Connect to these: a second look-up could give others (DNS rebinding)."""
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
