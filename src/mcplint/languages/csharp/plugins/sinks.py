"""The console sinks of Serilog, NLog and log4net, in code and in their files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from mcplint.analysis.domain.guards import Guard, conjoin, contradicts
from mcplint.analysis.domain.values import NONE, POOL, Const, Unknown, Value, atoms, text_of
from mcplint.analysis.runtime.plugin import PluginCall
from mcplint.ir.source import Span
from mcplint.languages.csharp.plugins import files
from mcplint.models.schema import Row

OUT = "Console.Out"
INFORMATION = 2
"""The default level's place in every scale."""
_SERILOG_LEVELS = ("verbose", "debug", "information", "warning", "error", "fatal", "none")
_SERILOG_SINK = re.compile(r"(serilog:.*(?:writeto|auditto|configure)(?::[^:]+)+?)(?::name)?")
_NLOG_TARGET = re.compile(r"(nlog:targets:([^:]+).*):type")
_NLOG_STDERR = ("stderr", "error", "errorstream")

_CONSOLES = ("console", "coloredconsole")


def sink(advice: str, what: str = "", **fix: str) -> Row:
    return Row(match="", effect="sink", what=what, advice=advice, fix=fix)


_SERILOG_CALL = sink(
    "Pass `standardErrorFromLevel: LogEventLevel.Verbose`.",
    keyword="standardErrorFromLevel",
    value="Serilog.Events.LogEventLevel.Verbose",
)
_SERILOG_FILE = sink('Add `"Args": { "standardErrorFromLevel": "Verbose" }`.')
_NLOG = sink("Set `StdErr` to true on the target.")
_LOG4NET = sink('Add `<target value="Console.Error" />` to the appender.')


def levels(
    c: PluginCall, value: Value | None, scale: Sequence[str], unset: int
) -> Iterator[tuple[int | None, Guard]]:
    """Give the place in a scale of each level that a value may be, or None if it is not known."""
    for atom, guard in c.possible(value or NONE):
        if type(atom) is Unknown and atom.origin is POOL:
            yield from ((at, guard) for v in atom.inputs for at, _ in levels(c, v, scale, unset))
            continue
        name = str(atom.value).lower() if type(atom) is Const else ""
        link: Value | None = atom
        while type(link) is Unknown and name not in scale:
            name, link = link.member.lower(), link.base
        yield unset if atom is NONE else scale.index(name) if name in scale else None, guard


def serilog_console(c: PluginCall) -> None:
    """Judge a console sink by the levels that have been enabled so far."""
    floor = c.select("restrictedToMinimumLevel")
    restricted = min(level or 0 for level, _ in levels(c, floor, _SERILOG_LEVELS, 0))
    minimum = c.select("@%serilog_level")
    given = c.select("standardErrorFromLevel")
    for threshold, guard in levels(c, given, _SERILOG_LEVELS, len(_SERILOG_LEVELS)):
        for lowest, enabled in levels(c, minimum, _SERILOG_LEVELS, INFORMATION):
            lowest = max(restricted, INFORMATION if lowest is None else lowest)
            if (threshold or 0) > lowest and not contradicts(guard, enabled):
                name = c.given.spelling()
                c.report_sink(OUT, _SERILOG_CALL, name, conjoin(guard, enabled))


def serilog_settings(c: PluginCall) -> None:
    settings = {key: str(value).lower() for key, value in files.app_settings(c).items()}
    enabled = {v for key, v in settings.items() if key.startswith("serilog:minimumlevel")}
    enabled.add("information")
    lowest = next(place for place, name in enumerate(_SERILOG_LEVELS) if name in enabled)
    for key, value in settings.items():
        if value == "console" and (entry := _SERILOG_SINK.fullmatch(key)):
            threshold = settings.get(f"{entry[1]}:args:standarderrorfromlevel")
            if threshold not in _SERILOG_LEVELS[: lowest + 1]:
                span = files.span_of_setting(c, key)
                c.report_sink(OUT, _SERILOG_FILE, "Console", span=span)


def nlog_target(c: PluginCall) -> None:
    for target in (atom for arg in c.given.args for atom in atoms(arg)):
        state = target.owner if type(target) is Unknown and "ConsoleTarget" in target.path else None
        if state and type(made := c.field(state, "made")) is Unknown and made.site:
            moved = (c.field(state, name) for name in ("StdErr", "ErrorStream", "Error"))
            if (guard := c.test(next(filter(None, moved), NONE))[1]) is not None:
                c.report_sink(OUT, _NLOG, made.name, guard, made.site)


def _names(lists: Iterator[object]) -> set[str]:
    return {name.strip().lower() for text in lists for name in str(text).split(",")}


def _nlog_xml(c: PluginCall, name: str) -> Iterator[Span | None]:
    found = list(files.elements(c, name))
    used = _names(e.attributes.get(key) for e in found for key in ("writeto", "appendto"))
    for target in found:
        attributes = target.attributes
        if target.tag != "target" or attributes.get("type", "").lower() not in _CONSOLES:
            continue
        wrappers = [target]
        while wrappers[-1].parent:
            wrappers.append(wrappers[-1].parent)
        if any(each.attributes.get("name", "").lower() in used for each in wrappers) and all(
            attributes.get(key, "false").lower() == "false" for key in _NLOG_STDERR
        ):
            yield target.span


def _nlog_json(c: PluginCall) -> Iterator[Span | None]:
    settings = {key: str(value).lower() for key, value in files.app_settings(c).items()}
    used = _names(value for key, value in settings.items() if key.endswith(":writeto"))
    for key, value in settings.items():
        target = _NLOG_TARGET.fullmatch(key) if value in _CONSOLES else None
        if target and target[2] in used:
            moved = (settings.get(f"{target[1]}:{name}", "false") for name in _NLOG_STDERR)
            if set(moved) == {"false"}:
                yield files.span_of_setting(c, key)


def nlog_files(c: PluginCall) -> None:
    """Judge NLog's configuration, unless code has moved a target to stderr."""
    if c.test(c.select("@%nlog_stderr") or NONE)[0] is None:
        name = text_of(c.select("@%nlog_file")) or "NLog.config"
        for span in (*_nlog_xml(c, name), *_nlog_json(c)):
            c.report_sink(OUT, _NLOG, "Console", span=span)


def log4net_file(c: PluginCall) -> None:
    found = list(files.elements(c, "log4net.config"))
    used = {each.attributes.get("ref") for each in found}
    moved = {e.parent for e in found if e.attributes.get("value", "").lower() == "console.error"}
    for each in found:
        console = "ConsoleAppender" in each.attributes.get("type", "")
        if console and each.attributes.get("name") in used and each not in moved:
            c.report_sink(OUT, _LOG4NET, "ConsoleAppender", span=each.span)
