"""The project's packages, and which imports which."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct

from mcplint.languages.go import header
from mcplint.languages.go.header import Header
from mcplint.languages.go.modules import Module, Modules
from mcplint.project.files import Project


class Package(Struct, eq=False):
    name: str
    files: list[str]
    """Those that a plain build compiles come first, so their declarations win."""
    installed: str | None = None
    """For a dependency, its name."""


def _is_source(name: str) -> bool:
    return name.endswith(".go") and not name.endswith("_test.go") and name[0] not in "_."


class Packages:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.modules = Modules(project)
        self._headers: dict[str, Header] = {}
        self._folders: dict[str, dict[str, Package]] = {}
        self._imported: dict[tuple[str, str], Package | None] = {}

    def _sources_in(self, folder: str) -> list[str]:
        return [f"{folder}/{name}" for name in self._project.entries(folder) if _is_source(name)]

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        """A `.gitignore` that names a program often hides its sources too, which git still has.

        So the folders under `cmd`, and those that are imported, count even if they are ignored.
        """
        project, found = self._project, dict[str, list[str]]()
        for path in project.files:
            folder, _, name = path.rpartition("/")
            if _is_source(name) and "/vendor/" not in path[len(project.root) :]:
                found.setdefault(folder, []).append(path)
        commands = [f"{posixpath.dirname(path)}/cmd" for path in project.named("go.mod")]
        folders = [*found, *(f"{cmd}/{name}" for cmd in commands for name in project.entries(cmd))]
        seen = set(folders)
        for folder in folders:
            if folder not in found and (hidden := self._sources_in(folder)):
                found[folder] = hidden
            if main := self.modules.owner(folder):
                names = {name for p in found.get(folder, ()) for _, name in self.header(p).imports}
                new = {*filter(None, (self.modules.folder_of(name, main) for name in names))} - seen
                folders += sorted(new)
                seen |= new
        return found

    @cached_property
    def files(self) -> list[str]:
        return sorted(path for paths in self._by_folder.values() for path in paths)

    def header(self, path: str) -> Header:
        if path not in self._headers:
            self._headers[path] = header.read(path, self._project.searchable(path))
        return self._headers[path]

    def _in(self, folder: str) -> dict[str, Package]:
        """Give a folder's packages by name, and each file that is alone by its path."""
        if folder not in self._folders:
            found = self._folders[folder] = {}
            paths = self._by_folder.get(folder) or self._sources_in(folder)
            for path in sorted(paths, key=lambda path: not self.header(path).is_built):
                top = self.header(path)
                key = path if top.is_alone else top.package
                found.setdefault(key, Package(top.package, [])).files.append(path)
        return self._folders[folder]

    def of(self, path: str) -> Package:
        found, name = self._in(posixpath.dirname(path)), self.header(path).package
        package = found.get(path) or found.get(name)
        if package is None or path not in package.files:
            package = found[path] = Package(name, [path, *(package.files if package else ())])
        return package

    def mains_in(self, folder: str) -> list[str]:
        return [path for path in self._by_folder.get(folder, ()) if self.header(path).has_main]

    def imported(self, path: str, main: Module | None) -> Package | None:
        """Find the package of the project that an import path means."""
        key = path, main.manifest if main else ""
        if key not in self._imported:
            folder = self.modules.folder_of(path, main) if main else self._without_module(path)
            self._imported[key] = self._library(folder)
        return self._imported[key]

    def installed(self, path: str, main: Module) -> Package | None:
        """Find a dependency in the module's `vendor` folder or in the module cache."""
        found = next(filter(None, map(self._library, self.modules.copies_of(path, main))), None)
        if found is not None:
            found.installed = header.outside_name(path)
        return found

    def _library(self, folder: str | None) -> Package | None:
        found = self._in(folder).items() if folder else ()
        return next((each for name, each in found if name == each.name not in ("main", "")), None)

    def _without_module(self, path: str) -> str | None:
        """Take the folder whose place in the project is the longest end of a path."""
        parts = path.split("/")
        ends = (f"{self._project.root}/{'/'.join(parts[i:])}" for i in range(1, len(parts)))
        return next((end for end in ends if "." in parts[0] and end in self._by_folder), None)

    def _imports(self, paths: Iterable[str], main: Module | None) -> Iterator[Package]:
        names = sorted({name for path in paths for _, name in self.header(path).imports})
        return filter(None, (self.imported(name, main) for name in names))

    def closure(self, path: str) -> list[Package]:
        """List a file's package and all that it imports, in the order of their initialisation."""
        main, first = self.modules.owner(path), self.of(path)
        found, seen = [], {first}
        stack = [(first, self._imports(first.files, main))]
        while stack:
            package = next((each for each in stack[-1][1] if each not in seen), None)
            if package is None:
                found.append(stack.pop()[0])
            else:
                seen.add(package)
                stack.append((package, self._imports(package.files, main)))
        return found

    @cached_property
    def _importers(self) -> dict[Package, list[str]]:
        found: dict[Package, list[str]] = {}
        for folder, paths in self._by_folder.items():
            main = self.modules.owner(folder)
            for path in paths:
                for package in self._imports([path], main):
                    found.setdefault(package, []).append(path)
        return found

    def users(self, path: str) -> list[str]:
        """List the files of a file's package, and those that import it."""
        package = self.of(path)
        return [*package.files, *self._importers.get(package, ())]

    def leading_to(self, targets: Iterable[str]) -> set[str]:
        found, pending = set(targets), list(targets)
        seen: set[Package] = set()
        while pending:
            if (package := self.of(path := pending.pop())) not in seen:
                seen.add(package)
                pending += (users := self.users(path))
                found.update(users)
        return found
