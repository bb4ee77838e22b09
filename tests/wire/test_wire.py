"""The errors reported are exactly what reaches stdout when a fixture runs on the real SDK.

Each stray line is traced to a source line, by the tag that a shim gave it or by a pattern in
launches.toml. Python runs unbuffered: otherwise the fate of a small print depends on later output.
"""

import json
import os
import re
import shlex
import tomllib
from pathlib import Path

import pytest
import sdks
from expectations import findings, projects, write_unmarked
from wire_client import Session

HERE = Path(__file__).parent
LAUNCHES = tomllib.loads((HERE / "launches.toml").read_text(encoding="utf-8"))
PROJECTS = projects()
NEED_A_BROWSER = {"node/console-parameter-and-browser-code", "node/page-evaluate-callbacks"}
# These are only linted. What their libraries print is tried in tests/rows.
NEED_A_LIBRARY = {
    "node/clack-task-log-and-spinner",
    "node/nest-empty-transport-list",
    "node/pdf-parse-warnings",
    "python/unmodelled-library-ultralytics",
}
# These are about what a log holds, which the wire does not show.
ABOUT_LOGS = {
    "node/computed-key-merge-smears-secret",
    "node/config-with-key-through-winston",
    "node/echoed-ids-taken-for-returned-data",
    "node/finding-moves-to-a-caller-that-works",
    "node/outgoing-headers-logged",
    "node/payload-through-format-helper",
    "node/raw-text-that-holds-a-token",
    "node/secret-name-is-not-its-value",
    "python/arguments-through-signature-bind",
    "python/error-text-taken-for-payload",
    "python/expenses-audit-decorator",
    "python/keys-of-arguments",
    "python/list-of-ids-or-names",
    "python/record-copied-key-by-key",
    "python/secret-from-other-table-row",
    "python/secret-in-command-line-log",
    "python/secret-through-table-of-setters",
    "python/token-in-auth-provider-method",
}
NOISE = {"MCP101", "MCP102", "MCP103", "MCP104"}
BROKEN_REDIRECT, BROKEN_FRAME = "MCP105", "MCP203"
TAG = re.compile("\x02(.*?):(\\d+)\x03")


def command_for(launch):
    arguments = shlex.split(launch["run"])
    if "sdk" in launch:
        return [sdks.python_with(launch["sdk"]), "-u", "-B", *arguments]
    loader = ["--import", "tsx"] if arguments[0].endswith(".ts") else []
    return [sdks.node(), "--require", str(HERE / "shims" / "preload.cjs"), *loader, *arguments]


def install(launch, root):
    if "sdk" in launch:
        return
    sdks.link_node_modules(root.parent)
    for name, alias in launch.get("packages", {}).items():
        sdks.link_folder(root / "node_modules" / name, Path(sdks.node_modules(), alias))
    for link, target in launch.get("links", {}).items():
        sdks.link_folder(root / link, root / target)


def converse(launch, root):
    # Default settings: no DEBUG or the like from the shell that runs the tests.
    kept = ("PATH", "SYSTEMROOT", "TEMP", "TMPDIR", "LD_LIBRARY_PATH")
    environment = {name: os.environ[name] for name in kept if name in os.environ} | {
        "HOME": str(root.parent),
        "USERPROFILE": str(root.parent),
        "PYTHONPATH": str(HERE / "shims"),
        "FASTMCP_CHECK_FOR_UPDATES": "off",
    }
    with Session(command_for(launch), root, environment) as session:
        session.shake_hands()
        for name, arguments in launch["calls"].items():
            session.request("tools/call", {"name": name, "arguments": arguments})
        for uri in launch.get("resources", ()):
            session.request("resources/read", {"uri": uri})
        session.wait_for(launch.get("wait", ""))
        session.finish()
    return session


def message_in(line):
    try:
        message = json.loads(line)
    except ValueError:
        return None
    return message if isinstance(message, dict) and "jsonrpc" in message else None


def source_of(line, launch, root):
    for pattern, (name, piece) in launch.get("sources", {}).items():
        if re.search(pattern, TAG.sub("", line)):
            lines = (root / name).read_text(encoding="utf-8").split("\n")
            (number,) = (number for number, text in enumerate(lines, 1) if piece in text)
            return name, number
    tag = TAG.search(line)
    assert tag, f"nothing accounts for {line!r} on stdout"
    return Path(tag[1]).as_posix(), int(tag[2])


def check_wire(launch, root, reported):
    errors = {(path, line, rule) for path, line, rule, severity in reported if severity == "error"}
    rules = {rule for *_, rule in errors}
    session = converse(launch, root)
    strays, replies = set(), []
    for line in session.text("stdout").splitlines():
        text = TAG.sub("", line)
        if message := message_in(text):
            replies += [message] if "method" not in message else []
        elif text.strip():
            strays.add(source_of(line, launch, root))
    assert strays == {(path, line) for path, line, rule in errors if rule in {*NOISE, BROKEN_FRAME}}
    if BROKEN_FRAME not in rules:
        answered = [reply["id"] for reply in replies]
        assert answered == ([] if BROKEN_REDIRECT in rules else session.requests)
    for reply in replies:
        assert "result" in reply
        assert launch.get("failing") or not reply["result"].get("isError"), reply


def test_every_fixture_has_a_launch():
    runnable = {name for name in PROJECTS if name.startswith(("python/", "node/"))}
    assert set(LAUNCHES) == runnable - NEED_A_BROWSER - NEED_A_LIBRARY - ABOUT_LOGS


@pytest.mark.parametrize("name", LAUNCHES)
def test_errors_match_the_wire_before_and_after_fixing(name, workspace):
    launch, root = LAUNCHES[name], workspace.root
    if launch.get("posix") and os.name == "nt":
        pytest.skip("the fixture starts POSIX programs")
    write_unmarked(PROJECTS[name], root)
    before = findings(root)
    install(launch, root)
    check_wire(launch, root, before)
    if any(rule in NOISE for _, _, rule, _ in before):
        left = workspace.report("--fix", "--unsafe-fixes")["findings"]
        check_wire(launch, root, {(f["path"], f["line"], f["rule"], f["severity"]) for f in left})
        assert sum(f["rule"] in NOISE for f in left) == launch.get("unfixable", 0)
