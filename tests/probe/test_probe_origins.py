"""From a line of output back to the source, in any language."""

import pytest
from probe_servers import only, run, where

from mcplint.probe import Target
from mcplint.probe.origins import locate


def found(folder, text, files):
    for name, source in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(source, encoding="utf-8")
    spans = locate([text], Target(cwd=folder.as_posix())).get(text, [])
    return [f"{span.path.removeprefix(folder.as_posix())[1:]}:{span.line}" for span in spans]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py", 'print(f"Loaded {n} rows from {table}")'),
        ("a.py", "print(\n    f'Loaded {n} rows from {table}'\n)"),
        ("a.py", 'print("Loaded", n, "rows from", table)'),
        ("a.py", 'print("""\nWelcome\nLoaded 12 rows from users\n""")'),
        ("a.ts", "console.log(`Loaded ${rows.length} rows from ${table}`);"),
        ("a.cs", 'Console.WriteLine($"Loaded {n:N0} rows from {table}");'),
        ("a.go", 'fmt.Printf("Loaded %d rows from %s\\n", n, table)'),
        ("a.rs", 'println!("Loaded {} rows from {table}", n);'),
        ("A.java", 'System.out.println("Loaded " + n + " rows from " + table);'),
        ("a.rb", 'puts "Loaded #{n} rows from #{table}"'),
        ("a.swift", 'print("Loaded \\(n) rows from \\(table)")'),
        ("run", "echo Loaded $n rows from $table"),
    ],
)
def test_templates(tmp_path, name, source):
    assert found(tmp_path, "Loaded 12 rows from users", {name: f"\n{source}\n"}) == [f"{name}:2"]


def test_a_logger_adds_a_prefix(tmp_path):
    files = {"a.py": 'level = "INFO"\nlog.info("Connected to %s", host)\n'}
    assert found(tmp_path, "2025-01-01 10:00:00 INFO app: Connected to db", files) == ["a.py:2"]


def test_the_write_wins_over_its_look_alikes(tmp_path):
    files = {
        "README.md": 'print("Server is ready")',
        "a.js": '// console.log("Server is ready")\nconsole.error("Server is ready")\n',
        "dist/b.js": 'console.log("Server is ready")',
        "src/b.ts": 'console.log("Server is ready")',
        "tests/b.ts": 'console.log("Server is ready")',
    }
    assert found(tmp_path, "Server is ready", files) == ["src/b.ts:1"]


def test_a_chance_word_is_no_match(tmp_path):
    files = {"a.py": 'kind = "library"\nprint("on", x)\nprint(f"{a}: {b}")\n'}
    assert found(tmp_path, "native library: version 3 on x86", files) == []


def test_output_with_a_hidden_value_is_still_found(tmp_path):
    report = run(tmp_path, "print('The notes are ready')\nbase.serve()", {"APP": "notes"})
    finding = only(report, "MCP501")
    assert (where(finding), "`The *** are ready`" in finding.message) == ("server.py:2", True)
