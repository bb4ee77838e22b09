"""MCP106: launch commands and shell scripts that print on stdout before the server does.

`steps` takes a command line apart, and `output` judges each program in it by its row of
`rules/launchers.toml`. `scripts` does that for the commands of a shell script, and
`children` finds the program in a line that the project's code starts.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from msgspec.structs import replace

from mcplint.findings import Finding
from mcplint.launchers import children, output, scripts
from mcplint.launchers.steps import Steps
from mcplint.project.clients import Launch
from mcplint.project.files import Project
from mcplint.project.shell import BUILT_IN


def check(project: Project, launches: Iterable[Launch]) -> Iterator[Finding]:
    """Check the commands of client configurations."""
    steps = Steps(project)
    for launch in launches:
        line = steps.of([launch.command, *launch.args], launch.env, launch.cwd)
        if line and line[-1].words[0] in BUILT_IN:
            continue  # A placeholder, such as `echo`, starts no server.
        if finding := output.worst(steps, line, launch.span):
            yield replace(finding, entries=(launch.span.path,))


def check_scripts(
    project: Project,
    launches: Iterable[Launch],
    wanted: Callable[[str], bool],
    server_at: scripts.ServerAt,
) -> list[Finding]:
    """Check the `wanted` shell scripts. A line that several paths reach comes first as an error."""
    found = scripts.check(Steps(project), launches, wanted, server_at)
    return sorted(found, key=lambda finding: finding.severity != "error")


def children_in(project: Project) -> Callable[[list[str], str], Iterable[tuple[str, str]]]:
    """Make a function that gives the programs which a command line starts in a folder."""
    return partial(children.started, Steps(project))
