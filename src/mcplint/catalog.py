"""The rules: their codes, names and pages, and how users select them."""

from __future__ import annotations

import os
from collections.abc import Iterable

from msgspec import Struct

from mcplint import resources
from mcplint.errors import UserError


class Rule(Struct, frozen=True):
    code: str
    name: str
    summary: str

    @property
    def severity(self) -> str:
        """The worst that its findings can be."""
        return "warning" if self.code in ("MCP002", "MCP004", "MCP508") else "error"

    def body(self) -> str:
        """Read the rule's page, which is Markdown without a title."""
        path = os.path.join(resources.RULES, "pages", f"{self.code}.md")
        with open(path, encoding="utf-8") as file:
            return file.read()

    def page(self) -> str:
        return f"# {self.code} {self.name}\n\n{self.body()}"


_ROWS = (
    ("MCP001", "unreadable-source", "A file of the server cannot be read or parsed"),
    ("MCP002", "unused-suppression", "A suppression comment silences nothing"),
    ("MCP003", "no-server-found", "No MCP server was found in the project"),
    ("MCP004", "not-checked", "Some code could not be checked"),
    ("MCP101", "stdout-write", "A stdio server writes to stdout"),
    ("MCP102", "stdout-logger", "A logger of a stdio server goes to stdout"),
    ("MCP103", "child-inherits-stdout", "A child process gets the protocol's stdout"),
    ("MCP104", "noisy-dependency", "A library call prints to stdout"),
    ("MCP105", "broken-redirect", "A redirect diverts the protocol itself"),
    ("MCP106", "noisy-launcher", "The launch command prints before the server does"),
    ("MCP201", "stdin-consumed", "A read of stdin eats requests"),
    ("MCP202", "strict-stdin-decoding", "One invalid byte on stdin kills the server"),
    ("MCP203", "broken-frame", "A hand-written reply is not one line"),
    ("MCP204", "unanswered-request", "A hand-written dispatch drops unknown methods"),
    ("MCP205", "child-inherits-stdin", "A child process can eat requests"),
    ("MCP301", "payload-logged", "A handler's arguments or results reach a log"),
    ("MCP302", "secret-logged", "A token, password or key reaches a log"),
    ("MCP303", "argument-in-shell", "A handler's argument is joined into a shell command"),
    ("MCP401", "sdk-version-mismatch", "The manifest allows an SDK that lacks what is used"),
    ("MCP402", "invalid-tool", "Clients refuse a tool's definition"),
    ("MCP501", "stray-output", "The running server wrote something other than JSON to stdout"),
    ("MCP502", "malformed-message", "A line starts like JSON and does not parse"),
    ("MCP503", "no-handshake", "The server did not start, exited early or never answered"),
    ("MCP504", "ignored-request", "A request got no answer"),
    ("MCP505", "dies-on-bad-input", "The server stopped answering after bad input"),
    ("MCP506", "protocol-violation", "A message breaks JSON-RPC or the negotiated protocol"),
    ("MCP507", "schema-mismatch", "A result breaks the tool's output schema"),
    ("MCP508", "tool-failed", "A tool call ended in an error"),
    ("MCP509", "http-handshake", "An HTTP endpoint refused the handshake"),
    ("MCP510", "sign-in-failed", "A step of signing in failed"),
)
RULES = {row[0]: Rule(*row) for row in _ROWS}
STATIC = frozenset(code for code in RULES if not code.startswith("MCP5"))
"""What linting can report. The rest belongs to `mcplint probe`."""
DEFAULT = STATIC - {"MCP205"}


def matching(selector: str) -> frozenset[str]:
    """Give the codes that a code, a prefix or a name stands for, which may be none."""
    prefix, name = selector.upper(), selector.lower()
    return frozenset(
        code
        for code, rule in RULES.items()
        if rule.name == name or (prefix.startswith("MCP") and code.startswith(prefix))
    )


def resolve(selectors: Iterable[str]) -> frozenset[str]:
    """Give the codes that the selectors stand for. Raises `UserError` for an unknown one."""
    codes: set[str] = set()
    for selector in selectors:
        if not (found := matching(selector)):
            known = [*RULES, *(rule.name for rule in RULES.values())]
            hint = did_you_mean(selector, known) or "; `mcplint explain` lists the rules"
            raise UserError(f"unknown rule `{selector}`{hint}")
        codes |= found
    return frozenset(codes)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """End a message about a misspelt word with the nearest known one, if any is near."""
    from difflib import get_close_matches

    spellings = {candidate.lower(): candidate for candidate in known}
    nearest = get_close_matches(word.lower(), spellings, n=1)
    return f"; did you mean `{spellings[nearest[0]]}`?" if nearest else ""
