"""Prints docs/cli.md from the commands themselves."""

import typer

from transect.cli import app


def sections(command, name, parent=None):
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=110, max_content_width=110)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in getattr(command, "commands", {}).items():
        if not child.hidden:
            yield from sections(child, child_name, context)


def reference():
    head = "# Command reference\n\nGenerated from the commands by `make docs`.\n"
    return "\n".join((head, *sections(typer.main.get_command(app), "transect")))


if __name__ == "__main__":
    print(reference(), end="")
