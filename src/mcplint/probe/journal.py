"""Collects what a probe sees, and turns it into a report with one finding for each defect.

All of a server's text passes through here, to lose its secrets and its control characters.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Sequence

from msgspec import Struct

from mcplint.findings import Finding, Report, Severity, TraceStep
from mcplint.ir.source import Span
from mcplint.output.streams import printable
from mcplint.output.wording import count
from mcplint.probe.plan import Target
from mcplint.project.excerpts import Excerpts
from mcplint.project.secrets import Redactor

_MAX_KEPT = 200
_MAX_DEBUG_LINES = 10_000
_SHOWN = 5

_TO_STDERR = "Write it to stderr; stdout carries only the protocol."
_ONE_LINE = (
    "Write each message as one line of UTF-8 JSON that ends in a newline, and logs to stderr."
)
_KINDS = {
    "stray": ("MCP501", "Stray output on stdout", _TO_STDERR),
    "fused": ("MCP501", "Stray output is fused to a message", _TO_STDERR),
    "endless": ("MCP501", "Output on stdout never ends its line", _TO_STDERR),
    "unparsable": ("MCP502", "A line starts like JSON and does not parse", _ONE_LINE),
    "spread": ("MCP502", "JSON is spread over several lines", _ONE_LINE),
    "unended": ("MCP502", "A message does not end in a newline", _ONE_LINE),
    "echo": ("MCP506", "A message of the client is echoed to stdout", _TO_STDERR),
    "foreign": ("MCP506", "JSON on stdout is not JSON-RPC 2.0", _TO_STDERR),
}
_BANNER = "The package manager prints this: pass it --silent."
_UNTRACED = "If a package prints it, `mcplint --dependencies` can find the line."
# Output that no line of the project writes.
_KNOWN = {
    r"> \S+@\S* |yarn run v": _BANNER,
    r"\[dotenv@": "dotenv prints this: call config({ quiet: true }).",
    r"Using launch settings from": "dotnet run prints this: pass it --no-launch-profile.",
    r"(info|warn|dbug): [\w.]+\[\d+\]": "Set the logger's LogToStandardErrorThreshold to Trace.",
    r"Content-Length:": "MCP has no headers: write each message as one line of JSON.",
    "\ufeff": "This is a byte order mark: write UTF-8 without one.",
}
_LOG_RECORD = re.compile(
    r"\d\d:\d\d:\d\d|\b(DEBUG|INFO|WARN|WARNING|ERROR)\b|^\W*(info|warn|debug|dbug):"
)
_LOG_CALL = re.compile(r"(?<!console)\.(log)?(debug|info|information|warn|warning|error)\(", re.I)
_LOGGER = "If a logger writes this, send its handler or sink to stderr."


class _Output(Struct):
    kind: str
    text: str
    raw: str
    """With its secrets, for the search of the sources. It is never shown."""
    phase: str
    reason: str
    logged: bool
    """It looks like a log record, or follows one in the same phase."""
    known: str
    """The advice for output that is known by its text."""


class Journal:
    def __init__(
        self, target: Target, redact: Redactor, debug: Callable[[str], None] | None
    ) -> None:
        self.redact = redact
        self._target = target
        self._debug = debug
        self._debug_lines = 0
        self._started = time.monotonic()
        self._span = self._launch_span()
        self._findings: dict[tuple[str, str], Finding] = {}
        self._outputs: dict[str, _Output] = {}
        self._logging_phase = ""
        self._in_banner = False
        self._notes: dict[str, None] = {}

    def quote(self, text: str, limit: int = 200) -> str:
        """Make a server's text fit to show. Secrets go first, so that no cut splits one."""
        text = self.redact(text)
        shown = printable(text[:limit]).replace("\ufeff", r"\ufeff")
        return shown + ("..." if len(text) > limit else "")

    def trace(self, mark: str, data: bytes | str) -> None:
        """Show a piece of the exchange under `--debug`."""
        if self._debug is None or self._debug_lines > _MAX_DEBUG_LINES:
            return
        self._debug_lines += 1
        text = data if isinstance(data, str) else data.decode(errors="backslashreplace")
        if self._debug_lines > _MAX_DEBUG_LINES:
            mark, text = "note", "The rest of the exchange is not shown."
        elapsed = time.monotonic() - self._started
        self._debug(f"{elapsed:7.3f}s {mark:>6} {self.quote(text.rstrip(), 2000)}")

    def trace_stderr(self, lines: list[bytes]) -> None:
        if self._debug:
            for line in lines[: max(0, _MAX_DEBUG_LINES + 1 - self._debug_lines)]:
                self.trace("stderr", line)

    def note(self, text: str) -> None:
        self._notes[self.quote(text, 2000)] = None

    def add(
        self,
        rule: str,
        message: str,
        advice: str,
        *,
        more: Sequence[str] = (),
        key: str = "",
        severity: Severity = "error",
    ) -> None:
        """Record a finding, unless one has the same `key`. `more` has lines of evidence."""
        if len(self._findings) < _MAX_KEPT:
            text = "\n".join([self.quote(message, 600), *map(self.quote, more)])
            finding = Finding(rule, severity, text, self._span, self.quote(advice, 600))
            self._findings.setdefault((rule, key or message), finding)

    def output(self, kind: str, text: str, phase: str, reason: str = "") -> None:
        """Record bytes that do not belong on stdout. Lines that differ only in numbers are one."""
        if len(self._outputs) < _MAX_KEPT:
            raw, text = text[:1000], self.redact(text[:65_536])[:1000]
            if _LOG_RECORD.search(text[:100]):
                self._logging_phase = phase
            logged = kind == "stray" and phase == self._logging_phase
            # A fault of framing belongs to the writer, whichever message it shows on.
            framing = _KINDS[kind][0] == "MCP502" and "jsonrpc" in text
            shape = kind if framing or kind == "echo" else re.sub(r"\d+", "0", text)
            # The second line of a package manager's banner is the script's command.
            known = _BANNER if self._in_banner and text[:2] in ("> ", "$ ") else _known_advice(text)
            self._in_banner = _known_advice(text) == _BANNER
            self._outputs.setdefault(shape, _Output(kind, text, raw, phase, reason, logged, known))

    def report(self) -> Report:
        findings = [*self._output_findings(), *self._findings.values()]
        return Report(findings=findings, notes=list(self._notes))

    def _output_findings(self) -> list[Finding]:
        """Give a finding for each source line, for the log, and for the rest of each phase."""
        if not self._outputs:
            return []
        from mcplint.probe.origins import locate

        outputs = list(self._outputs.values())
        outputs = [output for output in outputs if output.text.strip()] or outputs
        if any(output.text.startswith("Content-Length:") for output in outputs):
            outputs = [output for output in outputs if '"jsonrpc"' not in output.text]
        texts = [o.raw for o in outputs if not o.known and "jsonrpc" not in o.text[:20]]
        origins = locate(texts, self._target)
        groups: dict[object, list[_Output]] = {}
        excerpts = Excerpts()
        for output in outputs:
            span = origins[output.raw][0] if output.raw in origins else None
            if output.known:
                groups.setdefault(output.known, []).append(output)
            elif output.logged and (span is None or _LOG_CALL.search(excerpts.code(span))):
                groups.setdefault(_LOGGER, []).append(output)
            else:
                groups.setdefault((_KINDS[output.kind][0], span or output.phase), []).append(output)
        findings = []
        for key, group in groups.items():
            group.sort(key=lambda output: output.raw not in origins)
            findings.append(self._finding(group, origins.get(group[0].raw, []), key == _LOGGER))
        return findings

    def _finding(self, group: list[_Output], origins: list[Span], logged: bool) -> Finding:
        first = group[0]
        rule, headline, advice = _KINDS[first.kind]
        if logged:
            advice = _LOGGER
        elif rule == "MCP501" and not origins:
            advice += f" {_UNTRACED}"
        reason = f" ({first.reason})" if first.reason and rule != "MCP501" else ""
        quoted = f"`{self.quote(first.text)}`" if first.text.strip() else "a blank line"
        lines = [f"{headline} {self.quote(first.phase)}{reason}: {quoted}"]
        lines += [self.quote(output.text) for output in group[1:_SHOWN]]
        if len(group) > _SHOWN:
            lines.append(f"and at least {count(len(group) - _SHOWN, 'more line')}")
        return Finding(
            rule,
            "error",
            "\n".join(lines),
            origins[0] if origins else self._span,
            first.known or advice,
            tuple(TraceStep(span, "matches as well") for span in origins[1:_SHOWN]),
        )

    def _launch_span(self) -> Span:
        """Place what no source line explains: in the configuration, else on the command or URL."""
        target = self._target
        if span := target.span:
            # Reports quote the line, and a configuration on one line holds its secrets there.
            line = "".join(Excerpts().lines(span.path)[span.line - 1 : span.line])
            if self.redact(line) == line:
                return span
        words = [*map(os.path.basename, target.command[:1]), *target.command[1:]]
        return Span(self.quote(target.url or " ".join(words)))


def _known_advice(text: str) -> str:
    return next((advice for start, advice in _KNOWN.items() if re.match(start, text)), "")
