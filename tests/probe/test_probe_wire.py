"""Each diagnosis, from a real process with that one defect."""

import os
import sys

import pytest
from probe_servers import only, run, where, write_server
from programs import flawed

from mcplint.probe import Call, Plan, Target, assert_clean, probe

WORK = (Call("work"),)


def test_a_sound_server_passes_and_no_tool_is_called(tmp_path):
    report = run(tmp_path, "base.serve(call=lambda *_: open('called', 'w'))")
    assert report.findings == []
    assert not (tmp_path / "called").exists()
    assert "PYTHONUNBUFFERED=1" in report.notes[0]
    assert "1 tool not called (see --call): work" in report.notes


def test_stray_output_names_its_line_and_phase(tmp_path):
    body = """
        def call(name, arguments):
            for row in range(3):
                print(f"fetched row {row} for {name}")
            return {"content": []}
        print("Starting the server")
        base.serve(call=call)
        print("Closing down")
    """
    findings = run(tmp_path, body, calls=WORK).findings
    assert [(f.rule, where(f), f.message.partition("stdout ")[2]) for f in findings] == [
        ("MCP501", "server.py:6", "during start-up: `Starting the server`"),
        ("MCP501", "server.py:4", "during the call of work: `fetched row 0 for work`"),
        ("MCP501", "server.py:8", "at exit: `Closing down`"),
    ]


def test_a_logger_on_stdout_is_one_defect(tmp_path):
    body = """
        import logging
        logging.basicConfig(stream=sys.stdout, level=logging.INFO)
        logging.info("Connected to %s", "the database")
        print("-" * 30)
        def call(name, arguments):
            logging.warning(os.name + os.linesep + sys.platform)
            logging.info("Finished the work")
            return {"content": []}
        base.serve(call=call)
    """
    log, rule = run(tmp_path, body, calls=WORK).findings
    assert (where(log), where(rule)) == ("server.py:4", "server.py:5")
    assert "Finished the work" in log.message
    assert "handler" in log.advice


def test_a_fused_reply_is_recovered(tmp_path):
    body = """
        def call(name, arguments):
            print("working {hard}...", end="")
            return {"content": [], "isError": True}
        base.serve(call=call)
    """
    fused, failed = run(tmp_path, body, calls=WORK).findings
    assert (fused.rule, where(fused), failed.rule) == ("MCP501", "server.py:3", "MCP508")
    assert "fused" in fused.message
    assert fused.message.endswith("`working {hard}...`")


def test_a_logged_copy_of_a_message_is_one_defect(tmp_path):
    body = """
        send = base.send
        def logged(message):
            print("Sending:", json.dumps({"jsonrpc": "2.0", **message}))
            send(message)
        base.serve(send=logged)
    """
    assert where(only(run(tmp_path, body), "MCP501")) == "server.py:4"


@pytest.mark.parametrize(
    ("write", "rule", "words"),
    [
        ("print('[INFO] ready')", "MCP501", "[INFO] ready"),
        ("print()", "MCP501", "a blank line"),
        ("os.write(1, b'\\xef\\xbb\\xbf')", "MCP501", "\\ufeff"),
        ("os.write(1, b'caf\\xe9\\x1b[2J\\n')", "MCP501", "caf\\xe9\\x1b[2J"),
        ("print({'a': 1})", "MCP502", "does not parse"),
        ("print('[' * 100000 + '{')", "MCP501", "[[["),
        ("print(json.dumps({'a': [1, 2]}, indent=2))", "MCP502", "several lines"),
        ("print(json.dumps({'level': 30}))", "MCP506", "not JSON-RPC 2.0"),
        ("base.send({'id': 77, 'result': {}})", "MCP506", "no request"),
        ("base.send({'method': 5})", "MCP506", "not a string"),
        ("base.send({'method': 'notifications/subscriptions/acknowledged'})", "MCP506", "2025-11"),
    ],
)
def test_faulty_lines(tmp_path, write, rule, words):
    assert words in only(run(tmp_path, f"{write}\nbase.serve()"), rule).message


@pytest.mark.parametrize(
    ("frame", "rule", "words"),
    [
        ("json.dumps(m, indent=2) + '\\n'", "MCP502", "several lines"),
        ("json.dumps(m)", "MCP502", "newline"),
        ("repr(m) + '\\n'", "MCP502", "does not parse"),
        ("'Content-Length: 9\\n\\n' + json.dumps(m) + '\\n'", "MCP501", "Content-Length"),
        ("(json.dumps(m) + '\\n') * (2 if m['id'] else 1)", "MCP506", "already answered"),
        ("json.dumps({**m, 'jsonrpc': '1.0'}) + '\\n'", "MCP506", '"jsonrpc": "2.0"'),
        ("json.dumps({**m, 'id': m['id'] and str(m['id'])}) + '\\n'", "MCP506", "string"),
    ],
)
def test_a_faulty_writer_is_one_defect(tmp_path, frame, rule, words):
    body = f"""
        def send(message):
            m = dict(jsonrpc="2.0", **message)
            os.write(1, ({frame}).encode())
        base.serve(send=send)
    """
    assert words in only(run(tmp_path, body), rule).message


@pytest.mark.parametrize(("spell", "rule"), [("repr", "MCP502"), ("json.dumps", "MCP506")])
def test_echoed_requests_are_one_defect(tmp_path, spell, rule):
    body = f"""
        handle = base.handle
        base.serve(handle=lambda request: (print({spell}(request)), handle(request)))
    """
    report = run(tmp_path, body)
    assert "server/discover" in only(report, rule).message
    assert "lists 1 tool" in report.notes[1]


def test_a_misspelt_notification_gets_a_suggestion(tmp_path):
    body = "base.send({'method': 'notifications/tools/listChanged'})\nbase.serve()"
    advice = only(run(tmp_path, body), "MCP506").advice
    assert advice == "Did you mean notifications/tools/list_changed?"


def test_a_servers_ping_is_answered(tmp_path):
    body = """
        def call(name, arguments):
            base.send({"id": "p", "method": "ping"})
            assert json.loads(sys.stdin.buffer.readline())["result"] == {}
            return {"content": []}
        base.serve(call=call)
    """
    assert run(tmp_path, body, calls=WORK).findings == []


def test_a_missing_command(tmp_path):
    report = probe(Target(("no-such-mcp-server",), cwd=tmp_path.as_posix()), Plan())
    assert "cannot start: no-such-mcp-server" in only(report, "MCP503").message


def test_an_early_exit_shows_status_and_stderr(tmp_path):
    body = "print('no database', file=sys.stderr)\nsys.exit(3)"
    message = only(run(tmp_path, body), "MCP503").message
    assert "status 3" in message
    assert message.endswith("stderr: no database")


def test_a_crash_shows_its_message_above_a_long_stack(tmp_path):
    body = """
        lines = ["Error: no such module", *["    at load (loader.js:1)"] * 60, *["  code: 1"] * 9]
        sys.exit("\\n".join(lines))
    """
    message = only(run(tmp_path, body), "MCP503").message
    assert ("stderr: Error: no such module" in message, "loader.js" in message) == (True, False)


@pytest.mark.parametrize("end", ["raise", "raise ExceptionGroup('tasks', [error]) from None"])
def test_a_python_crash_shows_where_it_happened(tmp_path, end):
    body = f"""
        def load(): int("many")
        try: load()
        except ValueError as error: {end}
    """
    *_, place, code, message = only(run(tmp_path, body), "MCP503").message.splitlines()
    assert place.endswith('server.py", line 2, in load')
    assert ('int("many")' in code, message.startswith("stderr: ValueError")) == (True, True)


@pytest.mark.parametrize("delay", [0, 2.3])
def test_both_eras_whatever_the_speed_of_the_start(tmp_path, delay):
    body = f"""
        from flawed import serve_stdio
        time.sleep({delay} * bool(os.environ.get("PYTHONUNBUFFERED")))
        serve_stdio("dual")
    """
    report = run(tmp_path, body, {"PYTHONPATH": os.path.dirname(flawed.__file__)}, calls=WORK)
    spoken = sorted(note[15:25] for note in report.notes if note.startswith("Spoke"))
    assert (report.findings, spoken) == ([], ["2025-11-25", "2026-07-28"])
    assert any("only under 2026-07-28" in note for note in report.notes)


@pytest.mark.parametrize("redirect", ["sys.stdout = sys.stderr", "os.dup2(2, 1)"])
def test_replies_on_stderr_are_named(tmp_path, redirect):
    report = run(tmp_path, f"{redirect}\nbase.serve()", timeout=1)
    assert "replies go to stderr" in only(report, "MCP503").message


def test_a_tool_that_ends_the_server(tmp_path):
    report = run(tmp_path, "base.serve(call=lambda *_: sys.exit(4))", calls=WORK)
    assert "status 4 before it answered the call of work" in only(report, "MCP503").message


def test_a_refused_version(tmp_path):
    body = """
        error = {"code": -32022, "message": "no", "data": {"supported": ["2031-01-01"]}}
        base.serve(unknown=lambda request: base.send({"id": request["id"], "error": error}))
    """
    assert "2031-01-01" in only(run(tmp_path, body), "MCP503").message


def test_a_pinned_version_is_the_only_one_tried(tmp_path):
    report = run(tmp_path, "base.serve()", protocol_version="2024-11-05")
    assert "Spoke protocol 2024-11-05" in report.notes[1]
    report = run(tmp_path, "base.serve()", protocol_version="2026-07-28")
    assert "method not found" in only(report, "MCP503").message


def test_ignored_methods(tmp_path):
    message = only(run(tmp_path, "base.serve(unknown=id)"), "MCP504").message
    assert "server/discover, or an unknown method" in message


def test_a_slow_start_is_not_an_ignored_request(tmp_path):
    body = """
        if not os.path.exists("warm"):
            open("warm", "w").close()
            time.sleep(2.3)
        base.serve()
    """
    assert run(tmp_path, body).findings == []


def test_a_server_that_dies_of_discovery(tmp_path):
    report = run(tmp_path, "base.serve(unknown=lambda request: 1 / 0)")
    assert "server/discover, which ends it" in only(report, "MCP504").message


def test_strict_decoding(tmp_path):
    body = """
        lenient = base.parse
        base.serve(parse=lambda line: lenient(line.decode().encode()))
    """
    message = only(run(tmp_path, body), "MCP505").message
    assert message.startswith("After invalid UTF-8, a valid request")
    assert "UnicodeDecodeError" in message


def test_strict_parsing(tmp_path):
    report = run(tmp_path, "base.serve(parse=lambda b: json.loads(b.decode(errors='replace')))")
    assert only(report, "MCP505").message.startswith("After a line that is not JSON, a valid")


def test_every_page_is_read(tmp_path):
    body = """
        def pages(cursor):
            n = int(cursor or 0)
            tools = [base.TOOLS[0] | {"name": f"t{n}"}]
            return {"tools": tools} | ({"nextCursor": str(n + 1)} if n < 2 else {})
        base.serve(list_tools=pages)
    """
    assert run(tmp_path, body).notes[-1].endswith("t0, t1, t2")


def test_a_cursor_that_repeats(tmp_path):
    report = run(tmp_path, "base.serve(list_tools=lambda _: {'tools': [], 'nextCursor': 'a'})")
    assert "repeats a cursor" in only(report, "MCP506").message


def test_the_one_line_test(tmp_path):
    assert_clean(write_server(tmp_path, "base.serve()"), cwd=tmp_path, calls={"work": {}})
    write_server(tmp_path, "print('hello there')\nbase.serve()")
    with pytest.raises(AssertionError, match=r"server\.py:2: MCP501 .*hello there"):
        assert_clean([sys.executable, tmp_path / "server.py"], cwd=tmp_path)
