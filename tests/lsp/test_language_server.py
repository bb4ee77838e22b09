"""`mcplint lsp`, as an editor sees it."""

import asyncio
import functools
from pathlib import Path

import psutil
import pytest
from editor import PATIENCE, editing
from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled
from pygls.uris import to_fs_path
from tiny_servers import NOISY, WARNED, WITH_HELPER, server

from mcplint.lsp import worker

NODE = """\
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
const server = new McpServer({ name: "tiny", version: "1" });
console.log("up");
await server.connect(new StdioServerTransport());
"""
DOTNET = """\
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
var builder = Host.CreateEmptyApplicationBuilder(null);
System.Console.WriteLine("up");
builder.Services.AddMcpServer().WithStdioServerTransport();
await builder.Build().RunAsync();
"""
GO = """\
package main
import ("fmt"; "os")
import "github.com/mark3labs/mcp-go/server"
func main() { fmt.Println(os.Args); server.ServeStdio(nil) }
"""
LANGUAGES = [
    ("server.py", NOISY, 6),
    ("server.ts", NODE, 4),
    ("Program.cs", DOTNET, 4),
    ("main.go", GO, 4),
]
MANIFESTS = {"package.json": "{}", "Tiny.csproj": '<Project Sdk="Microsoft.NET.Sdk"/>'}


def in_loop(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(test(*args, **kwargs))

    return run


def titled(actions, start):
    (action,) = (action for action in actions if action.title.startswith(start))
    return action


@in_loop
async def test_unsaved_text_is_linted(workspace):
    workspace.write({"server.py": server()})
    async with editing(workspace.root) as editor:
        assert await editor.open("server.py") == []
        assert await editor.edit("server.py", NOISY) == ["6 MCP101"]
        (found,) = editor.diagnostics("server.py")
        assert (found.source, found.severity) == ("mcplint", types.DiagnosticSeverity.Error)
        assert "## Remedy" in Path(to_fs_path(found.code_description.href)).read_text("utf-8")
        assert await editor.edit("server.py", WARNED) == ["7 MCP101"]
        assert editor.diagnostics("server.py")[0].severity == types.DiagnosticSeverity.Warning
        assert await editor.open("new folder/é.py", NOISY) == ["6 MCP101"]


@in_loop
async def test_an_edit_updates_other_files(workspace):
    workspace.write(WITH_HELPER | {"notes.py": ""})
    async with editing(workspace.root) as editor:
        await editor.open("server.py")
        await editor.open("notes.py")
        (found,) = editor.diagnostics("helper.py")
        assert editor.uri("server.py") in [step.location.uri for step in found.related_information]
        await editor.edit("server.py", server(imports="import helper"))
        await editor.until(lambda: not editor.found("helper.py"))
        editor.close("server.py")
        await editor.until(lambda: editor.found("helper.py") == ["2 MCP101"])


@pytest.mark.parametrize("inside", [True, False])
@in_loop
async def test_findings_outlast_the_open_files_only_in_the_workspace(workspace, tmp_path, inside):
    workspace.write(WITH_HELPER)
    (tmp_path / "other").mkdir()
    helper, other = workspace.root / "helper.py", tmp_path / "other/server.py"
    async with editing(workspace.root if inside else tmp_path / "other") as editor:
        await editor.open(helper)
        editor.close(helper)
        await editor.open(other, NOISY)
        assert editor.found(helper) == (["2 MCP101"] if inside else [])
        workspace.write({"helper.py": ""})
        editor.changed_on_disk(helper)
        await editor.until(lambda: not editor.found(helper))


@pytest.mark.parametrize("offered", [None, ["utf-8", "utf-16"], ["utf-32"]])
@in_loop
async def test_positions_in_the_agreed_encoding(workspace, offered):
    text = server('note = "é😀\u2028\f"; print("😀")').replace("\n", "\r\n")
    async with editing(workspace.root, offered) as editor:
        assert editor.encoding == (offered or ["utf-16"])[0]
        assert await editor.open("server.py", text) == ["6 MCP101"]
        assert (
            editor.covered("server.py", editor.diagnostics("server.py")[0].range) == 'print("😀")'
        )


@pytest.mark.parametrize(("name", "text", "line"), LANGUAGES, ids=["py", "ts", "cs", "go"])
@in_loop
async def test_half_typed_code_keeps_the_last_good_analysis(workspace, name, text, line):
    workspace.write(MANIFESTS | {name: text})
    async with editing(workspace.root) as editor:
        assert await editor.open(name) == [f"{line} MCP101"]
        first, rest = text.split("\n", 1)
        assert await editor.edit(name, f'{first}\nfoo(("\n\n{rest}') == [f"{line + 2} MCP101"]
        assert [a.title for a in await editor.actions(name, line + 2)] == [
            "Suppress MCP101 on this line"
        ]
        assert await editor.edit(name, f"\n{text}") == [f"{line + 1} MCP101"]


@in_loop
async def test_other_files_are_still_linted_beside_half_typed_code(workspace):
    workspace.write(WITH_HELPER)
    async with editing(workspace.root) as editor:
        await editor.open("server.py")
        await editor.edit("server.py", WITH_HELPER["server.py"] + "def (")
        assert await editor.open("helper.py") == ["2 MCP101"]
        assert await editor.edit("helper.py", "def load():\n    pass\n") == []


@in_loop
async def test_a_file_that_never_parsed_says_so(workspace):
    workspace.write({"server.py": NOISY + "def (\n"})
    async with editing(workspace.root) as editor:
        assert await editor.open("server.py") == ["8 MCP001"]
        assert await editor.edit("server.py", NOISY + "\ndef (:\n") == ["9 MCP001"]


@in_loop
async def test_a_burst_of_edits_is_coalesced(workspace):
    async with editing(workspace.root) as editor:
        await editor.open("server.py", NOISY)
        for count in range(1, 201):
            editor.type("server.py", "\n" * count + NOISY)
        action = titled(await editor.actions("server.py", 206), "Suppress")
        assert editor.publications < 200
        assert await editor.apply("server.py", action) == []


@in_loop
async def test_a_slow_run_holds_up_only_the_requests_that_concern_it(workspace):
    workspace.write({"server.py": server()})
    async with editing(workspace.root) as editor:
        await editor.open("server.py")
        with editor.worker_paused():
            editor.type("server.py", NOISY)
            saving = asyncio.create_task(editor.actions("server.py", only=["source.fixAll"]))
            assert await asyncio.wait_for(editor.actions("server.py", 6), PATIENCE) == []
        assert await editor.apply("server.py", titled(await saving, "Apply all")) == []


@pytest.mark.parametrize(("name", "text", "line"), LANGUAGES, ids=["py", "ts", "cs", "go"])
@in_loop
async def test_quick_fix_and_suppression(workspace, name, text, line):
    text = text.replace("\n", "\r\n")
    workspace.write(MANIFESTS | {name: text})
    async with editing(workspace.root, modern=name != "server.ts") as editor:
        await editor.open(name)
        assert await editor.actions(name, 1, ["quickfix"]) == []
        assert await editor.apply(name, titled(await editor.actions(name, line), "Suppress")) == []
        assert editor.texts[name].split("\r\n")[line - 1].endswith(" mcplint: ignore[MCP101]")
        await editor.edit(name, text)
        (fix,) = (action for action in await editor.actions(name, line) if action.is_preferred)
        assert await editor.apply(name, fix) == []
        assert "err" in editor.texts[name].split("\r\n")[line - 1].lower()


@in_loop
async def test_fix_all_adds_an_import_once(workspace):
    async with editing(workspace.root) as editor:
        await editor.open("server.py", server('print("😀")', 'print("b")', imports="import os"))
        (action,) = await editor.actions("server.py", only=["source.fixAll"])
        assert await editor.apply("server.py", action) == []
        text = editor.texts["server.py"]
        assert (text.count("import sys"), text.count('", file=sys.stderr)')) == (1, 2)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (['print("""a', 'b""")'], '    # mcplint: ignore[MCP101]\n    print("""a\n'),
        (["x = \\", "print()"], "    print()  # mcplint: ignore[MCP101]\n"),
        (["# mcplint: ignore[MCP201] why", "print(input())"], "[MCP201, MCP101] why\n"),
    ],
)
@in_loop
async def test_where_a_suppression_goes(workspace, body, expected):
    async with editing(workspace.root) as editor:
        (found,) = await editor.open("server.py", server(*body))
        actions = await editor.actions("server.py", int(found.split()[0]))
        assert await editor.apply("server.py", titled(actions, "Suppress")) == []
        assert expected in editor.texts["server.py"]


@in_loop
async def test_a_shell_scripts_finding_names_its_cause_and_can_be_suppressed(workspace):
    workspace.write(
        {"server.py": server(), "run.sh": "#!/bin/sh\necho up\nexec python server.py\n"}
    )
    async with editing(workspace.root) as editor:
        assert await editor.open("run.sh") == ["2 MCP106"]
        (cause,) = editor.diagnostics("run.sh")[0].related_information
        assert (cause.message[:7], cause.location.range.start.line) == ("cause: ", 2)
        assert await editor.apply("run.sh", titled(await editor.actions("run.sh", 2), "Supp")) == []


@in_loop
async def test_a_project_without_a_server_is_left_in_peace(workspace):
    workspace.write({"tool.py": "print(1)\n", "pyproject.toml": "", "pickle.py": "raise OSError"})
    async with editing(workspace.root) as editor:
        item = types.TextDocumentItem("untitled:Untitled-1", "python", 1, NOISY)
        editor.text_document_did_open(types.DidOpenTextDocumentParams(item))
        await editor.open("tool.py")
        await editor.edit("tool.py", "print(2)\n")
        assert not any(params.diagnostics for params in editor.published.values())
        assert (editor.shown, ["no MCP server" in line for line in editor.logged]) == ([], [True])


@in_loop
async def test_typing_starts_no_run_until_a_project_has_had_a_server(workspace):
    workspace.write({"server.py": ""})
    async with editing(workspace.root) as editor:
        await editor.open("server.py")
        with editor.worker_paused():
            assert await editor.edit("server.py", NOISY) == []
        workspace.write({"server.py": NOISY})
        editor.changed_on_disk("server.py")
        await editor.until(lambda: editor.found("server.py") == ["6 MCP101"])
        assert await editor.edit("server.py", "") == []
        assert await editor.edit("server.py", NOISY) == ["6 MCP101"]


@pytest.mark.parametrize("watches", [True, False])
@in_loop
async def test_opening_a_saved_file_starts_a_run_only_if_the_disk_is_unwatched(workspace, watches):
    workspace.write(WITH_HELPER)
    async with editing(workspace.root, modern=watches) as editor:
        await editor.open("server.py")
        workspace.write({"helper.py": "\n" + WITH_HELPER["helper.py"]})  # The editor is not told.
        assert await editor.open("helper.py") == ["2 MCP101" if watches else "3 MCP101"]


@pytest.mark.parametrize("opened", [True, False])
@in_loop
async def test_the_home_folder_is_searched_only_if_the_editor_opened_it(
    tmp_path, monkeypatch, opened
):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "app").mkdir()
    async with editing(tmp_path if opened else tmp_path / "app") as editor:
        loose = types.TextDocumentItem((tmp_path / "loose.py").as_uri(), "python", 1, NOISY)
        editor.text_document_did_open(types.DidOpenTextDocumentParams(loose))
        await editor.open(tmp_path / "app/server.py", NOISY)
        assert bool(editor.found(tmp_path / "loose.py")) == opened


@in_loop
async def test_a_message_holds_no_link_from_the_users_file(workspace):
    workspace.write({"server.py": NOISY, "mcplint.toml": '"[see](command:help)" = 1'})
    async with editing(workspace.root) as editor:
        await editor.open("server.py")
        assert ["[see] (command:help)" in message for message in editor.shown] == [True]


@in_loop
async def test_cancelled_requests_leave_nothing_in_the_log(workspace):
    async with editing(workspace.root) as editor:
        await editor.open("server.py", NOISY)
        with editor.worker_paused():
            editor.type("server.py", "\n" + NOISY)
            asking = editor.ask_for_actions("server.py", 7, msg_id="waiting")
            for request in ("answered long ago", "waiting"):
                editor.protocol.notify(types.CANCEL_REQUEST, types.CancelParams(request))
            with pytest.raises(JsonRpcRequestCancelled):
                await asyncio.wait_for(asking, PATIENCE)
        assert await editor.settled("server.py") == ["7 MCP101"]


@in_loop
async def test_configuration_changes_on_disk(workspace):
    workspace.write({"app/server.py": NOISY, "mcplint.toml": "selct = []"})
    async with editing(workspace.root) as editor:
        await editor.open("app/server.py")
        await editor.edit("app/server.py", NOISY + "\n")
        assert ["unknown key `selct`" in message for message in editor.shown] == [True]
        assert [r.method for r in editor.registered] == ["workspace/didChangeWatchedFiles"]
        workspace.write({"mcplint.toml": ""})
        editor.changed_on_disk("mcplint.toml")
        await editor.until(lambda: editor.found("app/server.py") == ["6 MCP101"])
        workspace.write({"app/mcplint.toml": 'ignore = ["MCP101"]'})
        editor.changed_on_disk("app/mcplint.toml")
        await editor.until(lambda: editor.found("app/server.py") == [])


@in_loop
async def test_the_server_outlives_its_worker(workspace):
    async with editing(workspace.root) as editor:
        await editor.open("server.py", server())
        worker = editor.worker
        worker.kill()
        while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
            await asyncio.sleep(0.01)
        await editor.edit("server.py", server())
        assert await editor.edit("server.py", NOISY) == ["6 MCP101"]


def test_a_worker_that_has_grown_is_replaced(workspace, monkeypatch):
    root = workspace.root.as_posix()
    monkeypatch.setattr(worker, "MAX_GROWTH_BYTES", 1_000_000)
    child = worker.Worker()
    try:
        child.lint(root, {})
        assert not child.is_bloated
        child.lint(root, {f"{root}/server.py": NOISY + "x = [1, 2]\n" * 2000})
        assert child.is_bloated
        child.restart()
        assert len(child.lint(root, {f"{root}/server.py": NOISY}).findings) == 1
        assert not child.is_bloated
    finally:
        child.stop()
