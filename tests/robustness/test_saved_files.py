"""Sources, manifests and settings give the same findings however people save them."""

import codecs

import pytest
from expectations import TESTS, folder_files, write_unmarked
from samples import CSPROJ, NODE_SERVER, SAMPLES, each_language, found_in, lint_in_process, name_of

SAVES = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "utf-16": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "windows-1252": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
}
each_save = pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)


def spans_in(root, name):
    spans = (f.span for f in lint_in_process(root) if name_of(f, root) == name)
    return [(span.line, span.column, span.end_line, span.end_column) for span in spans]


def span_of(piece, text):
    before = text[: text.index(piece)].split("\n")
    line, column = len(before), len(before[-1]) + 1
    return line, column, line, column + len(piece)


@each_language
@each_save
def test_columns_count_characters(workspace, sample, save):
    call = f"{sample.write}(größe)"
    files = sample.files(f'{sample.declare}größe = "5 € für Café"; {call}')
    workspace.write({name: save(text) for name, text in files.items()})
    assert found_in(workspace.root) == [f"{sample.helper}:2 MCP101", sample.own_fault]
    assert spans_in(workspace.root, sample.helper) == [span_of(call, files[sample.helper])]


@each_language
@pytest.mark.parametrize("text", ["日本語", "😀", "e\u0301", "\t", "\f\v\x1c", "שלום"], ids=ascii)
def test_tabs_and_unusual_text_before_the_call(workspace, sample, text):
    call = f'{sample.write}("{text}")'
    files = sample.files(f'{sample.declare}名前 = "{text}"; {call}')
    files[sample.helper] = files[sample.helper].replace("    ", "\t")
    workspace.write(files)
    assert spans_in(workspace.root, sample.helper) == [span_of(call, files[sample.helper])]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("latin-1", "é"), ("shift_jis", "表示"), ("koi8-r", "да"), ("utf-8", "€")],
)
def test_a_python_coding_line(workspace, encoding, text):
    files = SAMPLES["python"].files(f'a = "{text}"; print(a)')
    source = f"#!/usr/bin/env python\n# -*- coding: {encoding} -*-\n{files['helper.py']}"
    workspace.write({**files, "helper.py": source.encode(encoding)})
    assert spans_in(workspace.root, "helper.py") == [span_of("print(a)", source)]


@each_language
def test_file_names_outside_ascii(workspace, sample):
    files = sample.files(f"{sample.write}(1)").items()
    folder = "mon projet [été] #1 100%"
    workspace.write(
        {f"{folder}/{n.replace('helper', 'größe')}": t.replace("helper", "größe") for n, t in files}
    )
    expected = [f"{folder}/größe{sample.suffix}:2 MCP101", f"{folder}/{sample.own_fault}"]
    assert workspace.found() == expected


# Each runs to its one write, which is marked with the argument 42.
NEWEST = {
    "python": """\
type Pair[T = int] = tuple[T, T]
class Box[T: (int, str), *Ts, **P]: ...
def load[T]():
    label = t"{1 + 1!r:>{4}} {f"{"nested"}"}"
    try:
        with (open("a") as a, open("b") as b):
            pass
    except* OSError:
        pass
    try:
        pass
    except KeyError, IndexError:
        match label:
            case {"a": [1, *rest]} | Box(x=rest) if (n := len(rest)):
                print(42)
""",
    "javascript": """\
import data from "./data.json" with { type: "json" };
class Box {
  static #count = 1_000n;
  static { Box.#count ||= 1n; }
  static has(box) { return #count in box; }
}
export async function load() {
  using file = open();
  await using lock = take();
  const letters = /[\\p{L}--[a-z]]/v;
  for await (const row of data?.rows ?? []) row.seen ??= console.log(42);
}
""",
    "typescript": """\
import type { Shape } from "./shape.js" with { "resolution-mode": "import" };
import defer * as later from "node:os";
export type * from "./shape.js";
type Head<T> = T extends [infer H extends string, ...unknown[]] ? `a${H}` : never;
interface Cell<in out T> { get value(): T; set value(next: T | null) }
class Box { @tracked accessor size = 1; declare readonly kind: string }
export async function load<const T extends readonly unknown[]>(...rows: T) {
  await using lock = take<T>!;
  const options = { deep: true } as const satisfies Shape;
  console.log(42);
}
""",
    "csharp": '''\
using Point = (int X, int Y);
namespace System;
file record struct Size(int Width) { public required string Name { get; init => field = value; } }
static class helper {
    extension<T>(IEnumerable<T> rows) where T : allows ref struct { public bool None => false; }
    public static void load(params ReadOnlySpan<int> more) {
        int[] all = [1, .. more];
        var text = $$"""{"size": {{all.Length >>> 1}}}""";
        var name = nameof(List<>) + "\\e";
        Cache.Last?.Name = name;
        if (all is [_, .. var rest] and not []) Console.WriteLine(42);
    }
}
''',
}


@pytest.mark.parametrize("language", NEWEST)
def test_the_newest_syntax(workspace, language):
    sample, text = SAMPLES[language], NEWEST[language]
    server = "using System;\n" * (language == "csharp") + sample.server_text
    workspace.write({**sample.files(), sample.server: server, sample.helper: text})
    assert spans_in(workspace.root, sample.helper) == [span_of(f"{sample.write}(42)", text)]


@each_save
@pytest.mark.parametrize(
    "name",
    [
        "python/chess-openings-locked",
        "python/pantry-dispatch-table",
        "python/wiki-click-group",
        "node/commonjs-guard-order",
        "node/npm-start-config-and-dashboard",
        "node/workspace-core-package",
        "csharp/freight-referenced-library",
        "csharp/rota-warning-threshold",
        "go/harbour-cobra-toolsets",
    ],
)
def test_whole_projects_with_their_manifests(workspace, name, save):
    files = folder_files(TESTS / "fixtures" / name)
    write_unmarked(files, workspace.root)
    clean = lint_in_process(workspace.root)
    workspace.write({n: save((workspace.root / n).read_text(encoding="utf-8")) for n in files})
    assert [(f.span, f.rule, f.severity) for f in lint_in_process(workspace.root)] == [
        (f.span, f.rule, f.severity) for f in clean
    ]


@each_save
def test_settings_and_ignore_files(workspace, save):
    sample = SAMPLES["python"]
    settings = {
        "mcplint.toml": 'exclude = [\n  "helper.py",  # générée\n]\n',
        ".gitignore": "old.py\n# copies\n",
    }
    workspace.write({**sample.files("print(1)"), "old.py": sample.server_text})
    # Git itself reads no UTF-16.
    saved = {name: save(text) for name, text in settings.items()}
    workspace.write(saved | {".gitignore": "old.py"} if b"\0" in saved[".gitignore"] else saved)
    assert found_in(workspace.root) == [sample.own_fault]


@pytest.mark.parametrize(
    "manifest",
    [
        {"requirements.txt": "# pins\n\n-i ./wheels\nMCP[cli] == 1.26.0  # held back\n"},
        {"requirements.txt": 'mcp==1.26.0 ; python_version >= "3.10" \\\n    --hash=sha256:00\n'},
        {"requirements.txt": "-e .\n-r deps/base.txt\n", "deps/base.txt": "mcp~=1.26.0\n"},
        {"pyproject.toml": "project.name = 'a'\nproject.dependencies = ['mcp (>=1.2, <1.27)',]\n"},
        {"pyproject.toml": '[tool.poetry.dependencies]\nmcp = { version = "~1.26" }\n'},
        {"setup.cfg": "[options]\ninstall_requires =\n\t# held back\n\tmcp<1.27\n"},
    ],
    ids=["comments", "hashes", "includes", "dotted keys", "poetry", "setup.cfg"],
)
def test_a_python_pin_in_any_spelling(workspace, manifest):
    workspace.write({**SAMPLES["python"].files(), **manifest})
    assert sorted(f.rule for f in lint_in_process(workspace.root)) == ["MCP101", "MCP202"]


def test_a_tsconfig_with_comments_and_trailing_commas(workspace):
    sample = SAMPLES["typescript"]
    files = {
        "server.ts": NODE_SERVER.replace("./helper.js", "@/helper"),
        "tsconfig.json": '// Shared.\n{ "extends": "./base", /* none */ "include": ["**/*",], }',
        "base.json": '{"compilerOptions": {"paths": {"@/*": ["./*",],}, // aliases\n},}',
    }
    workspace.write({**sample.files("console.log(1)"), **files})
    assert found_in(workspace.root) == ["helper.ts:2 MCP101", sample.own_fault]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252"])
def test_a_project_file_from_visual_studio(workspace, encoding):
    sample = SAMPLES["csharp"]
    namespace = 'xmlns="http://schemas.microsoft.com/developer/msbuild/2003"'
    text = CSPROJ.replace("<Project ", f"<!-- © Société -->\n<Project {namespace} ").replace(
        "</ItemGroup>", '<Compile Remove="Old\\**" /></ItemGroup>'
    )
    text = f'<?xml version="1.0" encoding="{encoding}"?>\n{text}'
    old = {"Old/helper.cs": sample.files("Console.WriteLine(1)")[sample.helper]}
    workspace.write({**sample.files(), **old, "Sample.csproj": text.encode(encoding)})
    assert found_in(workspace.root) == [sample.own_fault]


MANIFESTS = {
    "python": ["pyproject.toml", "requirements.txt", "setup.cfg", "setup.py", "uv.lock"],
    "typescript": ["package.json", "tsconfig.json", "package-lock.json", "pnpm-lock.yaml"],
    "csharp": ["Directory.Build.props", "appsettings.json", "NLog.config", ".mcp.json"],
}


@pytest.mark.parametrize("language", MANIFESTS)
@pytest.mark.parametrize(
    "text",
    ["", "null", "[]", "<<<<<<< HEAD\n", "\0\0\0", "[" * 5000, "project = 1\npackage = [1]\n"],
    ids=["empty", "null", "list", "conflict", "binary", "deep", "wrong types"],
)
def test_a_damaged_manifest_leaves_the_code_analysed(workspace, language, text):
    sample = SAMPLES[language]
    workspace.write({**sample.files(), **dict.fromkeys(MANIFESTS[language], text)})
    assert sample.own_fault in found_in(workspace.root)
