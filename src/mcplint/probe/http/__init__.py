"""The probe of a server with a URL: finds its transport, and talks to it in each era that it has.

Bad input is not sent, since others may be using the server.
"""

from __future__ import annotations

from contextlib import ExitStack
from typing import TypeVar

from mcplint.probe.conversation import RECOVERY, Conversation
from mcplint.probe.http.endpoint import Endpoint, connect
from mcplint.probe.http.session import HttpSession
from mcplint.probe.http.sse import SseSession
from mcplint.probe.http.streamable import StreamableSession
from mcplint.probe.journal import Journal
from mcplint.probe.plan import Target
from mcplint.probe.protocol import DISCOVER, LEGACY, MODERN

_S = TypeVar("_S", bound=HttpSession)

_UNSHARE = "Make a new transport, and a new server object, for each session."


def probe_http(target: Target, talk: Conversation, journal: Journal) -> None:
    with connect(target, talk.plan.sign_in, journal) as endpoint, ExitStack() as sessions:
        probe = _Probe(endpoint, talk, journal, sessions)
        first = probe.open_sse() if target.transport == "sse" else probe.open_any(target.transport)
        if first:
            older = isinstance(first, SseSession)
            journal.note(f"Used {'the older HTTP+SSE' if older else 'Streamable HTTP'}.")
            probe.go_on(first)
            if endpoint.authorizer and not (endpoint.authorizer.token or first.signed_out):
                journal.note("The server did not ask for sign-in.")


class _Probe:
    def __init__(
        self, endpoint: Endpoint, talk: Conversation, journal: Journal, sessions: ExitStack
    ) -> None:
        self.endpoint = endpoint
        self.talk = talk
        self.journal = journal
        self.sessions = sessions
        self.pinned = talk.plan.protocol_version
        self.timeout = talk.plan.timeout

    def new(self, kind: type[_S]) -> _S:
        session = kind(self.endpoint, self.journal)
        self.sessions.callback(session.close)
        return session

    def shake(self, session: HttpSession, version: str | None) -> bool:
        """Make the handshake, or report why not."""
        if isinstance(session, SseSession) and not (
            session.is_proven or session.open(self.timeout)
        ):
            session.report_unanswered("the handshake", self.timeout)
        elif self.talk.handshake(session, version):
            return True
        else:
            self.talk.report_no_handshake(session)
        return False

    def open_any(self, declared: str) -> HttpSession | None:
        """Try Streamable HTTP, and fall back to HTTP+SSE as the protocol describes."""
        session = self.new(StreamableSession)
        if self.talk.handshake(session, self.pinned):
            failure = session.discovery_failure
            if failure and (failure.status // 100 != 4 or failure.status in (401, 403)):
                message = f"The server fails {DISCOVER}, and clients give up: {failure.cause}"
                advice = "Answer a method that it lacks with error -32601, or with HTTP 400."
                self.journal.add("MCP509", message, advice)
            return session
        failure, earlier = session.failure, session.discovery_failure
        if failure and earlier and earlier.status < 500 <= failure.status:
            what = "The server took a first request and failed the next"
            advice = "Read its log. If it reuses a transport or a server object, make new ones"
            session.remark = what, f"{advice} for each session, or request if it keeps none."
        elif (
            failure
            and failure.status in (200, 400, 404, 405)
            and not (failure.reply or session.version)
        ):
            older = self.new(SseSession)
            if older.open(min(RECOVERY, self.timeout)):
                if not declared:
                    return older if self.shake(older, self.pinned or LEGACY[0]) else None
                what = "The configuration names Streamable HTTP, and the server has HTTP+SSE"
                session.remark = what, 'Set "type": "sse", or use the other endpoint, usually /mcp.'
            elif (
                older.is_proven
                or older.signed_out
                or (older.failure and older.failure.status == 401)
            ):
                older.report_unanswered("the handshake", self.timeout)
                return None
        self.talk.report_no_handshake(session)
        return None

    def open_sse(self) -> HttpSession | None:
        session = self.new(SseSession)
        if session.open(self.timeout):
            return session if self.shake(session, self.pinned or LEGACY[0]) else None
        if not session.signed_out and self.talk.handshake(self.new(StreamableSession), self.pinned):
            what = "The configuration names HTTP+SSE, and the server has Streamable HTTP"
            session.remark = what, 'Set "type": "http".'
        session.report_unanswered("the handshake", self.timeout)
        return None

    def go_on(self, session: HttpSession) -> None:
        if not self.talk.converse(session):
            return
        if version := self.talk.other_era(session.version):
            other = self.new(StreamableSession)
            if self.talk.handshake(other, version):
                if not self.talk.converse(other):
                    return
                session = other if version < MODERN else session
            elif version >= MODERN or not self.talk.is_modern_only(other):
                self.talk.report_no_handshake(other)
        if session.version >= MODERN or self.has_room_beside(session):
            self.talk.try_odd_requests(session)

    def has_room_beside(self, first: HttpSession) -> bool:
        """Open a second session, which a server with one transport for all cannot bear."""
        second = self.new(type(first))
        second.remark = "A second session failed", _UNSHARE
        first.remark = "The first session failed once a second was open", _UNSHARE
        if not self.shake(second, first.version):
            return False
        for session in (second, first):
            session.phase = "beside another session"
            if not self.talk.answers(session, self.timeout):
                session.report_unanswered(self.talk.known_request(session), self.timeout)
                return False
        return True
