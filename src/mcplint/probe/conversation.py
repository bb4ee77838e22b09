"""What a client says to a server, on any transport: the handshake, the lists and the calls."""

from __future__ import annotations

from mcplint import tool_definitions
from mcplint.output.wording import count
from mcplint.probe import protocol
from mcplint.probe.journal import Journal
from mcplint.probe.plan import Call, Plan
from mcplint.probe.protocol import DISCOVER, LEGACY, MODERN, Json, record
from mcplint.probe.session import GARBLED, Session

RECOVERY = 5.0
"""Seconds for a running server to give an answer that takes no work."""

_PATIENCE = 2.0
"""Seconds to wait for an answer that a server may never give."""
_MAX_PAGES = 1000
_MAX_TOOLS = 10_000
_MAX_ROUNDS = 10
_SHOWN = 5
_LISTS = {"tools/list": "tools", "resources/list": "resources", "prompts/list": "prompts"}


class Conversation:
    """It lasts for the whole probe, over several sessions."""

    def __init__(self, plan: Plan, journal: Journal) -> None:
        self.plan = plan
        self.journal = journal
        self.ignored: list[str] = []
        self._advertised: list[object] = []
        """The versions in the server's answer to `server/discover`, if it has one."""
        self._known_request = ""
        self._uncalled: dict[str, bool] = {}
        self._defects: dict[str, dict[tool_definitions.Defect, None]] = {}
        """By their advice, as one generator often gives every tool the same defect."""

    def handshake(self, session: Session, pinned: str | None) -> bool:
        """Agree on a version.

        After a short silence `initialize` follows `server/discover`. A slow starter then answers
        both; a server that ignores unknown methods answers only the second.
        """
        timeout = self.plan.timeout
        deadline = session.clock() + timeout
        asked: dict[int, str] = {}

        def ask(version: str, seconds: float) -> Json | None:
            number = session.send(protocol.opening(version), {}, version)
            asked[number] = version
            return session.reply_to(number, seconds)

        if pinned:
            ask(pinned, timeout)
        else:
            reply = ask(MODERN, min(_PATIENCE, timeout / 2)) or {}
            fallback = protocol.fallback_version(reply)
            if fallback and not protocol.agreed_version(reply, MODERN):
                answered = ask(fallback, deadline - session.clock()) or 2 in session.refused
                wait = min(_PATIENCE, timeout) if session.is_ordered else deadline - session.clock()
                if answered and session.reply_to(1, wait) is None and 1 not in session.refused:
                    self.ignored.append(DISCOVER)
        accepted = [
            (version, reply)
            for number, version in asked.items()
            if protocol.agreed_version(reply := session.replies.get(number, {}), version)
        ]
        for version, reply in accepted:
            if version >= MODERN:
                self._advertised = reply["result"]["supportedVersions"]
        # A server that accepted both is now bound to the later.
        return bool(accepted) and self._adopt(session, *accepted[-1])

    def other_era(self, version: str) -> str | None:
        """Give a version to try, of the era that `version` does not belong to."""
        if self.plan.protocol_version or not self._advertised:
            return None
        return LEGACY[0] if version >= MODERN else MODERN

    def is_modern_only(self, session: Session) -> bool:
        """Tell whether a failed `initialize` was declined, by a server that never offered it."""
        if not session.was_declined() or any(version in self._advertised for version in LEGACY):
            return False
        self.journal.note(f"The server refuses initialize; clients before {MODERN} cannot use it.")
        return True

    def report_no_handshake(self, session: Session) -> None:
        if any(reply is GARBLED for reply in session.replies.values()):
            return
        if reply := session.replies.get(session.latest):
            session.report_refused_handshake(reply)
        else:
            session.report_unanswered("the handshake", self.plan.timeout)

    def converse(self, session: Session) -> bool:
        """List and call as a client would. Tell whether the server answered throughout."""
        totals = []
        # Servers written by hand often have tools without declaring them.
        expects_tools = self.plan.calls or self.plan.call_read_only or not session.capabilities
        for method, key in _LISTS.items():
            if key in session.capabilities or (key == "tools" and expects_tools):
                total = self._read_list(session, method)
                if total is None:
                    return False
                totals.append(count(total, key[:-1]))
        listed = ", ".join(totals) or "nothing"
        self.journal.note(f"Spoke protocol {session.version}; the server lists {listed}.")
        self._uncalled = dict.fromkeys(session.tools, True) | self._uncalled
        return all(self._call(session, call) for call in self._calls(session))

    def known_request(self, session: Session) -> str:
        """Give a request that the server has answered, or must answer."""
        return self._known_request or (DISCOVER if session.version >= MODERN else "ping")

    def answers(self, session: Session, seconds: float = RECOVERY) -> bool:
        """Tell whether the server still answers."""
        wait = min(seconds, self.plan.timeout)
        return session.ask(self.known_request(session), {}, wait) is not None

    def try_odd_requests(self, session: Session) -> None:
        """Send those that servers written by hand tend to drop."""
        session.provoked = True
        self._try_id_zero(session)
        self._try_unknown_method(session)

    def _try_id_zero(self, session: Session) -> None:
        session.phase = "after a request with id 0"
        session.send(self.known_request(session), number=0)
        wait = min(_PATIENCE, self.plan.timeout)
        if self.answers(session) and session.reply_to(0, wait) is None and not session.flooded:
            self.journal.add(
                "MCP504",
                "The server ignores a request whose id is 0, which many clients begin with",
                "Tell a notification by the absence of `id`, and not by its truth.",
            )

    def _try_unknown_method(self, session: Session) -> None:
        session.phase = "after an unknown method"
        number = session.send("mcplint/unknown")
        alive = self.answers(session)
        if session.flooded or session.latest in session.refused:
            return
        if not alive:
            self.ignored.append("an unknown method and what follows it")
        elif session.reply_to(number, min(_PATIENCE, self.plan.timeout)) is None:
            self.ignored += [] if number in session.refused else ["an unknown method"]

    def conclude(self) -> None:
        """Report what was gathered over all sessions."""
        for advice, defects in self._defects.items():
            first, *rest = defects
            more = [defect.message for defect in rest[:_SHOWN]]
            more += [f"and {len(rest) - _SHOWN} more"] if len(rest) > _SHOWN else []
            self.journal.add("MCP402", first.message, advice, more=more, severity=first.severity)
        if self.ignored:
            self.journal.add(
                "MCP504",
                f"The server does not answer {', or '.join(dict.fromkeys(self.ignored))}",
                "Answer every unknown method with error -32601; clients wait for it.",
            )
        if names := [name for name, uncalled in self._uncalled.items() if uncalled]:
            listed = ", ".join(names)
            self.journal.note(f"{count(len(names), 'tool')} not called (see --call): {listed}")

    def _adopt(self, session: Session, asked: str, reply: Json) -> bool:
        agreed = protocol.agreed_version(reply, asked) or asked
        if agreed not in (asked, *LEGACY):
            message = f"The server answers initialize with {agreed!r}, which is no version of it"
            self.journal.add("MCP506", message, f"Answer with one of {', '.join(LEGACY)}.")
            agreed = asked
        elif agreed not in (MODERN, *LEGACY):
            self.journal.note(f"Protocol {agreed} is unknown, so messages were not held to it.")
        elif self.plan.protocol_version not in (None, agreed):
            self.journal.note(f"Asked for protocol {asked}; the server chose {agreed}.")
        session.version = agreed
        session.capabilities = record(reply["result"].get("capabilities"))
        session.phase = "after the handshake"
        self._judge(session, protocol.opening(asked), reply["result"])
        return agreed >= MODERN or session.begin(self.plan.timeout)

    def _judge(self, session: Session, method: str, result: object, subject: str = "") -> None:
        from mcplint.probe.conformance import result_faults

        if isinstance(result, dict) and (faults := result_faults(method, session.version, result)):
            subject = subject or method
            message = f"The result of {subject} breaks protocol {session.version}: {faults}"
            advice = "Send the fields that the schema has, and leave out those that are null."
            self.journal.add("MCP506", message, advice, key=f"{subject} {session.version}")

    def _read_list(self, session: Session, method: str) -> int | None:
        """Go through every page, and give the length of the list."""
        key = _LISTS[method]
        session.phase = f"during {method}"
        deadline = session.clock() + self.plan.timeout
        cursors: set[str] = set()
        params: Json = {}
        tools: list[Json] = []
        total = 0
        while len(cursors) < _MAX_PAGES:
            reply = session.ask(method, params, deadline - session.clock())
            if reply is None:
                session.report_unanswered(method, self.plan.timeout)
                return None
            self._known_request = self._known_request or method
            if "error" in reply:
                self._report_list_error(session, method, reply)
            result = record(reply.get("result"))
            cursor = result.get("nextCursor")
            if isinstance(cursor, str) and cursor in cursors:
                advice = "Leave nextCursor out of the last page; an empty one does not end a list."
                self.journal.add("MCP506", f"{method} repeats a cursor, so it never ends", advice)
                break
            if isinstance(page := result.get(key), list):
                total += len(page)
                if key == "tools":
                    tools += map(record, page[: _MAX_TOOLS - len(tools)])
            elif key == "tools":
                session.lists_tools = False
            # Tools are judged one by one, so that none hides another.
            self._judge(session, method, _without_tools(reply.get("result")))
            if not isinstance(cursor, str):
                break
            cursors.add(cursor)
            params = {"cursor": cursor}
        else:
            self.journal.note(f"Read only the first {_MAX_PAGES:,} pages of {method}.")
        self._take_tools(session, tools)
        return total

    def _report_list_error(self, session: Session, method: str, reply: Json) -> None:
        key, error = _LISTS[method], protocol.describe_error(reply)
        if key in session.capabilities:
            message = f"The server declares {key}, and answers {method} with {error}"
            advice = "Answer with a list, if only an empty one, or drop the capability."
            self.journal.add("MCP506", message, advice)
        else:
            self.journal.note(f"{method} gave {error}")

    def _take_tools(self, session: Session, tools: list[Json]) -> None:
        from mcplint.probe.conformance import tool_faults

        if tools and "tools" not in session.capabilities:
            advice = 'Put "tools": {} in its capabilities; clients do not ask for them otherwise.'
            message = "The server has tools, and does not declare them"
            # It shares the key of the handshake's result, which may lack all capabilities.
            key = f"{protocol.opening(session.version)} {session.version}"
            self.journal.add("MCP506", message, advice, key=key)
        invalid = set()
        for index, defect in tool_definitions.judge(tools):
            self._defects.setdefault(defect.advice, {})[defect] = None
            if defect.severity == "error":
                invalid.add(index)
        for index, tool in enumerate(tools):
            if isinstance(name := tool.get("name"), str):
                session.tools[name] = tool
            if index not in invalid and (faults := tool_faults(session.version, tool)):
                message = f"Listed tool {name} breaks protocol {session.version}: {faults}"
                advice = "Mend the definition; clients drop the whole list over one tool."
                self.journal.add("MCP506", message, advice, key=faults)

    def _calls(self, session: Session) -> list[Call]:
        """Give the calls for a session. Those with side effects are made in one era only."""
        if not (self.plan.calls or self.plan.call_read_only):
            return []
        from mcplint.probe.tools import choose_calls, is_read_only

        if (
            not session.lists_tools
            and "tools" in session.capabilities
            and not self.plan.send_invalid
        ):
            self.journal.note("No tool was called, as their list could not be read.")
            return []
        is_second = self.other_era(session.version) == MODERN
        if is_second and not all(
            is_read_only(session.tools.get(c.name, {})) for c in self.plan.calls
        ):
            self.journal.note(
                f"Called tools only under {MODERN}, as they may have side effects; "
                f"--protocol-version {session.version} calls them under that."
            )
            return []
        return choose_calls(session.tools, self.plan, self.journal)

    def _call(self, session: Session, call: Call) -> bool:
        from mcplint.probe.tools import check_result

        self._uncalled[call.name] = False
        session.phase = f"during the call of {call.name}"
        params: Json = {"name": call.name, "arguments": call.arguments}
        for _ in range(_MAX_ROUNDS):
            reply = session.ask("tools/call", params, self.plan.timeout)
            if reply is None:
                session.report_unanswered(f"the call of {call.name}", self.plan.timeout)
                return False
            self._judge(session, "tools/call", reply.get("result"), f"tool {call.name}")
            result = record(reply.get("result"))
            # The probe has no input to give, but a server may ask only to be called again.
            if result.get("resultType") != "input_required" or result.get("inputRequests"):
                break
            params = params | {"requestState": result.get("requestState")}
        if reply is not GARBLED:
            check_result(call, session.tools.get(call.name, {}), reply or {}, self.journal)
        return True


def _without_tools(result: object) -> object:
    is_page = isinstance(record(result).get("tools"), list)
    return record(result) | {"tools": []} if is_page else result
