"""go.mod and go.work: which folder an import path means, and which versions are required."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from mcplint.project.files import Project
from mcplint.project.paths import is_under


class Module(Struct):
    manifest: str
    path: str = ""
    requires: dict[str, str] = {}
    replaced: dict[str, str] = {}
    """The folders that stand for other modules."""

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.manifest)


def _directives(text: str) -> Iterator[list[str]]:
    """List each line's words, with the verb of its block put first."""
    block: list[str] = []
    for line in text.split("\n"):
        found = re.findall(r'"([^"]*)"|(//.*)|([()]|[^\s()]+)', line)
        words = [quoted or word for quoted, comment, word in found if not comment]
        if words[-1:] in (["("], [")"]):
            block = words[:-1] if words[-1] == "(" else []
        elif words:
            yield block + words


def _read(manifest: str, text: str) -> Module:
    module = Module(manifest)
    for verb, *words in _directives(text):
        if verb == "module" and words:
            module.path = words[0]
        elif verb == "require" and len(words) == 2:
            module.requires[words[0]] = words[1]
        elif verb == "replace" and words[-2:-1] == ["=>"]:  # Another module would have a version.
            module.replaced[words[0]] = posixpath.normpath(posixpath.join(module.folder, words[-1]))
    return module


class Modules:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._places: dict[str, list[tuple[str, str]]] = {}

    @cached_property
    def _all(self) -> list[Module]:
        return [
            _read(path, self._project.searchable(path)) for path in self._project.named("go.mod")
        ]

    def owner(self, path: str) -> Module | None:
        around = (module for module in self._all if is_under(path, [module.folder]))
        return max(around, key=lambda module: len(module.manifest), default=None)

    def _prefixes(self, main: Module) -> list[tuple[str, str]]:
        """List module paths with their folders, in the order in which they win.

        Another module of the project is followed even if it is required by version.
        """
        if main.manifest not in self._places:
            found = {module.path: module.folder for module in self._all} | main.replaced
            for work in self._project.above(main.manifest, "go.work")[:1]:
                text = self._project.searchable(work)
                used = [words[1] for words in _directives(text) if words[:-1] == ["use"]]
                folders = {posixpath.normpath(f"{work}/../{each}") for each in used}
                found |= {each.path: each.folder for each in self._all if each.folder in folders}
                found |= _read(work, text).replaced
            found[main.path] = main.folder
            self._places[main.manifest] = sorted(found.items(), key=lambda pair: -len(pair[0]))
        return self._places[main.manifest]

    def folder_of(self, path: str, main: Module) -> str | None:
        """Give the folder of the project that an import path means, for a main module."""
        for prefix, folder in self._prefixes(main):
            if prefix and is_under(path, [prefix]):
                return folder + path[len(prefix) :]
        return None

    def copies_of(self, path: str, main: Module) -> Iterator[str]:
        """List the folders in which a required package may be installed."""
        required = max((m for m in main.requires if is_under(path, [m])), key=len, default=None)
        if required is None:
            return
        yield f"{main.folder}/vendor/{path}"
        getenv = self._project.getenv
        home = (getenv("GOPATH") or os.path.expanduser("~/go")).split(os.pathsep)[0]
        cache = (getenv("GOMODCACHE") or f"{home}/pkg/mod").replace(os.sep, "/")
        name = re.sub(
            "[A-Z]", lambda c: f"!{c[0].lower()}", f"{required}@{main.requires[required]}"
        )
        yield f"{cache}/{name}{path[len(required) :]}"
