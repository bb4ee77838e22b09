"""Findings that share a cause, and a fix there."""

import pytest
from lsprotocol import types
from pygls.workspace import PositionCodec

from mcplint.findings import Edit, Finding, Fix, TraceStep
from mcplint.ir.source import Span
from mcplint.lsp import actions
from mcplint.lsp.session import Session
from mcplint.lsp.snapshot import Document, Snapshot
from mcplint.lsp.worker import Answer

TEXTS = {"/app/ui.py": "console = Console()\n", "/app/tools.py": "console.print(); console.log()\n"}
CAUSE = TraceStep(Span("/app/ui.py", 1, 11, 1, 20), "`Console()` writes to stdout")
FIX = Fix("Add `stderr=True`", (Edit(Span("/app/ui.py", 1, 19, 1, 19), "stderr=True"),), safe=True)
FINDINGS = [
    Finding(
        "MCP101", "error", "writes", span, trace=(TraceStep(span, "tool"),), fix=FIX, cause=CAUSE
    )
    for span in (Span("/app/tools.py", 1, 1, 1, 16), Span("/app/tools.py", 1, 18, 1, 31))
]
SNAPSHOT = Snapshot(
    {path: Document(f"file://{path}", 1, text) for path, text in TEXTS.items()}, PositionCodec()
)


def test_the_cause_is_the_first_related_place():
    cause, step = SNAPSHOT.diagnostic(FINDINGS[0]).related_information
    assert (cause.message, step.message) == ("cause: `Console()` writes to stdout", "tool")
    assert (cause.location.uri, cause.location.range.start.character) == ("file:///app/ui.py", 10)


@pytest.mark.parametrize(
    ("path", "titles"),
    [
        ("/app/tools.py", [FIX.title, "Suppress MCP101 on this line"]),
        ("/app/ui.py", [FIX.title, "Apply all safe mcplint fixes"]),
    ],
)
def test_the_fix_is_offered_once_at_both_ends_and_saving_edits_no_other_file(path, titles):
    start = types.Position(0, 0)
    document = types.TextDocumentIdentifier(f"file://{path}")
    params = types.CodeActionParams(
        document, types.Range(start, start), types.CodeActionContext([])
    )
    offered = list(actions.code_actions(SNAPSHOT, FINDINGS, path, params, versioned=False))
    assert [action.title for action in offered] == titles
    assert list(offered[0].edit.changes) == ["file:///app/ui.py"]


def test_the_cause_follows_its_line_in_half_typed_code():
    class Worker:
        def broken(self, root, texts):
            return {path for path, text in texts.items() if text.startswith("(")}

        def lint(self, folder, texts):
            return Answer(FINDINGS)

    session = Session(Worker(), "/app", "/app")
    session.analyse(TEXTS, disk_changed=False)
    answer = session.analyse(TEXTS | {"/app/ui.py": "(\n" + TEXTS["/app/ui.py"]}, False)
    assert [finding.cause.span.line for finding in answer.findings] == [2, 2]
