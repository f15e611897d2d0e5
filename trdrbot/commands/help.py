"""`--help` in a trader's words and 80 columns: typer's own shows Python types and cuts summaries short."""

import re
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

_VALUES = {"int": "N", "float": "X", "str": "TEXT", "path": "PATH", "%y-%m-%d": "DATE"}


def _value(parameter: TyperArgument | TyperOption, context: Any) -> str:
    kind = re.sub(r"[<>\]]|list\[| range", "", parameter.display_type(context))
    if parameter.metavar:
        return parameter.metavar.rstrip(".")
    return kind if "|" in kind else _VALUES.get(kind.lower(), kind.upper())


def _meaning(parameter: TyperArgument | TyperOption) -> str:
    usual = parameter.default
    told = f"Default: {usual}." if parameter.show_default and usual not in (None, False) else ""
    needed = "Required." * (parameter.required and isinstance(parameter, TyperOption))
    return " ".join(filter(None, (parameter.help, told, needed)))


def _write_parameters(command: TyperCommand | TyperGroup, context: Any, formatter: Any) -> None:
    sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
    for each in command.params:
        if isinstance(each, TyperArgument):
            sections["Arguments"].append((_value(each, context), _meaning(each)))
        elif isinstance(each, TyperOption):
            name = ", ".join(each.opts + each.secondary_opts)
            name += "" if each.is_flag else f" {_value(each, context)}"
            panel = each.rich_help_panel if isinstance(each.rich_help_panel, str) else "Options"
            sections.setdefault(panel, []).append((name, _meaning(each)))
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows, col_max=20)


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        pieces = ["[OPTIONS]"]
        for each in self.params:
            if isinstance(each, TyperArgument):
                name = _value(each, ctx) + "..." * (each.nargs != 1)
                pieces.append(name if each.required else f"[{name}]")
        return pieces

    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write_parameters(self, ctx, formatter)


class Group(TyperGroup):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[COMMAND]", "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for name, command in self.commands.items():
            if isinstance(command, Command):
                sections.setdefault(str(command.rich_help_panel), []).append(
                    (f"{name:<9}", command.short_help or "")
                )
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)
        _write_parameters(self, ctx, formatter)
