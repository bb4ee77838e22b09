"""Tells which program a command line in the project's own code starts."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence

from mcplint.launchers.scripts import may_serve_stdio
from mcplint.launchers.steps import Steps


def started(steps: Steps, words: Sequence[str], cwd: str) -> Iterator[tuple[str, str]]:
    """Give the word and the folder of each program that may be started to serve stdio."""
    if words[1:] and posixpath.basename(words[0]) == posixpath.basename(words[1]):
        words = words[1:]  # The `exec` calls are given the program twice.
    if words and " " in words[0]:
        words = ["sh", "-c", " ".join(words)]
    for step in steps.of([part for word in words for part in _parts(word, words)], {}, cwd):
        if not step.launcher and may_serve_stdio(step):
            yield step.words[0], step.cwd


def _parts(word: str, words: Sequence[str]) -> list[str]:
    """Some calls take all the arguments as one text."""
    return [part.strip("'\"") for part in word.split()] if len(words) == 2 else [word]
