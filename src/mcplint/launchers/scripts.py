"""Shell scripts that print, and then start a stdio server of the project on their own pipes.

A script is followed with the arguments of each client configuration and image that names it, or
else with unknown ones. Many programs also serve HTTP or have other subcommands, and only the words
of the script tell which is meant: where they point away from stdio, nothing is reported.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from mcplint.findings import Finding, TraceStep
from mcplint.ir.source import Span
from mcplint.languages.manifests import folders_up
from mcplint.launchers import containers, output
from mcplint.launchers.steps import SHELLS, Step, Steps, same_file
from mcplint.project import shell
from mcplint.project.clients import Launch

ServerAt = Callable[[str, str], str | None]
"""For a word of a command line and a folder: the entry file of the stdio server that it names."""

_SUFFIXES = (".sh", ".bash", ".zsh")
_SHEBANG = re.compile(rf"#!.*\b(?:{'|'.join(SHELLS)})\b")
_NETWORK = re.compile(r"(?i)(?<![a-z])(?:http(?!s?:)|sse|streamable)")
_PORT = re.compile(r"--(?:port|host)\b")
_ADDRESS = re.compile(r"(?i)(?<![a-z])port(?![a-z])|localhost|0\.0\.0\.0")
_ASKS = re.compile(r"--?(?:h|help|V|version)$")
_SERVES = re.compile(r"(?i)[-$]|.*(?:[./]|stdio|mcp|serve)|start$|run$")
"""A first argument that is an option, a path or a subcommand that serves."""
_READS_SETTING = re.compile(r"(?!.*\s-[defrswxL]\s).*\$[{\w]", re.S)
"""A test of a variable, as opposed to a file."""


class _Use(Struct):
    """One way in which a script is started."""

    arguments: list[str]
    env: dict[str, str]
    cwd: str
    declared: bool = True


def check(
    steps: Steps, launches: Iterable[Launch], wanted: Callable[[str], bool], server_at: ServerAt
) -> Iterator[Finding]:
    project = steps.project
    scripts = [path for path in project.files if path.endswith(_SUFFIXES) and wanted(path)]
    uses = _uses(steps, launches)
    for path in dict.fromkeys([*scripts, *filter(wanted, uses)]):
        unknown = _Use(["$@"], {}, posixpath.dirname(path), declared=False)
        for use in uses.get(path, [unknown]):
            yield from _Script(steps, path, use, server_at).findings()
    for image in containers.images(project):
        path = image.span.path
        if wanted(path) and not image.listens and not any(map(_ADDRESS.search, image.env)):
            line = steps.of(image.words, image.env, image.cwd)
            servers = (_server(steps, step, path, server_at) for step in line)
            server = next(filter(None, servers), None)
            if server and (finding := output.worst(steps, line, image.span)):
                yield replace(finding, entries=(path, server))


def _uses(steps: Steps, launches: Iterable[Launch]) -> dict[str, list[_Use]]:
    project, uses = steps.project, dict[str, list[_Use]]()
    configured = (([each.command, *each.args], each.env, each.cwd) for each in launches)
    built = ((each.words, each.env, each.cwd) for each in containers.images(project))
    for line in (*configured, *built):
        for step in steps.of(*line):
            written = shell.joined(step.cwd, step.words[0])
            named = project.named(posixpath.basename(written))
            near = [path for path in named if path.startswith(f"{step.cwd}/")]
            path = same_file(written, near or named)
            if path and (path.endswith(_SUFFIXES) or _SHEBANG.match(project.searchable(path))):
                uses.setdefault(path, []).append(_Use(list(step.words[1:]), step.env, step.cwd))
    return uses


class _Script:
    def __init__(self, steps: Steps, path: str, use: _Use, server_at: ServerAt) -> None:
        self._steps, self._path, self._use, self._server_at = steps, path, use, server_at
        self._text = steps.project.searchable(path)

    def findings(self) -> Iterator[Finding]:
        use = self._use
        commands = shell.commands(self._text, use.arguments, use.env, use.cwd)
        commands = [each for each in commands if not any(map(_rules_out_stdio, each.conditions))]
        starts = [each for each in commands if each.stdin and each.stdout]
        if not use.declared:
            # A script that goes on afterwards, or can end with a report, is a test or a set-up.
            followed = {it for each in commands if each.words[0] != "exit" for it in each.previous}
            starts = [each for each in starts if each not in followed]
            if commands and commands[-1].words[0] in ("echo", "printf"):
                return
            # One that asks questions is for people, and one that shows an address is for HTTP.
            said = " ".join(w for each in commands if each.words[0] == "echo" for w in each.words)
            asks = any(each.words[0] == "read" and each.stdin for each in commands)
            if asks or (_ADDRESS.search(said) and "stdio" not in said.lower()):
                return
        for start in starts:
            yield from self._before(start, commands)

    def _before(self, start: shell.Command, commands: list[shell.Command]) -> Iterator[Finding]:
        found = (
            _server(self._steps, s, self._path, self._server_at) for s in self._steps_of(start)
        )
        server = next(filter(None, found), None)
        if server is None:
            return
        printers = {start, *start.earlier()}
        step = TraceStep(self._span(start), "the server is started with the script's stdout")
        for command in (each for each in commands if each in printers and each.stdout):
            finding = output.worst(self._steps, self._steps_of(command), self._span(command))
            if finding:
                finding = replace(finding, entries=(self._path, server), trace=(step,), cause=step)
                if any(map(_READS_SETTING.match, command.conditions - start.conditions)):
                    message = f"{finding.message}, depending on a variable"
                    finding = replace(finding, severity="warning", message=message)
                yield finding

    def _steps_of(self, command: shell.Command) -> list[Step]:
        return self._steps.of(command.words, command.variables, command.cwd)

    def _span(self, command: shell.Command) -> Span:
        first = (command.syntax.text or b"").decode(errors="replace").partition("\n")[0]
        row, offset = command.syntax.start_point
        before = self._text.split("\n")[row].encode(errors="replace")[:offset]
        column = len(before.decode(errors="replace")) + 1
        return Span(self._path, row + 1, column, row + 1, column + len(first))


def _server(steps: Steps, step: Step, path: str, server_at: ServerAt) -> str | None:
    """Find the stdio server that a step of a file starts. Its path may begin anywhere."""
    if step.launcher or not may_serve_stdio(step):
        return None
    around = list(folders_up(posixpath.dirname(path), steps.project.root))
    parts = step.words[0].split("/")
    tails = ["/".join(parts[at:]) for at in range(1, len(parts))]
    places = [(step.words[0], step.cwd)]
    places += [(word, folder) for word in (step.words[0], *tails) for folder in around]
    return next(filter(None, (server_at(*place) for place in places if place[0])), None)


def may_serve_stdio(step: Step) -> bool:
    args = step.words[1:]
    if any(map(_ASKS.match, args)) or (args and not _SERVES.match(args[0])):
        return False
    modes = [value for name, value in step.env.items() if re.search("TRANSPORT|MODE", name)]
    for said in (args, modes):
        if any(_NETWORK.search(word) for word in said):
            return False
        if any("stdio" in word for word in said):
            return True
    return not any(map(_PORT.match, args))


def _rules_out_stdio(condition: str) -> bool:
    negated = condition.startswith("! ") != ("!=" in condition)
    return (
        "stdio" in condition
        if negated
        else bool(_NETWORK.search(condition)) > ("stdio" in condition)
    )
