"""What the top of a Go file says, read without parsing: its package, imports and constraints."""

from __future__ import annotations

import re

from msgspec import Struct

_COMMENTS = r"(?:\s++|//[^\n]*+|/\*.*?\*/)"
_PACKAGE = re.compile(rf"{_COMMENTS}*+package{_COMMENTS}++(\w+)", re.DOTALL)
_IMPORT = re.compile(
    rf"(?:{_COMMENTS}|;)*+import\b{_COMMENTS}*+"
    rf"""(\((?:{_COMMENTS}|[^)])*+\)|[\w.]*\s*["`][^"`\n]*["`])""",
    re.DOTALL,
)
_SPEC = re.compile(r"""//[^\n]*|/\*.*?\*/|([\w.]*)[ \t]*["`]([^"`\n]*)["`]""", re.DOTALL)
_CONSTRAINT = re.compile(r"^//go:build (.*)|^// \+build (ignore)\b", re.MULTILINE)
_OTHER_PLATFORM = re.compile(
    r"_(?:aix|android|darwin|dragonfly|freebsd|hurd|illumos|ios|js|nacl|netbsd|openbsd|plan9"
    r"|solaris|wasip1|windows|zos)(?:_amd64)?\.go$"
    r"|_(?:386|arm|arm64|loong64|mips(?:64)?(?:le)?|ppc64(?:le)?|riscv64|s390x|wasm)\.go$"
)
_SATISFIED = re.compile(r"linux|unix|amd64|gc|cgo|go1\.\d+")
_MAIN = re.compile(r"\bfunc\s+main\s*\(")


class Header(Struct, frozen=True):
    package: str
    imports: tuple[tuple[str, str], ...]
    """Each path, after the name that it is given, if any."""
    is_built: bool
    """A plain `go build` for Linux on x86-64 compiles the file."""
    is_alone: bool
    """It is kept out of its folder's package, to be run by its own name."""
    has_main: bool


def read(path: str, text: str) -> Header:
    clause = _PACKAGE.match(text)
    end = clause.end() if clause else 0
    found = _CONSTRAINT.search(text, 0, end)
    constraint = (found[1] or found[2]).strip() if found else ""
    imports: list[tuple[str, str]] = []
    while clause and (declaration := _IMPORT.match(text, end)):
        imports += (spec for spec in _SPEC.findall(declaration[1]) if spec[1])
        end = declaration.end()
    package = clause[1] if clause else ""
    is_built = not _OTHER_PLATFORM.search(path) and (not constraint or holds(constraint))
    has_main = package == "main" and bool(_MAIN.search(text, end))
    return Header(package, tuple(imports), is_built, constraint == "ignore", has_main)


def holds(constraint: str) -> bool:
    """Evaluate a `//go:build` expression, from its innermost brackets outwards."""
    text = re.sub(r"[\w.]+", lambda tag: "01"[bool(_SATISFIED.fullmatch(tag[0]))], constraint)
    text, count = f"({''.join(text.split())})", 1
    while count:
        text, count = re.subn(r"\(([^()]*)\)", lambda inner: _flat(inner[1]), text)
    return text == "1"


def _flat(text: str) -> str:
    terms = (term.split("&&") for term in text.replace("!!", "").split("||"))
    return "01"[any(all(factor in ("1", "!0") for factor in term) for term in terms)]


def outside_name(path: str) -> str:
    """Give the name that models know a package by: its path without host and major version."""
    host, _, rest = path.partition("/")
    return re.sub(r"[./]v\d+(?=/|$)", "", rest if "." in host and rest else path).replace(".", "_")


def usual_name(path: str) -> str:
    """Guess what a package that cannot be read calls itself, as goimports does."""
    last = outside_name(path).rpartition("/")[2].removeprefix("go-")
    return re.split(r"[-_]go$|-", last)[0]
