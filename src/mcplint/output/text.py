"""The format for people: the line underlined, the chain that reaches it, and what to do.

It is composed as lines of styled pieces, which are joined plainly here or coloured by `terminal`.
"""

from __future__ import annotations

import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from mcplint.findings import Finding, Report, TraceStep, Verdict
from mcplint.ir.source import Span
from mcplint.output import groups, statistics
from mcplint.output.quotes import brief, quote, visible, width
from mcplint.output.streams import is_terminal, printable, write_output
from mcplint.output.view import View
from mcplint.output.wording import count, coverage, fixable, place, tally
from mcplint.project.excerpts import Excerpts
from mcplint.project.paths import relative

Line = list[tuple[str, str]]
"""Pieces of text, each with a style in rich's notation."""

_COLOURS = {"error": "bold red", "warning": "bold yellow"}
_FRAME = "bold blue"
_MAX_STEPS = 10
_MAX_SERVERS = 10
_MAX_QUOTED = 5
"""More places of one entry are given by their line numbers alone."""
_BRIEF = 60
"""Characters of a line in a list of places."""
_PROSE = 88
"""Characters of a line of advice."""
_WORD = re.compile(r"(?:`[^`]*`|\S)+")


def render(report: Report, root: str, view: View) -> str:
    return _plain(compose(report, view))


def show(lines: list[Line]) -> None:
    """Write to stdout, in colour at a terminal."""
    if is_terminal(sys.stdout):
        from mcplint.output import terminal

        terminal.show(lines)
    else:
        write_output(_plain(lines))


def _plain(lines: list[Line]) -> str:
    return "".join(printable("".join(text for text, _ in line)).rstrip() + "\n" for line in lines)


def compose(report: Report, view: View) -> list[Line]:
    lines: list[Line] = []
    if view.statistics:
        lines += ([(row, "")] for row in statistics.table(report))
    else:
        excerpts = Excerpts()
        for findings in groups.entries(report.findings):
            lines += [*_entry(findings, excerpts, _MAX_STEPS), []]
    return lines if view.quiet else [*lines, *_summary(report)]


def compose_why(at: Span, verdict: Verdict) -> list[Line]:
    """Explain a line that has no finding."""
    gutter = " " * len(str(at.line))
    return [
        [(f"{place(at)}: ", _FRAME), (verdict.summary, "bold")],
        *_source(at, Excerpts(), gutter, ""),
        *_chain(verdict.trace, gutter),
    ]


def compose_judged(judged: list[tuple[Finding, str]]) -> list[Line]:
    """Show findings with their whole chains. Each comes with what hides it, if anything."""
    excerpts = Excerpts()
    lines: list[Line] = []
    for finding, reason in judged:
        outcome = f"is not reported, because {reason}." if reason else "is reported."
        lines += [[]] if lines else []
        lines.append([(f"{place(finding.span)}: ", _FRAME), (f"{finding.rule} {outcome}", "bold")])
        lines += _entry([finding], excerpts, None)
    return lines


def _entry(findings: list[Finding], excerpts: Excerpts, steps: int | None) -> Iterator[Line]:
    """Show the cause of some findings, or else the first of them, in full, and the rest briefly."""
    first, *others = findings
    # A guess is no line to mend, so its first finding says more.
    cause = first.cause if others and not first.guess else None
    span, colour = cause.span if cause else first.span, _COLOURS[first.severity]
    gutter = " " * len(str(span.line))
    headline, *more = first.message.split("\n")
    extent = f" ({count(len(findings), 'place')})" if others else ""
    yield [(_tag(first), colour), (f": {headline}", "bold"), (extent, "")]
    yield [(f"{gutter}--> ", _FRAME), (place(span, column=True), "")]
    yield from _source(span, excerpts, gutter, colour, cause.label if cause else "")
    for text in more:
        yield [(f"{gutter} | ", _FRAME), (text, "")]
    yield from _chain(first.trace, gutter, steps)
    is_shown = cause or first.cause in first.trace or (first.cause and first.cause.span == span)
    if first.cause and not is_shown:
        row = [(f"{first.cause.label}  ", ""), (place(first.cause.span), "dim")]
        yield from _listed("from:", [row], gutter)
    if listed := findings if cause else others:
        is_short = len(listed) <= _MAX_QUOTED
        rows = _quoted_places(listed, first, excerpts) if is_short else _by_file(listed, first)
        yield from _listed("at:" if cause else "also:", rows, gutter)
    for advice in filter(None, dict.fromkeys(finding.advice for finding in findings)):
        yield from _listed("help:", _wrapped(advice), gutter, "bold cyan")
    fixes = [finding.fix for finding in findings if finding.fix]
    # An unsafe fix's title goes on to the reason, and one reason stands for the others.
    for same in groups.grouped(fixes, lambda fix: (fix.title.partition(". ")[0], fix.safe)):
        action, _, reason = same[0].title.partition(". ")
        flags = "--fix" if same[0].safe else "--fix --unsafe-fixes"
        share = f", {len(same)} of {len(findings)}" if len(same) < len(findings) else ""
        rows = iter([[(f"{action} ({flags}{share})", "")], *_wrapped(reason)])
        yield from _listed("fix:", rows, gutter, "bold green")


def _wrapped(text: str) -> list[Line]:
    """Break prose at words, but not inside the code that it quotes."""
    lines = [""] if text else []
    for word in _WORD.findall(text):
        if lines[-1] and len(lines[-1]) + len(word) >= _PROSE:
            lines.append(word)
        else:
            lines[-1] = f"{lines[-1]} {word}".lstrip()
    return [[(line, "")] for line in lines]


def _tag(finding: Finding) -> str:
    return f"{finding.severity}[{finding.rule}]"


def _by_file(findings: list[Finding], first: Finding) -> Iterator[Line]:
    for here in groups.grouped(findings, lambda finding: (finding.span.path, _tag(finding))):
        numbers = ", ".join(dict.fromkeys(str(finding.span.line) for finding in here))
        for part in textwrap.wrap(numbers, _BRIEF):
            text = f"{relative(here[0].span.path)}:{part.rstrip(',')}"
            yield [(text, ""), _difference(here[0], first)]


def _quoted_places(findings: list[Finding], first: Finding, excerpts: Excerpts) -> Iterator[Line]:
    places = [place(finding.span, column=True) for finding in findings]
    widest = max(map(width, places), default=0)
    for finding, where in zip(findings, places, strict=True):
        code = brief(finding.span, excerpts, _BRIEF)
        padded = where + " " * (widest - width(where) + 2)
        yield [(padded, ""), (code, "dim"), _difference(finding, first)]


def _difference(finding: Finding, first: Finding) -> tuple[str, str]:
    return "" if _tag(finding) == _tag(first) else f"  {_tag(finding)}", _COLOURS[finding.severity]


def _listed(title: str, rows: Iterable[Line], gutter: str, style: str = "bold") -> Iterator[Line]:
    for index, row in enumerate(rows):
        lead = [(f"{gutter} = ", _FRAME), (f"{title:<6}", style)]
        yield [*([(f"{gutter}{'':<9}", "")] if index else lead), *row]


def _source(
    span: Span, excerpts: Excerpts, gutter: str, underline: str, label: str = ""
) -> Iterator[Line]:
    carets = ""
    if found := quote(span, excerpts):
        yield [(f"{gutter} |", _FRAME)]
        yield [(f"{span.line} | ", _FRAME), ("".join(found), "")]
        carets = " " * width(found.before) + "^" * max(1, width(found.marked)) if underline else ""
    if found or label:
        yield [(f"{gutter} | ", _FRAME), (" ".join(filter(None, (carets, label))), underline)]


def _chain(trace: Sequence[TraceStep], gutter: str, limit: int | None = None) -> Iterator[Line]:
    rows = [(visible(step.label), place(step.span)) for step in trace]
    if limit and len(rows) > limit:
        kept = limit // 2 - 1
        rows[kept:-kept] = [(f"... {len(rows) - 2 * kept} more; `mcplint why` shows them", "")]
    widest = max((width(label) for label, where in rows if where), default=0)
    for index, (label, where) in enumerate(rows):
        lead = [(f"{gutter} = ", _FRAME), ("via:  ", "bold")]
        if index:
            lead = [(f"{gutter}       > ", _FRAME)]
        yield [*lead, (label + " " * (widest - width(label) + 2), ""), (where, "dim")]


def _summary(report: Report) -> Iterator[Line]:
    servers = groups.servers(report.servers)
    if servers:
        yield [(f"Checked {count(len(servers), 'server')}:", "")]
    for rows in servers[:_MAX_SERVERS]:
        rows.sort(key=lambda row: row.transport != "stdio")
        transports = " and ".join(dict.fromkeys(row.transport for row in rows))
        traits = ", ".join(filter(None, (transports, rows[0].language, rows[0].sdk)))
        yield [(f"  {place(rows[0].span)}", ""), (f"  ({traits})", "dim")]
    if (rest := len(servers) - _MAX_SERVERS) > 0:
        yield [(f"  and {rest} more, which --output-format json lists", "dim")]
    if followed := coverage(report):
        yield [(followed, "")]
    for note in report.notes:
        yield [("note: ", "bold cyan"), (note, "")]
    worst = min((finding.severity for finding in report.findings), default="")
    yield [(tally(report), _COLOURS.get(worst, "bold green")), (_fixable(report), "")]


def _fixable(report: Report) -> str:
    safe, unsafe = fixable(report.findings)
    if safe and unsafe:
        return f" {safe} can be fixed with --fix, and {unsafe} more with --unsafe-fixes."
    flags = "--fix" if safe else "--fix --unsafe-fixes"
    return f" {safe or unsafe} can be fixed with {flags}." if safe or unsafe else ""
