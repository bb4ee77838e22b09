"""`mcplint why`."""

from __future__ import annotations

import re
from typing import Any

import click

from mcplint.cli.options import analysis_options, stop_collecting_garbage
from mcplint.errors import UserError
from mcplint.findings import Finding
from mcplint.ir.source import Span
from mcplint.lint import Options, check_line, explain, lint
from mcplint.output import text
from mcplint.project.paths import absolute, real_path


@click.command("why", short_help="Say why a line is, or is not, reported.")
@click.argument("place", metavar="PATH:LINE")
@analysis_options
def command(place: str, **given: Any) -> None:
    """Show the chain by which a server reaches a line, or the reason why it is harmless."""
    # A column is allowed, so that a place can be pasted from a report.
    match = re.fullmatch(r"(.+?):([1-9]\d{0,8})(?::\d+)?:?", place)
    if match is None:
        raise UserError(f"`{place}` is not PATH:LINE, such as server.py:12")
    stop_collecting_garbage()
    options, line = Options((match[1],), **given), int(match[2])
    at = Span(absolute(match[1]), line, 1, line, 1)
    check_line(options, line)
    outcome = lint(options)
    judged = [*((finding, "") for finding in outcome.report.findings), *outcome.hidden]
    real = real_path(at.path, outcome.root)
    if here := _on_line(judged, real, line):
        text.show(text.compose_judged(here))
    else:
        text.show(text.compose_why(at, explain(options, line)))


def _on_line(judged: list[tuple[Finding, str]], path: str, line: int) -> list[tuple[Finding, str]]:
    """Give the findings that start on a line, or else those that it is a part of."""
    in_file = [pair for pair in judged if pair[0].span.path == path]
    around = [pair for pair in in_file if pair[0].span.line < line <= pair[0].span.end_line]
    return [pair for pair in in_file if pair[0].span.line == line] or around
