"""MCP106. The expectations are what the real launchers print."""

import json
import shlex
import shutil
import subprocess

import pytest
from expectations import findings, write_unmarked

from mcplint import launchers
from mcplint.project import clients
from mcplint.project.files import Project

SCRIPTS = {"scripts": {"start": "node server.js", "mcp": "node server.js"}}
NPM_12 = {"name": "npm", "version": "^12"}
PROFILE = {"app/App.csproj": "<Project/>", "app/Properties/launchSettings.json": "{}"}


def judge(workspace, line, files=(), **entry):
    """Give the severity for a configuration that runs `line`, if it has a finding."""
    command, *args = shlex.split(line)
    config = {"mcpServers": {"one": {"command": command, "args": args, **entry}}}
    workspace.write({".mcp.json": json.dumps(config), "package.json": json.dumps(SCRIPTS)})
    workspace.write(dict(files))
    project = Project(workspace.root.as_posix())
    found = list(launchers.check(project, clients.find(project)[0]))
    assert all(f.entries == (f.span.path,) == (f"{project.root}/.mcp.json",) for f in found)
    return found[0].severity if found else None


def manifest(**fields):
    return {"package.json": json.dumps(SCRIPTS | fields)}


@pytest.mark.parametrize(
    "line",
    [
        "npm start",
        "npm run mcp",
        "npm --prefix /home/someone/server run mcp",
        "npm start -- --silent",
        "npm --quiet start",
        "npm --loglevel error start",
        "npm --reporter=silent start",
        "npm.cmd start",
        "/usr/local/bin/npm start",
        r"'C:\Program Files\nodejs\NPM.CMD' start",
        "cmd /c npm start",
        r"cmd.exe /d /C 'cd /d C:\server && npm start'",
        "sh -c 'cd app && exec npm start 2>/dev/null'",
        "bash -lc 'npm run build && node server.js'",
        "pwsh -NoProfile -Command 'npm start'",
        "/usr/bin/env -i A=1 npm start",
        "wsl -e bash -c 'npm start'",
        "pnpm start",
        "pnpm mcp",
        "pnpm --filter server mcp",
        "pnpm -C /elsewhere mcp",
        "pnpm start --silent",
        "pnpm --loglevel silent start",
        "yarn start",
        "yarn run mcp -s",
        "yarn --cwd app node server.js",
        "yarn tsx server.ts",
        "corepack yarn exec node server.js",
        "yarn dlx some-server",
        "nodemon server.js",
        "npx -y nodemon@3 --exec tsx server.ts",
        "sh -c 'echo starting; node server.js'",
        "sh -c 'python3.12 -m pip install . && python server.py'",
        "sh -c 'npm ci --quiet && node server.js'",
    ],
)
def test_a_banner_is_an_error(workspace, line):
    assert judge(workspace, line) == "error"


@pytest.mark.parametrize(
    "line",
    [
        "node server.js npm start",
        "npx -y some-server start",
        "npm",
        "npm -s start",
        "npm run mcp --silent",
        "npm --loglevel silent start",
        "npm start --loglevel=silent",
        "npm exec some-server run",
        "npm --prefix run exec some-server",
        "cmd /c npx -y some-server",
        "cmd /c npm --silent start",
        "cmd /c 'set npm_config_loglevel=silent&& npm start'",
        "sh -c 'npm run build >&2 && node server.js'",
        "sh -c 'npm run build > /dev/null 2>&1; node server.js'",
        "sh -c 'npm start | grep jsonrpc'",
        "sh -c 'npm_config_loglevel=silent npm start'",
        "sh -c 'node server.js \"a; npm start\"'",
        "sh -c 'echo \"unclosed'",
        "sh -c",
        "sh start.sh npm start",
        "pnpm -s start",
        "pnpm run --silent mcp",
        "pnpm --reporter=silent mcp",
        "pnpm exec tsx server.ts",
        "pnpm tsx server.ts",
        "pnpm dlx some-server",
        "yarn --silent start",
        "yarn run -s mcp",
        "yarn dlx -q some-server",
        "yarn dlx --quiet some-server",
        "nodemon -q server.js",
        "echo placeholder",
        "sh -c 'test -f a || { echo missing; exit 1; }; node server.js'",
        "npx nodemon server.js --quiet",
        "sh -c 'echo starting >&2; node server.js'",
        "sh -c 'pip install -q . && python server.py'",
        "sh -c 'npm ci --silent && node server.js'",
        "bun run start",
        "docker run -i image npm-free",
    ],
)
def test_a_quiet_command_passes(workspace, line):
    assert judge(workspace, line) is None


@pytest.mark.parametrize(
    ("line", "env", "severity"),
    [
        ("npm start", {"npm_config_loglevel": "silent"}, None),
        ("npm start", {"NPM_CONFIG_LOGLEVEL": "silent"}, None),
        ("npm start", {"npm_config_loglevel": "error"}, "error"),
        ("npm --loglevel=info start", {"npm_config_loglevel": "silent"}, "error"),
        ("pnpm start", {"npm_config_loglevel": "silent"}, "error"),
        ("pnpm start", {"npm_config_reporter": "silent"}, None),
        ("yarn start", {"YARN_SILENT": "1"}, None),
    ],
)
def test_silence_from_the_environment(workspace, line, env, severity):
    assert judge(workspace, line, env=env) == severity


@pytest.mark.parametrize(
    ("line", "files", "severity"),
    [
        ("npm start", {".npmrc": "\ufefffund=false\r\nloglevel = silent\r\n"}, None),
        ("npm start", {".npmrc": "# loglevel=silent\nsilent=true"}, "error"),
        ("npm start", {"app/.npmrc": "loglevel=silent"}, "error"),
        ("npm --prefix app start", {"app/.npmrc": "loglevel=silent"}, None),
        ("npm --prefix /home/someone/server start", {".npmrc": "loglevel=silent"}, None),
        ("sh -c 'cd app; npm start'", {"app/.npmrc": "loglevel=silent"}, None),
        ("npm start", manifest(packageManager="npm@11.19.1"), "error"),
        ("npm start", manifest(packageManager="npm@12.2.3+sha512.abc"), None),
        ("npm start", manifest(engines={"npm": "^11 || ^12"}), "error"),
        ("npm start", manifest(devEngines={"packageManager": NPM_12}), None),
        ("npm -s start", manifest(scripts={"start": "nodemon server.js"}), "error"),
        ("npm -s start", manifest(scripts={"prestart": "echo hi", "start": "node a"}), "error"),
        ("npm -s start", manifest(scripts={"start": "npm run mcp", "mcp": "node a"}), None),
        ("npm -s start", manifest(scripts={"start": "npm start; npm start"}), None),
        ("yarn dlx some-server", manifest(packageManager="yarn@4.19.0"), "error"),
        ("nodemon server.js", {"nodemon.json": '{"quiet": true}'}, None),
        ("nodemon server.js", manifest(nodemonConfig={"quiet": True}), None),
        ("pnpm start", {".npmrc": "loglevel=silent"}, "error"),
        ("pnpm start", {".npmrc": "reporter=silent"}, None),
        ("pnpm start", {"pnpm-workspace.yaml": "reporter: silent"}, None),
        ("pnpm start", manifest(packageManager="pnpm@10.34.11"), "error"),
        ("pnpm start", manifest(packageManager="pnpm@11.29.2"), None),
        ("pnpm start", manifest(engines={"pnpm": ">=11"}), None),
        ("pnpm start", {"package.json": "{"}, "error"),
        ("yarn start", {".yarnrc": "--silent true"}, None),
        ("yarn start", manifest(packageManager="yarn@4.19.0"), None),
        ("yarn start", {"yarn.lock": "__metadata:\n  version: 8\n"}, None),
        ("yarn start", {"yarn.lock": "# yarn lockfile v1\n"}, "error"),
    ],
)
def test_silence_from_the_project(workspace, line, files, severity):
    assert judge(workspace, line, files) == severity


@pytest.mark.parametrize(
    ("line", "severity"),
    [
        ("dotnet app/bin/App.dll run", None),
        ("dotnet run", "warning"),
        ("dotnet run --no-build", None),
        ("dotnet run --project app", "error"),
        ("dotnet run --no-build --project=${workspaceFolder}/app/App.csproj", "error"),
        (r"dotnet.exe run --project 'E:\source\repo\app\App.csproj'", "error"),
        ("dotnet run --project /home/someone/repo/app", "error"),
        ("dotnet run --project /home/someone/other/Other.csproj", "warning"),
        ("dotnet run --project app -- --no-launch-profile", "error"),
        ("dotnet run --project app --no-launch-profile", "warning"),
        ("dotnet run --project app --no-build --no-launch-profile", None),
        ("dotnet run --project app --no-build -v q", None),
    ],
)
def test_dotnet_run(workspace, line, severity):
    assert judge(workspace, line, PROFILE) == severity


def test_launch_settings_are_found_through_the_working_directory(workspace):
    assert judge(workspace, "dotnet run --no-build", PROFILE, cwd="app") == "error"


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
@pytest.mark.parametrize("args", ["start", "start -s", "start -- -s", "--quiet run mcp"])
def test_the_verdict_agrees_with_npm(workspace, args):
    version = subprocess.check_output([shutil.which("npm"), "--version"], text=True).strip()
    files = {"server.js": ""} | manifest(packageManager=f"npm@{version}")
    severity = judge(workspace, f"npm {args}", files)
    command = [shutil.which("npm"), "--offline", "--no-update-notifier", *args.split()]
    result = subprocess.run(command, cwd=workspace.root, capture_output=True, check=True)
    assert bool(result.stdout) == (severity == "error")


SERVER = """from mcp.server.fastmcp import FastMCP

if __name__ == "__main__":
    FastMCP("a").run()
"""
ERROR, WARNING = "# expect: MCP106 error", "# expect: MCP106 warning"
IMAGE = 'FROM python\nENTRYPOINT ["sh", "/srv/run.sh"]\nCMD ["python", "server.py"]\n'
CLIENT = json.dumps({"mcpServers": {"a": {"command": "/home/someone/app/bin/start"}}})
SHELL_SCRIPTS = {
    "a banner": f"echo starting {ERROR}\nexec python server.py",
    "paths from variables": f"""HERE="$(cd "$(dirname "$0")" && pwd)"
        printf 'in %s' "$HERE" {ERROR}
        exec "$HERE/.venv/bin/python" -u "$HERE/server.py" "$@" 2>log""",
    "a function": f"""say() {{
          echo "$1" {ERROR}
        }}
        warn() {{ echo "$1" >&2; }}
        unused() {{ echo never; }}
        say a; warn b
        uv --directory /srv run server.py --transport stdio""",
    "an installer": f"[ -d lib ] || pip install -t lib mcp {ERROR}\npython3 server.py",
    "an opt-in": f'[ -n "$DEBUG" ] && echo debugging {WARNING}\npython server.py',
    "a failed check": 'if [ -z "$KEY" ]; then echo no key; exit 1; fi\npython server.py',
    "a swap of streams": "exec 3>&1 >&2\necho starting\nexec python server.py >&3",
    "another transport": f"""if [ "$MODE" = http ]; then
          echo listening
          exec python server.py
        fi
        [ "$MODE" != stdio ] && echo chatty
        echo plain {ERROR}
        exec python server.py""",
    "a transport in the arguments": "echo a\npython server.py --transport streamable-http",
    "a transport in a variable": "echo a\nexport MCP_TRANSPORT=sse\npython server.py",
    "another subcommand": "echo a\npython server.py migrate",
    "a test": "echo a\necho '{}' | python server.py",
    "a set-up": "echo a\npython server.py\necho done",
    "a set-up that may serve": "echo a\n[ -t 0 ] && exec python server.py\necho done",
    "a server in the background": "echo a\npython server.py &",
    "a file that is only named": "echo a\nchmod +x server.py",
    "another program": "echo a\npython other.py",
    "an image's entry": {"run.sh": f'echo a {ERROR}\nexec "$@"', "Dockerfile": IMAGE},
    "an image for another transport": {
        "run.sh": 'echo a\nexec "$@"',
        "Dockerfile": f"{IMAGE}ENV MCP_TRANSPORT=http",
    },
    "a script without a suffix that a client runs": {
        "bin/start": f"#!/usr/bin/env bash\necho a {ERROR}\npython server.py\nrm -f lock",
        ".mcp.json": CLIENT,
    },
    "a script that asks": "echo a\nread -p 'Start?' answer\npython server.py",
    "a script that shows its port": 'echo "port ${PORT:-80}"\npython server.py',
    "a script that shows its transport": f"echo stdio, no port {ERROR}\npython server.py",
    "an image that runs a package script": {
        "Dockerfile": f"FROM node\nRUN a \\\n b\nCMD npm start {ERROR}",
        "quiet/Dockerfile": 'FROM node\nCMD ["npm", "--silent", "start"]',
        "web/Dockerfile": "FROM node\nEXPOSE 80\nCMD npm start",
        "other/Dockerfile": "FROM node\nCMD npm run other",
        "package.json": json.dumps({"scripts": {"start": "python server.py", "other": "ls"}}),
    },
    "a script among tests": {"tests/run.sh": "echo a\npython server.py"},
    "a package script": {
        "run.sh": f"cd /app\nexec npm start {ERROR}",
        "package.json": json.dumps({"scripts": {"start": "python server.py"}}),
    },
}


@pytest.mark.parametrize("name", SHELL_SCRIPTS)
def test_shell_scripts(tmp_path, name):
    files = SHELL_SCRIPTS[name]
    files = files if isinstance(files, dict) else {"run.sh": files}
    expected = write_unmarked({"server.py": SERVER, "other.py": ""} | files, tmp_path)
    assert findings(tmp_path) == expected
