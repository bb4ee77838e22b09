"""What both HTTP transports share.

Each exchange is a task on the endpoint's event loop. Tasks change no state: they queue what they
saw as calls, which the session makes on its own thread.
"""

from __future__ import annotations

import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import anyio
import httpx2

from mcplint.probe import protocol
from mcplint.probe.http import causes
from mcplint.probe.http.endpoint import Endpoint, SignInFailed
from mcplint.probe.journal import Journal
from mcplint.probe.protocol import MAX_MESSAGE, Json, record
from mcplint.probe.session import GARBLED, Session

JSON = "application/json"
EVENTS = "text/event-stream"
BROKEN = (httpx2.HTTPError, httpx2.InvalidURL, ssl.SSLError)

_TICK = 0.05
_BACKLOG = 64
_MAX_TASKS = 50


class Failure(Exception):
    """An exchange that gave no reply."""

    def __init__(self, exchange: str, diagnosis: causes.Diagnosis, status: int = 0) -> None:
        self.cause = f"{exchange}: {diagnosis[0]}"
        self.advice = diagnosis[1]
        self.status = status
        self.reply: Json = {}
        """The JSON-RPC error that came with the status."""


class HttpSession(Session):
    is_ordered = False

    def __init__(self, endpoint: Endpoint, journal: Journal) -> None:
        super().__init__(journal)
        self.phase = "during the handshake"
        self.failure: Failure | None = None
        """Why the latest message was turned away, if it was."""
        self.discovery_failure: Failure | None = None
        self.remark: causes.Diagnosis | None = None
        """What to call a failure of this session, and its remedy, in place of the usual."""
        self.signed_out = False
        """Signing in failed, which has been reported."""
        self._endpoint = endpoint
        self._calls: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._tasks: list[Future[None]] = []
        self._begun = False

    def was_declined(self) -> bool:
        status = self.failure.status if self.failure and not self.version else 0
        return super().was_declined() or status in (400, 404)

    def clock(self) -> float:
        return self._endpoint.clock()

    def begin(self, seconds: float) -> bool:
        """Wait for the notification to be taken, or the next request could overtake it."""
        self._begun, self.failure = False, None
        super().begin(seconds)
        self.wait(lambda: self._begun or self.failure is not None, seconds)
        return self._begun

    def send(
        self, method: str, params: Json | None = None, version: str = "", number: int | None = None
    ) -> int:
        self.failure = self.failure if self.ended else None
        return super().send(method, params, version, number)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._judge_unasked()

    def report_refused_handshake(self, reply: Json) -> None:
        if not (self.failure or self.version):
            advice = "Name a version that the server speaks with --protocol-version."
            self.failure = Failure(self._post_name(), (protocol.describe_refusal(reply), advice))
        self.report_unanswered("the handshake", 0)

    def report_unanswered(self, request: str, seconds: float) -> None:
        if self.flooded or self.signed_out:
            return
        silence = f"no answer within {seconds:g} s" if seconds else "no answer in time"
        advice = "Check the address and the server's log, or raise --timeout."
        failure = self.failure or Failure(self._post_name(), (silence, advice))
        what, advice = self.remark or (f"The server failed {request}", failure.advice)
        rule = "MCP503" if self._is_open() and not self.remark else "MCP509"
        self._journal.add(rule, f"{what}: {failure.cause}", advice)

    def _is_open(self) -> bool:
        return self._begun or self.version >= protocol.MODERN

    def _post_name(self) -> str:
        return f"POST {self._endpoint.url}"

    def _read(self) -> None:
        with suppress(Empty):
            self._calls.get(timeout=_TICK)()

    def _start(self, exchange: str, work: Callable[[], Awaitable[None]], message: Json) -> None:
        """Run an exchange, whose failure is that of the message which it carries."""

        async def run() -> None:
            try:
                await work()
            except Failure as failure:
                await self._queue(self._fail, message, failure)
            except BROKEN as error:
                await self._queue(self._fail, message, Failure(exchange, causes.of_error(error)))
            except SignInFailed as error:
                await self._queue(self._sign_out, *error.args)

        for task in self._tasks:
            if task.done():
                task.result()  # A fault of the probe itself must not pass for the server's silence.
        self._tasks = [task for task in self._tasks if not task.done()]
        # A server that floods the probe with requests loses some answers.
        if "method" in message or len(self._tasks) < _MAX_TASKS:
            self._tasks.append(self._endpoint.portal.start_task_soon(run))

    async def _queue(self, call: Callable[..., object], *args: Any) -> None:
        while self._calls.qsize() > _BACKLOG:
            await anyio.sleep(_TICK / 10)
        self._calls.put(partial(call, *args))

    def _taken(self, message: Json) -> None:
        self._begun |= message.get("method") == protocol.INITIALIZED

    def _fail(self, message: Json, failure: Failure) -> None:
        self._journal.trace("<-", failure.cause)
        if "method" not in message:
            return
        if (number := message.get("id")) is not None:
            self.refused.add(number)
            is_discovery = message["method"] == protocol.DISCOVER
            self.discovery_failure = failure if is_discovery else self.discovery_failure
            # From 2026-07-28, the protocol's own errors come with a status.
            if failure.reply and (is_discovery or failure.reply.get("id") == number):
                self.replies[number] = failure.reply
        if number in (None, self.latest):
            self.failure = failure

    def _sign_out(self, cause: str, advice: str) -> None:
        self._journal.add("MCP510", cause, advice)
        self.signed_out = self.ended = True

    def _hear(self, text: str, number: int | None = None) -> None:
        """Take a body or an event. A faulty one counts as the reply to the request `number`."""
        faults = self._faults
        try:
            value = protocol.DECODER.decode(text)
        except (ValueError, RecursionError) as error:
            self._journal.trace("<- bad", text)
            self._count_fault()
            message = f"A message from {self._endpoint.url} is not JSON, {self.phase} ({error})"
            advice = "Send one JSON-RPC message in each body or event."
            self._journal.add("MCP502", message, advice, more=[text[:65_536]], key="http")
        else:
            self._receive(value, text)
        if number is not None and self._faults > faults and number not in self._answered:
            self.replies.setdefault(number, GARBLED)


def media_type(response: httpx2.Response) -> str:
    return response.headers.get("Content-Type", "").partition(";")[0].strip().lower()


def events(response: httpx2.Response) -> AsyncIterator[httpx2.ServerSentEvent]:
    return aiter(httpx2.EventSource(response, MAX_MESSAGE))


async def read_body(response: httpx2.Response) -> str:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_MESSAGE:
            raise httpx2.ReadError(f"the probe stops at {MAX_MESSAGE >> 20} MB")
    return body.decode("utf-8-sig", errors="replace")


async def require_success(response: httpx2.Response, exchange: str) -> None:
    """Raises `Failure`."""
    if response.is_success:
        return
    reply: Json = {}
    with suppress(ValueError, RecursionError):
        body = (
            protocol.DECODER.decode(await read_body(response))
            if media_type(response) == JSON
            else {}
        )
        reply = body if "code" in record(record(body).get("error")) else {}
    failure = Failure(exchange, causes.of_response(response, reply), response.status_code)
    failure.reply = reply if response.status_code in (400, 404, 500) else {}
    raise failure
