"""The probe of a stdio server: a well-behaved client first, then a clumsy one.

The two never run at once, since a server may hold a port, a lock or a database. The first start
turns off Python's buffering, which hides prints. Later ones leave it on, to show a missing flush.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from mcplint.errors import UserError
from mcplint.probe.conversation import Conversation
from mcplint.probe.journal import Journal
from mcplint.probe.plan import Target
from mcplint.probe.protocol import DISCOVER, LEGACY, MODERN
from mcplint.probe.stdio.session import StdioSession

# Sound but for one byte, so that decoding is tested apart from parsing.
_BAD_BYTE = (
    b'{"jsonrpc":"2.0","method":"notifications/cancelled",'
    b'"params":{"requestId":"none","reason":"\xff"}}'
)
_BAD_INPUT = {
    "invalid UTF-8": (
        _BAD_BYTE,
        'Decode stdin with errors="replace"; Python\'s mcp package does from 1.27.0.',
    ),
    "a line that is not JSON": (b"not json", "Catch the parse error, answer -32700 and read on."),
}


def probe_stdio(target: Target, talk: Conversation, journal: Journal) -> None:
    if not target.command:
        raise UserError("the command is empty")
    journal.note("Ran first with PYTHONUNBUFFERED=1, because buffering hides Python's prints.")
    try:
        _Probe(target, talk, journal).run()
    except _CannotStart as error:
        cause, advice = error.args
        journal.add("MCP503", f"The command cannot start: {cause}", advice)


class _CannotStart(Exception):
    """Its arguments are the cause and the remedy."""


class _Probe:
    def __init__(self, target: Target, talk: Conversation, journal: Journal) -> None:
        self.target = target
        self.talk = talk
        self.journal = journal
        self.exits = True
        """The server ends when its stdin does, so it is worth waiting for."""
        self.untried = list(_BAD_INPUT)
        self.fatal: dict[str, StdioSession] = {}
        self.finished = False

    def run(self) -> None:
        if not (version := self.first_start()):
            return
        if not self.exits:
            self.journal.note("The server did not exit when stdin closed, and was stopped.")
        if other := self.talk.other_era(version):
            self.start_in_other_era(other)
        while not self.finished:
            self.start_again(version)
        if self.fatal:
            message = f"After {', and after '.join(self.fatal)}, a valid request goes unanswered"
            advice = " ".join(_BAD_INPUT[name][1] for name in self.fatal)
            more = next(iter(self.fatal.values())).last_words()
            self.journal.add("MCP505", message, advice, more=more)

    def first_start(self, retried: bool = False) -> str:
        """Give the version that was spoken, if the server answered throughout."""
        pinned = LEGACY[0] if retried else self.talk.plan.protocol_version
        with self.started(buffered=False) as session:
            if self.talk.handshake(session, pinned):
                self.talk.ignored += [f"{DISCOVER}, which ends it"] if retried else []
                return session.version if self.talk.converse(session) else ""
            if pinned or not session.ended:
                self.talk.report_no_handshake(session)
                return ""
        # Some servers die of the very question which versions they speak.
        return self.first_start(retried=True)

    def start_in_other_era(self, version: str) -> None:
        with self.started(buffered=True) as session:
            if self.talk.handshake(session, version):
                self.finished = not self.talk.converse(session)
                if not self.finished:
                    self.provoke(session)
            elif version >= MODERN or not self.talk.is_modern_only(session):
                self.talk.report_no_handshake(session)
                self.finished = True

    def start_again(self, version: str) -> None:
        timeout = self.talk.plan.timeout
        with self.started(buffered=True) as session:
            if self.talk.handshake(session, version) and self.talk.answers(session, timeout):
                self.provoke(session)
                return
            self.finished = True
            self.journal.note("Bad input was not tried in full: a new process did not answer.")
            if not (session.ended or session.latest in session.replies):
                session.report_unanswered(session.sent[session.latest], timeout)

    def provoke(self, session: StdioSession) -> None:
        """Send each kind of bad input and then a valid request, until the server dies of one."""
        session.provoked = True
        while self.untried:
            name = self.untried.pop(0)
            session.phase = f"after {name}"
            session.write(_BAD_INPUT[name][0])
            if not self.talk.answers(session):
                if not session.flooded:
                    self.fatal[name] = session
                return
        self.talk.try_odd_requests(session)
        self.finished = True

    @contextmanager
    def started(self, *, buffered: bool) -> Iterator[StdioSession]:
        try:
            session = StdioSession(self.target, self.journal, buffered=buffered)
        except (OSError, ValueError) as error:
            raise _CannotStart(*self.explain(error)) from error
        try:
            import_module("mcplint.probe.conformance")  # It is slow, and so is a server's start.
            yield session
        except BaseException as error:
            session.close(patient=isinstance(error, UserError))
            raise
        self.exits = session.close(patient=self.exits and bool(session.version))

    def explain(self, error: Exception) -> tuple[str, str]:
        target, reason = self.target, getattr(error, "strerror", error)
        program = target.command[0]
        if not os.path.isdir(target.cwd):
            return f"{target.cwd}: {reason}", "Check the working directory."
        if (
            isinstance(error, FileNotFoundError)
            and target.caveat
            and (found := shutil.which(program))
        ):
            cause = f"{program} is found from your shell, but not as the client starts it (ENOENT)"
            return cause, f"Write its full path, {os.path.abspath(found)}. {target.caveat}"
        advice = "Check the command, its PATH and its working directory."
        return f"{program}: {reason}", f"{advice} {target.caveat}".rstrip()
