"""Turns the repairs that the analysis names into fixes with exact edits."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from importlib import import_module

from msgspec.structs import replace

from mcplint import models
from mcplint.findings import Edit, Finding, Fix, Repair, Report, TraceStep
from mcplint.fixes.recipes import carry_out, subject
from mcplint.ir.source import Span, Unreadable
from mcplint.languages.editing import Change, Editor, Expr, NoFix
from mcplint.languages.editing_draft import Draft
from mcplint.project.contents import unix_lines
from mcplint.project.descriptors import language_of
from mcplint.project.files import Project
from mcplint.project.observed import digest_of
from mcplint.project.paths import is_under

_KEPT = "A suppressed line writes through it too."
_STRING = re.compile(r"""[a-zA-Z$@]{0,2}(["'`])\1*(.*?)(?<!\\)\1""", re.DOTALL)
_NAME = re.compile(r"(?<![\w$.])[^\W\d][\w$]*")
_FILLED = re.compile(r"\{[^{}]*\}|\{.*|[%\\]\w", re.DOTALL)


@lru_cache(maxsize=256)
def editor_for(path: str, text: str) -> Editor:
    """Raises `NoFix` for a file that cannot be edited."""
    language = language_of(path, text)
    if language is None or path.endswith(".json"):
        raise NoFix
    editor: Editor = import_module(f"mcplint.languages.{language}.edit").FileEditor(path, text)
    return editor


def text_digest(text: str) -> str:
    """Identify the text that edits were worked out for."""
    return digest_of(unix_lines(text).encode(errors="replace"))


def offer(
    project: Project,
    report: Report,
    own_models: Sequence[str],
    suppressed: Callable[[Finding], bool],
) -> list[Finding]:
    """Give the report's findings, each with its fix if one can be made."""
    by_hand = {server.span.path for server in report.servers if server.sdk == "hand-written"}
    movable: dict[str, list[Span]] = {}
    editors: dict[str, Editor] = {}
    calls: dict[int, tuple[Repair, Editor, Expr]] = {}
    kept = {f.repair.span for f in report.findings if f.repair and f.repair.span and suppressed(f)}
    for index, finding in enumerate(report.findings):
        if (repair := finding.repair) is None:
            continue
        if repair.span in kept:
            repair = replace(repair, doubt=repair.doubt or _KEPT)
        span = repair.span or finding.span
        with suppress(NoFix, Unreadable, RecursionError):
            if span.path not in editors:
                editor = editors[span.path] = editor_for(span.path, project.text(span.path))
                editor.style = editor.find_style(project)
            editor = editors[span.path]
            call = subject(editor, repair.recipe, *editor.lines.offsets(span))
            # In a hand-written server, a line that writes stray text may write the replies too.
            may_reply = finding.rule == "MCP101" and not by_hand.isdisjoint(finding.entries)
            if may_reply and not _writes_words(editor, call):
                continue
            calls[index] = repair, editor, call
            if not repair.doubt and not suppressed(finding):
                movable.setdefault(span.path, []).append(span)
    findings = list(report.findings)
    own = tuple((path, project.text(path)) for path in own_models)
    for index, (repair, editor, call) in calls.items():
        with suppress(NoFix, RecursionError):
            callees = _callees(editor.language, own, frozenset(repair.recipe.items()))
            fix = _fix(editor, repair, call, callees, movable.get(editor.path, []))
            findings[index] = replace(findings[index], fix=fix)
    sharing = Counter(finding.fix.edits for finding in findings if finding.fix)
    return [_finished(_with_cause(finding, sharing), project.root) for finding in findings]


def _with_cause(finding: Finding, sharing: Counter[tuple[Edit, ...]]) -> Finding:
    """Findings that have the very same fix have one cause, where that fix edits."""
    fix, repair = finding.fix, finding.repair
    if finding.cause or fix is None or repair is None or sharing[fix.edits] < 2:
        return finding
    # An import, if there is one, comes first.
    span = repair.span or fix.edits[-1].span
    return replace(finding, cause=TraceStep(span, "stdout is chosen here"))


def _finished(finding: Finding, root: str) -> Finding:
    if finding.fix and not all(is_under(edit.span.path, [root]) for edit in finding.fix.edits):
        finding = replace(finding, fix=None)
    return finding


@lru_cache
def _callees(
    language: str, own: tuple[tuple[str, str], ...], recipe: frozenset[tuple[str, str]]
) -> frozenset[str]:
    """Give the names in the patterns of the rows that have a recipe."""
    rows = (row for model in models.load(language, own).all for row in model.call)
    names: set[str] = set()
    for row in (row for row in rows if row.fix.items() == recipe):
        if row.at:  # The finding sits on another call, which the row does not name.
            return frozenset()
        for pattern in models.spellings(row.match):
            *owners, name = pattern.replace("()", "").split(".")
            # With `at`, the call to edit is the one that made the method's object.
            names.update(owners[-1:] if "at" in row.fix else [name])
    return frozenset(names)


def _writes_words(editor: Editor, call: Expr) -> bool:
    """Tell whether an argument is a string with words of its own, besides what is filled in."""
    strings = (_STRING.match(editor.code(item)) for item in call.items if not item.key)
    return any(re.search(r"[^\W\d]", _FILLED.sub("", found[2])) for found in strings if found)


def _fix(
    editor: Editor, repair: Repair, call: Expr, callees: frozenset[str], movable: list[Span]
) -> Fix:
    """Raises `NoFix`. The output of the calls in `movable` may move with that of `call`."""
    draft = Draft(editor, repair.recipe, call, lambda at: _is_inside(editor.span(at, at), movable))
    carry_out(draft, callees)
    changes = sorted(c for c in set(draft.changes) if editor.text[c.start : c.end] != c.text)
    if not changes or any(_is_repeated(editor.text, change) for change in changes):
        raise NoFix
    if editor.typed and any(_drops_last_use(editor, change) for change in changes):
        raise NoFix
    if editor.style.width:
        changes = sorted(editor.laid_out(changes))
    doubt = draft.doubt
    if re.search(repair.recipe.get("unsafe_if", ""), editor.code(call)):
        doubt = repair.recipe.get("unsafe", doubt)
    doubt = repair.doubt or doubt
    edits = tuple(Edit(editor.span(start, end), text) for start, end, text in changes)
    return Fix(f"{draft.title}. {doubt}" if doubt else draft.title, edits, safe=not doubt)


def _is_repeated(text: str, change: Change) -> bool:
    """Tell whether added code is there already: it did not help then, and would pile up."""
    start, end, code = change
    return start == end and (text.startswith(code, start) or text.endswith(code, 0, start))


def _drops_last_use(editor: Editor, change: Change) -> bool:
    """Tell whether a variable would be left unused, once each twin of this change is made too."""
    # The character after the old text tells a call of a name from another use of it.
    old, kept = editor.text[change.start : change.end + 1], re.findall(r"[\w$]+", change.text)
    for name in (name for name in _NAME.finditer(old[:-1]) if name[0] not in kept):
        at = change.start + name.start()
        binding = editor.binding(name[0], at)
        uses = binding.uses if binding and binding.local else []
        if at in uses and all(editor.text.startswith(old, use - name.start()) for use in uses):
            return True
    return False


def _is_inside(at: Span, spans: list[Span]) -> bool:
    place = at.line, at.column
    return any((s.line, s.column) <= place < (s.end_line, s.end_column) for s in spans)
