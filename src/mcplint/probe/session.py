"""JSON-RPC with one server: matches replies to requests, and reports whatever else arrives.

Each transport is a subclass that moves the messages.
"""

from __future__ import annotations

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable

from mcplint.probe import protocol
from mcplint.probe.journal import Journal
from mcplint.probe.protocol import Json

GARBLED: Json = {}
"""Stands for a reply that came and could not be read, which has been reported."""

_MAX_FAULTS = 20_000
_MAX_UNASKED = 200
_MAX_KEPT_TEXT = 1_000_000
_COPY_WAIT = 0.3
_JSON_RPC = 'Send "jsonrpc": "2.0", and a method, a result or an error, with no other member.'
_ONE_ANSWER = "Answer each request once, with its own id, and never answer a notification."


class Session(ABC):
    is_ordered = True
    """The server gets requests in the order in which they were sent."""

    def __init__(self, journal: Journal) -> None:
        self.phase = "during start-up"
        self.version = ""
        self.capabilities: Json = {}
        self.tools: dict[str, Json] = {}
        self.lists_tools = True
        """No page of the list of tools has failed."""
        self.sent: dict[int, str] = {}
        self.latest = 0
        """The id of the last request."""
        self.replies: dict[int, Json] = {}
        self.refused: set[int] = set()
        """The requests that the transport turned away, so that no reply will come."""
        self.ended = False
        """Nothing more can come."""
        self.flooded = False
        """The probe stopped reading, and has reported why."""
        self.provoked = False
        """Bad input was sent, to which an error without an id is a fair answer."""
        self._journal = journal
        self._answered: set[int] = set()
        self._unasked: dict[tuple[str, str], Json] = {}
        """The server's own requests and notifications: the first of each method and phase."""
        self._faults = 0

    @abstractmethod
    def _deliver(self, message: Json, text: str) -> None:
        """Send a message without waiting."""

    @abstractmethod
    def _read(self) -> object:
        """Pass on to `_receive` what has come, or return after a short silence."""

    @abstractmethod
    def report_unanswered(self, request: str, seconds: float) -> None:
        """Report why the last request has no reply."""

    @abstractmethod
    def report_refused_handshake(self, reply: Json) -> None: ...

    def was_declined(self) -> bool:
        """Tell whether the last request got an orderly refusal, as opposed to a failure."""
        return "error" in self.replies.get(self.latest, {})

    def clock(self) -> float:
        """Give the seconds that count toward a timeout."""
        return time.monotonic()

    def begin(self, seconds: float) -> bool:
        """End a handshake that began with `initialize`. Tell whether the session is usable."""
        self._post({"jsonrpc": "2.0", "method": protocol.INITIALIZED})
        return True

    def send(
        self, method: str, params: Json | None = None, version: str = "", number: int | None = None
    ) -> int:
        number = self.latest = len(self.sent) + 1 if number is None else number
        self.sent[number] = method
        self._post(protocol.request(number, method, params or {}, version or self.version))
        return number

    def reply_to(self, number: int, seconds: float) -> Json | None:
        self.wait(lambda: number in self.replies or number in self.refused, seconds)
        # What looked like a broken reply may be a log's copy, with the real one behind it.
        self.wait(lambda: self.replies.get(number) is not GARBLED, _COPY_WAIT)
        return self.replies.get(number)

    def ask(self, method: str, params: Json, seconds: float) -> Json | None:
        number = self.send(method, params)
        self.reply_to(number, seconds)
        return self.replies.pop(number, None)

    def wait(self, done: Callable[[], bool], seconds: float) -> None:
        """Read until `done`, the time is up, or no more can come."""
        deadline = self.clock() + seconds
        while not (done() or self.ended or self.flooded) and self.clock() < deadline:
            self._read()

    def _post(self, message: Json) -> None:
        self._deliver(message, json.dumps(message, separators=(",", ":")))

    def _receive(self, value: object, text: str) -> None:
        self._journal.trace("<-", text)
        # Only one version has batches.
        batch = self.version == "2025-03-26" and isinstance(value, list) and value
        for message in batch or [value]:
            self._receive_one(protocol.record(message), text)

    def _receive_one(self, message: Json, text: str) -> None:
        number = message.get("id")
        if isinstance(number, str) and number in map(str, self.sent) and "method" not in message:
            self._violation("The id of a response is a string, unlike its request's", text)
            number = int(number)
        ours = type(number) is int and number in self.sent
        is_reply = ours and ("result" in message or "error" in message)
        if not is_reply and self._is_stray(message, text):
            return
        if fault := protocol.envelope_fault(message):
            self._violation(f"A message is not JSON-RPC 2.0, as {fault}", text, _JSON_RPC)
            if not is_reply:
                return
            message = {key: value for key, value in message.items() if value is not None}
        elif "method" in message:
            self._serve(message, text)
            return
        self._settle(number if ours else None, message, text)

    def _is_stray(self, message: Json, text: str) -> bool:
        """Report what is no message at all, where the transport can carry such a thing."""
        return False

    def _settle(self, number: int | None, reply: Json, text: str) -> None:
        if number is None and "error" in reply and reply.get("id") is None:
            if self.provoked:
                return
            if self.sent.get(1) == protocol.DISCOVER and 1 not in self._answered:
                number = 1
        if number is None:
            self._violation("A response answers no request", text)
        elif number in self._answered:
            self._violation("A response answers a request that was already answered", text)
        else:
            self._answered.add(number)
            self.replies[number] = reply

    def _violation(self, what: str, text: str, advice: str = _ONE_ANSWER) -> None:
        self._count_fault()
        more = [text[:65_536]] if text else []
        self._journal.add("MCP506", f"{what}, {self.phase}", advice, more=more, key=what)

    def _count_fault(self) -> None:
        self._faults += 1
        if self._faults == _MAX_FAULTS:
            self.flooded = True
            self._journal.note(f"Stopped reading after {_MAX_FAULTS:,} faulty lines.")

    def _serve(self, message: Json, text: str) -> None:
        if len(self._unasked) < _MAX_UNASKED and len(text) < _MAX_KEPT_TEXT:
            self._unasked.setdefault((message["method"], self.phase), message)
        if message.get("id") is not None:
            refusal = {"error": {"code": protocol.METHOD_NOT_FOUND, "message": "Method not found"}}
            answer = {"result": {}} if message["method"] == "ping" else refusal
            self._post({"jsonrpc": "2.0", "id": message["id"], **answer})

    def _judge_unasked(self) -> None:
        """Call this last, as some arrive before the version is known."""
        from mcplint.probe.conformance import message_fault

        for (method, phase), message in self._unasked.items():
            if fault := message_fault(message, self.version, self.capabilities):
                what, advice = fault
                self._journal.add("MCP506", f"{what}, sent {phase}", advice, key=method)
