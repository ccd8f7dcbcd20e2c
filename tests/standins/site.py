"""A loopback web site, with a search endpoint in SearXNG's format. It proves mechanics, never quality."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from transect.web.settings import WebSettings


@dataclass
class Served:
    """A reply. `body` is text, bytes, a dict or list to send as JSON, or an iterator of bytes to stream."""

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Seen:
    """A request that the site got."""

    method: str
    path: str
    query: dict
    headers: object
    body: bytes


class Site:
    """`pages` maps a path to HTML, a `Served`, or a function from a `Seen` to either. It may be changed while serving.

    Unless `pages` has "/search", that path ranks the HTML pages by how many of the query's words they hold.
    """

    def __init__(self, pages=None, host="127.0.0.1", tls=None):
        self.pages = dict(pages or {})
        self.requests = []
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http{'s' if tls else ''}://{host}:{self.port}"
        self.spec = f"searxng@{self.url}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def settings(self, **changes):
        return WebSettings(**{"spec": self.spec, "allow_private": True, **changes})

    @property
    def paths(self):
        return [seen.path for seen in self.requests]

    def reply(self, seen):
        self.requests.append(seen)
        found = self.pages.get(seen.path, self._search if seen.path == "/search" else Served("Not found", 404))
        found = found(seen) if callable(found) else found
        return found if isinstance(found, Served) else Served(found)

    def _search(self, seen):
        words = set(re.findall(r"\w+", seen.query.get("q", "").lower()))
        ranked = []
        for path, html in self.pages.items():
            if isinstance(html, str) and path != "/robots.txt":
                title = next(iter(re.findall(r"<title>(.*?)</title>", html)), path)
                text = " ".join(re.sub(r"<[^>]*>", " ", html).split())
                score = sum((word in text.lower()) + 2 * (word in title.lower()) for word in words)
                if score:
                    ranked.append((-score, path, {"url": self.url + path, "title": title, "content": text[:160]}))
        return {"results": [hit for *_, hit in sorted(ranked)[:20]], "unresponsive_engines": []}


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        target = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = Seen(self.command, unquote(target.path), dict(parse_qsl(target.query)), self.headers, sent)
        served = self.server.site.reply(seen)
        body, headers = served.body, {"Content-Type": "text/html; charset=utf-8"}
        if isinstance(body, dict | list):
            body, headers = json.dumps(body), {"Content-Type": "application/json"}
        body = body.encode() if isinstance(body, str) else body
        if isinstance(body, bytes):
            headers["Content-Length"], body = len(body), [body]
        try:
            self.send_response(served.status)
            for name, value in (headers | served.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            for chunk in () if self.command == "HEAD" else body:
                self.wfile.write(chunk)
        except OSError:  # the client has had enough
            pass

    do_POST = do_HEAD = do_GET

    def log_message(self, *_):
        pass
