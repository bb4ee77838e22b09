"""Reads the command that a Dockerfile's image starts with."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator

from msgspec import Struct

from mcplint.ir.source import Span
from mcplint.project.files import Project
from mcplint.project.lines import Lines

_FILE = re.compile(r"(?i)(?:docker|container)file(?:\.[^/]*)?$")
_INSTRUCTION = re.compile(r"(?im)^[ \t]*(FROM|ENV|EXPOSE|ENTRYPOINT|CMD)[ \t]+(.*)")
_VARIABLE = re.compile(r"""(\w+)[= ]+["']?([^\s"']*)["']?""")


class Image(Struct):
    words: list[str]
    env: dict[str, str]
    cwd: str
    span: Span
    """The last instruction of the command."""
    listens: bool
    """It exposes a port."""


def images(project: Project) -> Iterator[Image]:
    for path in project.files:
        if not _FILE.search(path, len(project.root)):
            continue
        text = project.searchable(path)
        parts: dict[str, re.Match[str]] = {}
        env: dict[str, str] = {}
        for found in _INSTRUCTION.finditer(re.sub(r"\\[ \t]*\n", lambda m: " " * len(m[0]), text)):
            match found[1].upper():
                case "FROM":
                    parts = {}
                case "ENV":
                    env.update(_VARIABLE.findall(found[2]))
                case name:
                    parts[name] = found
        if given := [parts[name] for name in ("ENTRYPOINT", "CMD") if name in parts]:
            words = [word for each in given for word in _words(each[2])]
            span = Lines(text).span(path, *given[-1].span(1))
            yield Image(words, env, posixpath.dirname(path), span, "EXPOSE" in parts)


def _words(command: str) -> list[str]:
    """What is no JSON list is a line for the shell."""
    try:
        words = json.loads(command)
    except (ValueError, RecursionError):
        words = None
    return list(map(str, words)) if isinstance(words, list) else ["sh", "-c", command]
