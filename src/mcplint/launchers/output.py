"""Tells what one step of a command line prints.

Settings outside the project, such as `~/.npmrc`, differ between users and do not count.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from mcplint.findings import Finding
from mcplint.ir.source import Span
from mcplint.launchers.steps import Step, Steps
from mcplint.launchers.table import Launcher, Output
from mcplint.project.clients.documents import table

_SETTING = re.compile(r"""^(?:--)?([\w.-]+)[ \t]*[=: ][ \t]*["']?([\w-]+)""", re.M)
"""A line of an .npmrc or a .yarnrc."""


def worst(steps: Steps, line: Iterable[Step], span: Span) -> Finding | None:
    """Report the first of the most severe outputs of a command line."""
    found = [finding for step in line for finding in _findings(steps, step, span)]
    return min(found, key=lambda finding: finding.severity != "error", default=None)


def _findings(steps: Steps, step: Step, span: Span) -> Iterator[Finding]:
    launcher = step.launcher
    for output in launcher.prints if launcher else ():
        if launcher and _applies(output, step) and not _is_quiet(steps, step, launcher, output):
            # Only a known subcommand is named: any other word could be a secret.
            known = step.runs_script or (step.verb in output.on and step.verb.isalpha())
            spelled = f"{step.name} {step.verb}" if known else step.name
            message = f"`{spelled}` {output.what}"
            yield Finding("MCP106", output.severity, message, span, output.advice)


def _applies(output: Output, step: Step) -> bool:
    words = {step.verb, "*", "@script" if step.runs_script else "*"}
    return step.verb not in output.unless and not words.isdisjoint(output.on)


def _is_quiet(steps: Steps, step: Step, launcher: Launcher, output: Output) -> bool:
    needed = [f"{folder}/{output.needs}" for folder in step.folders[:1]]
    if output.needs and not any(map(steps.project.is_file, needed)):
        return True
    settings = _settings(steps, step, launcher)
    if any(name in settings and settings[name].lower() in v for name, v in output.silence.items()):
        return True
    return output.quiet_from is not None and _is_quiet_version(steps, step, output)


def _settings(steps: Steps, step: Step, launcher: Launcher) -> dict[str, str]:
    settings: dict[str, str] = {}
    paths = (f"{folder}/{name}" for folder in reversed(step.folders) for name in launcher.files)
    for path in filter(steps.project.is_file, paths):
        if path.endswith((".json", ".yaml")):
            data = steps.documents.table(path)
            data = table(data.get(f"{step.name}Config")) if path.endswith("/package.json") else data
            settings |= {name: str(value) for name, value in data.items()}
        else:
            settings.update(_SETTING.findall(steps.project.searchable(path)))
    for name, value in step.env.items() if launcher.environment else ():
        if name.lower().startswith(launcher.environment):
            settings[name[len(launcher.environment) :].lower()] = value
    return settings | step.options


def _is_quiet_version(steps: Steps, step: Step, output: Output) -> bool:
    """With no evidence of the version, it is taken to be one that prints."""
    from mcplint.languages.javascript.versions import lowest
    from mcplint.models import release

    for folder in step.folders:
        manifest = steps.documents.table(f"{folder}/package.json")
        name, _, pinned = str(manifest.get("packageManager")).partition("@")
        own = table(table(manifest.get("devEngines")).get("packageManager"))
        ranges = {**table(manifest.get("engines")), str(own.get("name")): own.get("version")}
        wanted = pinned if name == step.name else ranges.get(step.name)
        if version := lowest(str(wanted)):
            return release(version)[0] >= (output.quiet_from or 0)
    return any(
        steps.project.is_file(path := f"{folder}/{file}") and mark in steps.project.searchable(path)
        for folder in step.folders
        for file, mark in output.quiet_marks.items()
    )
