"""Real MCP SDKs for the tests, installed on first use.

Environments live in the user's cache folder, or in `MCPLINT_TEST_SDKS`. A changed requirement list
is installed afresh; deleting the folder picks up new releases. A missing tool or a failed install
fails the test that needs it.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs
from filelock import FileLock

# Found at import, before any test redirects the cache folder.
_CACHE = platformdirs.user_cache_dir("mcplint-test-sdks")

PYTHON = {
    "mcp1": ["mcp[cli]>=1.27,<2", "loguru", "rich", "tqdm"],
    "mcp1.26": ["mcp==1.26.0"],
    "mcp2": ["mcp>=2,<3"],
    "fastmcp2": ["fastmcp>=2.14,<3"],
    "fastmcp3": ["fastmcp>=3,<4", "loguru", "sqlalchemy", "structlog"],
    "fastmcp4": ["fastmcp>=4,<5"],
}

NODE = {
    "tools": {
        "@microsoft/jest-sarif": "1.0.0-beta.0",
        "@types/node": "^22",
        "dotenv": "^17",
        "pino": "^10",
        "prettier": "^3",
        "typescript": "^5",
    },
    "oidc": {"@modelcontextprotocol/sdk": "^1", "oidc-provider": "^9"},
    "default": {
        "@modelcontextprotocol/client": "^2",
        "@modelcontextprotocol/sdk": "^1",
        "@modelcontextprotocol/server": "^2",
        "@modelcontextprotocol/server-everything": "latest",
        "consola": "^3",
        "debug": "^4",
        "dotenv16": "npm:dotenv@16.5.0",
        "dotenv17": "npm:dotenv@^17",
        "dotenv18": "npm:dotenv@^18",
        "execa": "^9",
        "fastmcp": "^4",
        "pino": "^10",
        "pino-pretty": "^13",
        "tsx": "^4",
        "winston": "^3",
        "zod": "^4",
    },
}


def python_with(name, packages=None):
    """Give the path of an interpreter that has these packages, or those of `PYTHON[name]`."""
    # Of a large library, little is ever imported.
    eager = [] if packages else ["--compile-bytecode"]
    packages = packages or PYTHON[name]
    program = "Scripts/python.exe" if os.name == "nt" else "bin/python"

    def install(folder):
        uv = [sys.executable, "-m", "uv", "--quiet", "--no-config"]
        _run([*uv, "venv", "--python", sys.executable, folder], folder)
        add = ["pip", "install", *eager, "--python", folder / program]
        _run([*uv, *add, *packages], folder)

    return str(_installed(name, [packages, sys.version], install) / program)


def go_tools():
    """Give the folder that has `go` and `gofmt`."""
    packages = ["go-nocgo>=1.26"]

    def install(folder):
        create = ["create", "--yes", "--prefix", folder / "go", "--channel", "conda-forge"]
        _run([_program("micromamba"), *create, *packages], folder)

    return _installed("go", packages, install) / "go/bin"


def node():
    """Give the path of Node."""
    return _program("node")


def node_modules(name="default", packages=None):
    """Give a `node_modules` folder that has these packages, or those of `NODE[name]`."""
    packages = packages or NODE[name]

    def install(folder):
        manifest = {"private": True, "dependencies": packages}
        (folder / "package.json").write_text(json.dumps(manifest), encoding="utf-8")
        _run([_program("npm"), "install", "--no-package-lock", "--no-audit", "--no-fund"], folder)

    return str(_installed(f"node-{name}", packages, install) / "node_modules")


def link_node_modules(folder, name="default"):
    """Let the scripts in `folder` import those packages. ES modules ignore `NODE_PATH`."""
    link_folder(os.path.join(folder, "node_modules"), node_modules(name))


def link_folder(link, target):
    folder = os.path.dirname(link)
    os.makedirs(folder, exist_ok=True)
    if os.name == "nt":  # A junction, unlike a symbolic link, needs no privilege.
        _run(["cmd", "/c", "mklink", "/J", link, target], folder)
    else:
        os.symlink(target, link)


def _installed(name, requirements, install):
    home = Path(os.environ.get("MCPLINT_TEST_SDKS") or _CACHE)
    digest = hashlib.sha256(json.dumps(requirements, sort_keys=True).encode()).hexdigest()
    folder = home / f"{name}-{digest[:10]}"
    done = folder / ".installed"
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            done.touch()
    return folder


def _program(name):
    path = shutil.which(name)
    if path is None:
        raise RuntimeError(f"these tests need `{name}` on PATH")
    return path


def _run(command, folder):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if result.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
