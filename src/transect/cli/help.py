"""The layout of `--help`: arguments as their commands spell them, and options under the titles of their groups."""

from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperOption

ARGUMENTS, OPTIONS = "Arguments", "Options"


class Command(TyperCommand):
    """Typer's own layout adds brackets and Python types to an argument's name, and groups options only in boxes."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [param.metavar or "" for param in self.params if isinstance(param, TyperArgument)]
        return ["[OPTIONS]", *arguments]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for title, rows in self.help_sections(ctx).items():
            with formatter.section(title):
                formatter.write_dl(rows)

    def help_sections(self, ctx: Any) -> dict[str, list[tuple[str, str]]]:
        """Each section's title, with the name and help text of each of its parameters."""
        sections: dict[str, list[tuple[str, str]]] = {ARGUMENTS: [], OPTIONS: []}
        for param in self.get_params(ctx):
            if isinstance(param, TyperArgument):
                sections[ARGUMENTS].append((param.metavar or "", param.help or ""))
            elif isinstance(param, TyperOption) and (row := param.get_help_record(ctx)):
                sections.setdefault(param.rich_help_panel or OPTIONS, []).append(row)
        return {title: rows for title, rows in sections.items() if rows}
