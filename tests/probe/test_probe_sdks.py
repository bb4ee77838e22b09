"""The probe against the real SDKs."""

import json
import shutil

import pytest
from probe_servers import only
from sdk_servers import ENV, NAMES, command_for, web_server

from mcplint.probe import Call, Plan, Target, assert_clean, probe


def versions(report):
    return {note.split()[2].strip(";") for note in report.notes if note.startswith("Spoke")}


@pytest.mark.parametrize("name", NAMES)
def test_a_correct_server_has_no_finding(tmp_path, name):
    calls = {"add": {"a": 1, "b": 2}}
    if name == "everything":
        calls = {"get-structured-content": {"location": "Chicago"}}
    report = assert_clean(command_for(name, tmp_path), calls=calls, cwd=tmp_path, env=ENV)
    assert not any("not tried" in note for note in report.notes)
    if name in ("mcp2", "fastmcp4"):
        assert versions(report) == {"2026-07-28", "2025-11-25"}


def test_mcp_1_26_dies_of_invalid_utf8(tmp_path):
    target = Target(tuple(command_for("mcp1.26", tmp_path)), cwd=tmp_path.as_posix())
    assert only(probe(target, Plan()), "MCP505").message.startswith("After invalid UTF-8, a")


def test_the_banner_of_npm(tmp_path):
    command_for("typescript1", tmp_path)
    manifest = {"name": "adder", "version": "1.0.0", "scripts": {"start": "node server.mjs"}}
    (tmp_path / "package.json").write_text(json.dumps(manifest))
    env = {"npm_config_update_notifier": "false", "npm_config_loglevel": "notice"}
    target = Target((shutil.which("npm"), "start"), env, tmp_path.as_posix())
    server = tmp_path / "server.mjs"
    server.write_text(f"console.log(process.platform);\n{server.read_text()}")
    banner, other = probe(target, Plan()).findings
    assert ("--silent" in banner.advice, "> node server.mjs" in banner.message) == (True, True)
    assert "--dependencies" in other.advice


@pytest.mark.parametrize(
    ("name", "paths", "eras"),
    [
        ("mcp1", ["/mcp/", "/sse"], 1),
        ("mcp2", ["/mcp", "/sse"], 2),
        ("streamableHttp", ["/mcp"], 1),
        ("sse", ["/sse"], 1),
    ],
)
def test_a_correct_endpoint_has_no_finding(tmp_path, name, paths, eras):
    call = Call("add", {"a": 1, "b": 2}) if "mcp" in name else Call("echo", {"message": "hello"})
    with web_server(name, tmp_path) as url:
        reports = [probe(Target(url=url + path), Plan(calls=(call,))) for path in paths]
        assert [report.findings for report in reports] == [[]] * len(paths)
        assert len(versions(reports[0])) == eras
        assert "404" in only(probe(Target(url=f"{url}/none"), Plan()), "MCP509").message


def test_one_transport_for_every_client(tmp_path):
    with web_server("shared", tmp_path) as url:
        finding = only(probe(Target(url=f"{url}/mcp"), Plan()), "MCP509")
    assert "A second session failed" in finding.message
    assert "already initialized" in finding.message


def test_one_transport_for_every_request(tmp_path):
    with web_server("reused", tmp_path) as url:
        finding = only(probe(Target(url=f"{url}/mcp"), Plan()), "MCP509")
    assert ("HTTP 500" in finding.message, "reuses a transport" in finding.advice) == (True, True)
