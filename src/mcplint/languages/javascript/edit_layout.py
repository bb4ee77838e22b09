"""The layout of Prettier."""

from __future__ import annotations

import re

from mcplint.languages.editing import Expr, Item, NoFix, Style
from mcplint.languages.editing_layout import Layout
from mcplint.project.files import Project

_ENDINGS = ("js", "cjs", "mjs", "ts", "cts", "mts")
_SETTINGS = (
    *(f".prettierrc{dot}" for dot in ("", ".json", ".yaml", ".yml", ".json5", ".toml")),
    *(f"{name}.{ending}" for name in (".prettierrc", "prettier.config") for ending in _ENDINGS),
)
_VERSION = re.compile(r'"prettier"\s*:\s*"[~^>= ]*(\d+)')
_BLOCK = re.compile(r"^\w.*[{(\[]\n([ \t]+)[^\s*]", re.MULTILINE)
_END = re.compile(r"(\)*)([,;]?)(\s*//.*)?")
_CLAUSE = re.compile(r"((\} )?else|((\} )?else )?(if|for|while) \(.*\)) ")
_OPERAND = re.compile(r"(?:(.* =) )?(?:(.* (?:\?\?|\|\|)) )?")
"""What precedes an assigned value, or the last of some alternatives."""
_ARROW = re.compile(r".*=> ")


def find_style(project: Project, path: str, text: str) -> Style:
    """The settings may be a program, so they are searched as text. The first value counts."""
    manifests = [project.searchable(file) for file in project.above(path, "package.json")]
    own = [text.partition('"prettier": {')[2].partition("}")[0] for text in manifests]
    files = [*map(project.searchable, project.above(path, *_SETTINGS)), *filter(None, own)]
    version = _VERSION.search("".join(manifests))
    if not files and not version:
        return Style()
    settings = "\n".join(
        [*files[:1], *map(project.searchable, project.above(path, ".editorconfig"))]
    )

    def setting(names: str, default: str, value: str = r"\w+") -> str:
        found = re.search(
            rf"""^[^#/\n]*?\b(?:{names})["']?\s*[:=]\s*["']?({value})""", settings, re.M
        )
        return found[1] if found else default

    tab = int(setting("tabWidth|tab_width|indent_size", "2", r"\d\b"))
    configured = "\t" if setting("useTabs|indent_style", "") in ("true", "tab") else " " * tab
    # Settings often differ by the kind of file, so the file's own blocks know best.
    indents = _BLOCK.findall(text)[:50]
    commas = setting("trailingComma", "es5" if version and version[1] in ("1", "2") else "all")
    return Style(
        width=int(setting("printWidth|max_line_length", "80", r"\d{1,5}")),
        indent=max(indents, key=indents.count, default=configured),
        tab=tab,
        quote="'" if setting("singleQuote", "") == "true" else '"',
        padded_braces=setting("bracketSpacing", "") != "false",
        trailing_commas={"none": (), "es5": ("list", "table")}.get(commas, Style().trailing_commas),
    )


class PrettierLayout(Layout):
    """Brackets hold their items on their own line, else one on each. A call's last argument, if it
    is a table or a list, is broken in place of the call."""

    @staticmethod
    def measured(line: str) -> str:
        return re.sub(r"(?<=[;)]) //.*", "", line)

    def outermost(self, listing: Expr, indent: str, before: str, after: str) -> str:
        if (end := _END.fullmatch(after)) is None:
            raise NoFix
        closers, stop, comment = end.groups("")
        code, inner = self.editor.code(listing), indent + self.style.indent
        # A suppression must stay on the first line, where Prettier would not leave it.
        if self.fits(indent, before, code, closers, stop) or "mcplint:" in comment:
            raise NoFix
        if "\n" not in code and (_CLAUSE.fullmatch(before) or _ARROW.fullmatch(before)):
            last = f"{self._comma('call')}\n{indent}{closers}" if closers else ""
            body = self._listing(listing, inner, "", last[:1].strip() if closers else stop)
            return f"{before.rstrip()}\n{inner}{body}{last}{stop}{comment}"
        if closers:
            raise NoFix
        if "\n" not in code and (found := _OPERAND.fullmatch(before)):
            target, first = found.groups()
            if first and not target:
                return f"{first}\n{indent}{code}{after}"
            if first:
                gap = " " if self.fits(inner, first, " ", code, stop) else f"\n{inner}"
                return f"{target}\n{inner}{first}{gap}{code}{after}"
            if target and not self.fits(indent, before, code.partition("(")[0], "("):
                return f"{target}\n{inner}{self._listing(listing, inner, '', stop)}{after}"
        return before + self._listing(listing, indent, before, stop) + after

    def _listing(self, listing: Expr, indent: str, before: str, after: str) -> str:
        code, items = self.editor.code(listing), listing.items
        if not items or self.fits(indent, before, code, after):
            return code
        try:
            head = self.text[listing.start : self.opening(listing)]
        except NoFix:
            return self._in_place(listing, indent)
        *others, last = items
        if listing.kind == "call":
            start = "".join([head, *(f"{self.editor.code(item)}, " for item in others)])
            if self._is_hugged(listing) and self.fits(indent, before, start, "{"):
                return start + self._listing(last.value, indent, before + start, ")" + after) + ")"
            # A callback, or a template of several lines, stays where it is.
            opening_line = self.editor.code(last).partition("\n")[0]
            stays = last.value.kind not in ("table", "list", "call") and not self.is_broken(listing)
            if stays and "\n" in code and self.fits(indent, before, start, opening_line):
                return self._in_place(listing, indent)
        inner = indent + self.style.indent
        commas = [*("," for _ in others), self._comma(listing.kind)]
        lines = (
            f"{inner}{self._item(item, inner, comma)}{comma}\n"
            for item, comma in zip(items, commas, strict=True)
        )
        return f"{head}\n{''.join(lines)}{indent}{code[-1]}"

    def _is_hugged(self, call: Expr) -> bool:
        *others, last = call.items
        differs = not others or others[-1].value.kind != last.value.kind
        is_plain = bool(last.value.items) and self.label(last) == ("", "")
        return last.value.kind in ("table", "list") and is_plain and differs

    def _comma(self, kind: str) -> str:
        return "," if kind in self.style.trailing_commas else ""

    def _item(self, item: Item, indent: str, comma: str) -> str:
        code, (before, after) = self.editor.code(item), self.label(item)
        if item.value in self.path or (item.value.kind in ("table", "list") and "\n" not in code):
            return before + self._listing(item.value, indent, before, after + comma) + after
        return self._moved(item.start, item.end, indent)

    def _in_place(self, listing: Expr, indent: str) -> str:
        """Keep the line breaks of some brackets, and go on to the item that holds the change."""
        item = next((item for item in listing.items if item.value in self.path), None)
        if item is None or indent != self.indent(listing.start):
            return self._moved(listing.start, listing.end, indent)
        inner = self._item(item, self.indent(item.start), ",")
        return self.text[listing.start : item.start] + inner + self.text[item.end : listing.end]

    def _moved(self, start: int, end: int, indent: str) -> str:
        code, old = self.text[start:end], self.indent(start)
        # The lines of a string are its text.
        if "\\\n" in code or any(line.count("`") % 2 for line in code.split("\n")):
            return code
        return re.sub(rf"\n{old}(?!\n)", f"\n{indent}", code)
