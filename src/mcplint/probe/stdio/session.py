"""A session with a child process, over its stdin and stdout."""

from __future__ import annotations

import re
import time
from collections import deque
from collections.abc import Iterable

from mcplint.probe import protocol
from mcplint.probe.journal import Journal
from mcplint.probe.plan import Target
from mcplint.probe.protocol import Json
from mcplint.probe.session import GARBLED, Session
from mcplint.probe.stdio.framing import Fault, Framer, Value
from mcplint.probe.stdio.process import ServerProcess

_REMEMBERED = 100
_NEWLINE_WAIT = 1.0
_EXIT_WAIT = 2.0
_TERMINATE_WAIT = 0.5
_STDERR_SHOWN = 8
_STACK_FRAME = re.compile(r"\s+(at |\d+: )|\t|.*Traceback \(most recent|[\s^~]*$|\s*\+-[-+\d ]*$")
_GROUP_MARGIN = re.compile(r"^ +\| ?", re.M)
_OUTER_FRAME = re.compile(r'^  File ".*\n(?:    .*\n)*(?=  File ")', re.M)
"""Of a Python traceback. The last frame is where the crash happened."""
_CRASH = re.compile(r"\S*(Error|Exception)\b|(?i:unhandled|panic|fatal|error)|thread .* panicked")


class StdioSession(Session):
    def __init__(self, target: Target, journal: Journal, *, buffered: bool) -> None:
        super().__init__(journal)
        journal.trace("start", " ".join(target.command))
        self._process = ServerProcess(target, journal.trace_stderr, buffered=buffered)
        self._target = target
        self._buffered = buffered
        self._framer = Framer()
        self._posted: deque[Json] = deque(maxlen=_REMEMBERED)
        self._newline_wait = _NEWLINE_WAIT
        self._unread_since: float | None = None

    def write(self, line: bytes) -> None:
        self._journal.trace("->", line)
        self._process.write(line + b"\n")

    def close(self, *, patient: bool = True) -> bool:
        """Shut the server down as clients do. Tell whether closing stdin was enough."""
        self.phase = "at exit"
        try:
            self._journal.trace("->", "(end of input)")
            self._process.close_stdin()
            willing = self._drain(_EXIT_WAIT if patient and not self.flooded else 0)
            if not willing:
                self._process.terminate()
                self._drain(_TERMINATE_WAIT)
        finally:
            self._process.kill()
        self._journal.trace("exit", f"status {self._process.status()}")
        if not self.flooded:
            self._handle(self._framer.flush())
        self._judge_unasked()
        return willing

    def report_refused_handshake(self, reply: Json) -> None:
        message = f"The server refuses the handshake with {protocol.describe_refusal(reply)}"
        self._journal.add(
            "MCP503", message, "Name a version that it speaks with --protocol-version."
        )

    def report_unanswered(self, request: str, seconds: float) -> None:
        if self.flooded:
            return
        status = self._process.status(1 if self.ended else 0)
        advice = self._target.caveat or "Run the command by hand, or with --debug, to see why."
        if status is not None:
            self._process.kill()  # Its stderr is then complete.
            end = (
                f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
            )
            message = f"The server {end} before it answered {request}"
        elif self.ended:
            message = f"The server closed stdout before it answered {request}"
        else:
            message = f"The server did not answer {request} within {seconds:g} s"
            advice = "Check that it serves stdio and flushes its replies, or raise --timeout."
            if self._buffered:
                message += ", once started without PYTHONUNBUFFERED as clients start it"
                advice = "Flush stdout after each message, as with print(..., flush=True)."
        if any(map(_is_reply, self._process.stderr())) and not self.version:
            message += "; its replies go to stderr"
            advice = "A redirect of stdout diverts the protocol too. Undo it before serving."
        self._journal.add("MCP503", message, advice, more=self.last_words())

    def last_words(self) -> list[str]:
        """Give the end of stderr without its stack frames, and with the message of a crash."""
        text = _OUTER_FRAME.sub("", _GROUP_MARGIN.sub("", "\n".join(self._process.stderr())))
        lines = [line for line in text.split("\n") if not _STACK_FRAME.match(line)]
        shown = lines[-_STDERR_SHOWN:]
        crash = next(filter(_CRASH.match, reversed(lines)), None)
        if crash is not None and crash not in shown:
            shown[0] = crash
        return [f"stderr: {line}" for line in shown]

    def _deliver(self, message: Json, text: str) -> None:
        self._posted.append(message)
        self.write(text.encode())

    def _drain(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not (self.ended or self.flooded) and time.monotonic() < deadline:
            # A child may hold the pipe open long after the server has gone.
            if not self._read() and self._process.status() is not None:
                break
        return self._process.status(max(0, deadline - time.monotonic())) is not None

    def _read(self) -> bool:
        failed = bool(self._process.status())
        chunk = self._process.read()
        if chunk:
            self._unread_since = time.monotonic()
            self._handle(self._framer.feed(chunk))
        elif chunk is not None or failed:
            self.ended = True
            self._handle(self._framer.flush())
        elif self._unread_since and time.monotonic() - self._unread_since > self._newline_wait:
            self._unread_since = None
            if self._framer.holds_message():
                self._newline_wait = 0
                self._handle(self._framer.flush())
        return bool(chunk)

    def _handle(self, events: Iterable[Value | Fault]) -> None:
        for event in events:
            if isinstance(event, Fault):
                self._fault(event)
            elif not event.recovered:
                self._receive(event.value, event.text)
            else:
                self._journal.trace("<-", event.text)
                message = protocol.record(event.value)
                number = message.get("id")
                if (
                    type(number) is int
                    and number in self.sent
                    and message.keys() & {"result", "error"}
                ):
                    self.replies.setdefault(number, message)

    def _fault(self, fault: Fault) -> None:
        self._journal.trace("<- bad", fault.text)
        self._journal.output(fault.kind, fault.text, self.phase, fault.reason)
        self._count_fault()
        if fault.kind == "endless":
            self.flooded = True
            self._journal.note(
                f"Stopped reading at a line of over {protocol.MAX_MESSAGE >> 20} MB."
            )
        elif fault.kind == "unparsable" and re.search("""["'](result|error)["']:""", fault.text):
            match = re.search(r"""["']id["']:\s*(\d{1,9})""", fault.text)
            if match and int(match[1]) in self.sent and "jsonrpc" in fault.text:
                self.replies.setdefault(int(match[1]), GARBLED)

    def _is_stray(self, message: Json, text: str) -> bool:
        if "jsonrpc" not in message:
            self._journal.output("foreign", text, self.phase)
            self._count_fault()
            return True
        if is_echo := message in self._posted and message.get("method", "ping") != "ping":
            self._journal.output("echo", text, self.phase)
        return is_echo


def _is_reply(line: str) -> bool:
    return line.startswith("{") and '"jsonrpc"' in line and '"method"' not in line
