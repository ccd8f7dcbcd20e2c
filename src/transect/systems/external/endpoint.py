"""The user's system as an HTTP endpoint: the task is posted as JSON, and the body of the reply is the answer."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from transect.errors import InputError, ServiceError
from transect.models.attachments import CANNOT_TAKE
from transect.records import Answer, Question
from transect.systems.external.exchange import MAX_REPLY_BYTES, NO_SYSTEM, no_answer, read_reply, task_fields
from transect.web.http import Http, Response, status_error

TOKEN = "TRANSECT_SYSTEM_TOKEN"
_SYSTEM_ERRORS = (500, 413)  # the system failed on this task; other errors come from a proxy or gateway


@dataclass(frozen=True)
class EndpointSystem:
    """`--system URL`."""

    url: str
    timeout: float
    http: Http

    async def answer(self, question: Question, repeat: int) -> Answer:
        token = os.environ.get(TOKEN, "").strip()
        try:
            response = await self.http.call(
                "POST",
                self.url,
                service="the system's endpoint",
                secrets=[token],
                check=_check_response,
                retry=("connect", "rate-limit", "server"),
                headers={"Authorization": f"Bearer {token}"} if token else {},
                json=task_fields(question, repeat),
                timeout=self.timeout,
                max_bytes=MAX_REPLY_BYTES,
            )
        except ServiceError as error:
            if error.kind not in ("timeout", "too-long"):
                raise
            return no_answer(question, repeat, "timeout" if error.kind == "timeout" else "flood", str(error))
        if response.status == 413 and question.attachments:
            raise ServiceError("the system's endpoint cannot take attachments of this size (HTTP 413)", CANNOT_TAKE)
        if response.status in _SYSTEM_ERRORS:
            body = response.text.replace(token, "[key]") if token else response.text
            return no_answer(question, repeat, "crash", f"HTTP {response.status}. {body[:2000]}".strip())
        return read_reply(response.body, question, repeat)


def check_url(url: str) -> None:
    """Raise `InputError` unless the URL has a host and a valid port."""
    try:
        parts = urlsplit(url)
        valid = bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError("the system's address is not a valid URL", remedy="Write it as http://HOST:PORT/PATH.")


def _check_response(response: Response) -> ServiceError | None:
    if 300 <= response.status < 400 or response.status in (404, 405):
        return ServiceError(f"this address takes no task (HTTP {response.status})", NO_SYSTEM)
    return None if response.status in _SYSTEM_ERRORS else status_error(response)
