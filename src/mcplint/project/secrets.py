"""Hides what came from an environment or a client's configuration, wherever it turns up.

Any name may hold a secret, so a value is hidden unless it is plainly harmless. Under a name that
says it is a secret, every value is hidden. A value hidden in vain costs little.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote, unquote

from mcplint.project.secret_names import is_plain_setting, is_secret_name

MASK = "***"

_SHORTEST = 4
_UNFILLED = re.compile(r"\$\{[^}:]*(:[\w.-]+)?\}|\$[A-Z_]+")
"""A variable that is not filled in."""
_SHORT = re.compile(r"[A-Za-z]{0,7}|[\d.]{0,7}")
_PLAIN = re.compile(
    rf"{_UNFILLED.pattern}"
    r"|\w+://[\w.-]+(:\d+)?/?"  # An address with no user, path or query.
    r"|@[a-z-]+/[a-z.-]+(@[\w.^~-]+)?"  # A scoped package.
)
_PATH = re.compile(r"(\.{1,2}|~|\$\{\w+\}|[A-Za-z]:|/[A-Za-z][a-z]+)([/\\][\w .@+()-]*)+")
_NAME = re.compile(r"-*([A-Za-z]+\d{0,2}|[\d.]{1,7}|[-_./\\:@=\[\]])*+")
"""Words and versions between punctuation: a flag, a package, a module or a relative path."""
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{12,}|[\da-f]{8}-[\da-f-]{27}")
_URL = re.compile(r"\w+://")
_URL_USER = re.compile(r"://([^/\s@]*)@")
_MEMBER = re.compile(r'(?<![\w-])([\w-]*+)(?:(?<=[\w-])=([^&;\s]+)|":\s*"((?:[^"\\]|\\.)*)")')
"""A name and its value inside a connection string, a query or a JSON document."""


class _Word(str):
    """A short word or number that may be a secret, and that also turns up by chance."""

    def pattern(self) -> str:
        """Match it, but not as part of a longer word, a file's name or a path.

        One letter before it may be an option or an escape, as in `-p` and `\\n`.
        """
        word = re.escape(self)
        return rf"(?<![A-Za-z]{{2}})(?!(?<=[/\\]){word}[/\\]){word}(?!\.?[^\W_])"


class Redactor:
    """Replaces secrets with `MASK`, also where they are escaped, encoded or quoted in part."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._forms: list[str] = []
        self._words: dict[str, re.Pattern[str]] = {}
        self.add(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        forms = set(self._forms)
        for part in (part for secret in secrets for part in (secret, *_parts(secret)) if part):
            if isinstance(part, _Word):
                self._words[part] = re.compile(part.pattern())
            else:
                forms.update(_spellings(part))
        self._forms = sorted(forms, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for form in self._forms:
            if len(form) >= _SHORTEST:
                text = text.replace(form, MASK)
            else:  # Inside another word, so few characters are there by chance.
                text = re.sub(rf"(?<![^\W_]){re.escape(form)}(?![^\W_])", MASK, text)
        for word, pattern in self._words.items():
            text = pattern.sub(MASK, text) if word in text else text
        return text


def secrets_of(
    *,
    settings: Iterable[tuple[str, str]] = (),
    command: Sequence[str] = (),
    url: str = "",
    headers: Iterable[str] = (),
) -> Iterator[str]:
    """Pick what to hide from a server's named settings, command, URL and header values."""
    yield from _in_settings(settings)
    yield from (value for value in headers if len(value) >= _SHORTEST)
    yield from _in_url(url)
    for before, word in zip(("", *command), command, strict=False):
        yield from _in_word(word, before)


def is_harmless(value: str) -> bool:
    """Tell whether a value is plainly no secret, such as a path or an address."""
    return bool(_PLAIN.fullmatch(value)) or all(map(_is_path, value.split(os.pathsep)))


def _unless_harmless(values: Iterable[str]) -> Iterator[str]:
    kept = (value for value in values if len(value) >= _SHORTEST and not _SHORT.fullmatch(value))
    return (value for value in kept if not is_harmless(value))


def _in_settings(settings: Iterable[tuple[str, str]]) -> Iterator[str]:
    for name, value in settings:
        if is_secret_name(name) and not _UNFILLED.fullmatch(value):
            yield value
        elif not _SHORT.fullmatch(value):
            yield from _unless_harmless([value])
        elif len(value) >= _SHORTEST and not is_plain_setting(name, value):
            yield _Word(value)


def _is_path(text: str) -> bool:
    shaped = _PATH.fullmatch(text) and not _RANDOM.search(text)
    return bool(not text or shaped or os.path.exists(text))


def _in_word(word: str, before: str) -> Iterator[str]:
    """A command's words are mostly names, so only values and what is no name are hidden."""
    spaced = len(word.split()) > 1
    is_value = re.fullmatch(r"--[\w-]+", before) and not word.startswith("-")
    is_name = _NAME.fullmatch(word) and not _RANDOM.search(word)
    if spaced and not _is_path(word):  # It may be a line for a shell.
        yield from secrets_of(command=[part.strip("\"'") for part in word.split()])
    if setting := re.fullmatch(r"([\w.-]+)(?:=(?!=)|: )(.*)", word, re.S):
        yield from _in_settings([(setting[1], setting[2].strip("\"'"))])
    elif _URL.match(word):
        yield from _in_url(word)
    elif is_value or not (spaced or is_name):
        yield from _in_settings([(before if is_value else "", word)])


def _in_url(url: str) -> Iterator[str]:
    """Leave the host and the plain words of the path, which say what failed."""
    yield from _credentials(url)
    path, _, query = url.partition("?")
    yield from (step for step in path.split("/")[3:] if _RANDOM.search(step))
    pairs = (pair.partition("=") for pair in query.split("&"))
    yield from _in_settings((name, value) if value else ("", name) for name, _, value in pairs)


def _credentials(text: str) -> Iterator[str]:
    return (user.partition(":")[2] or user for user in _URL_USER.findall(text))


def _parts(secret: str) -> Iterator[str]:
    """Give the pieces that a program may take out of a value and print alone."""
    yield from _credentials(secret)
    if scheme := re.fullmatch(r"[A-Za-z]+ (\S+)", secret):  # As in `Bearer TOKEN`.
        yield scheme[1]
    members = [(name, setting or field) for name, setting, field in _MEMBER.findall(secret)]
    yield from _in_settings(members)
    texts = (secret, *(value for _, value in members))
    lines = [line for text in texts for line in re.split(r"\r?\n|\\n", text)]
    yield from _unless_harmless((*lines, *_RANDOM.findall(secret)))


def _spellings(secret: str) -> tuple[str, ...]:
    escaped = json.dumps(secret)[1:-1], repr(secret)[1:-1]
    return secret, *escaped, unquote(secret), quote(secret, safe="", errors="replace")
