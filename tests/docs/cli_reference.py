"""Prints docs/cli.md from the commands themselves."""

from collections import defaultdict

import typer

from transect.cli import app
from transect.cli.help import ARGUMENTS, OPTIONS, Command

HEAD = """# Command reference

Generated from the commands by `make docs`. The groups of options that several commands take are listed once, under
[Shared options](#shared-options). A command's `--help` shows them in full.
"""


def commands(command=None, name="transect", parent=None):
    """The context of each command and group of commands, from the top down."""
    command = command or typer.main.get_command(app)
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=110, max_content_width=110)
    yield context
    for child_name, child in getattr(command, "commands", {}).items():
        if not child.hidden:
            yield from commands(child, child_name, context)


def shared_groups(contexts):
    """The rows of each group of options that more than one command takes."""
    uses = defaultdict(list)
    for context in contexts:
        if isinstance(context.command, Command):
            for title, rows in context.command.help_sections(context).items():
                uses[title].append(rows)
    shared = {title: rows for title, rows in uses.items() if len(rows) > 1 and title not in (ARGUMENTS, OPTIONS)}
    for title, (first, *others) in shared.items():
        assert all(rows == first for rows in others), f"{title} differ between commands"
    return {title: rows[0] for title, rows in shared.items()}


def code_block(text):
    return f"```text\n{text.strip(chr(10))}\n```\n"


def command_section(context, shared):
    command, heading = context.command, f"## {context.command_path}\n\n"
    if not isinstance(command, Command):
        return heading + code_block(command.get_help(context))
    formatter = context.make_formatter()
    command.format_usage(context, formatter)
    command.format_help_text(context, formatter)
    links = []
    for title, rows in command.help_sections(context).items():
        if title in shared:
            links.append(f"[{title.lower()}](#{title.lower().replace(' ', '-')})")
        else:
            with formatter.section(title):
                formatter.write_dl(rows)
    return heading + code_block(formatter.getvalue()) + (f"\nAlso takes: {', '.join(links)}.\n" if links else "")


def group_section(title, rows, formatter):
    with formatter.indentation():
        formatter.write_dl(rows)
    return f"### {title}\n\n{code_block(formatter.getvalue())}"


def reference():
    contexts = list(commands())
    shared = shared_groups(contexts)
    return "\n".join(
        (
            HEAD,
            *(command_section(context, shared) for context in contexts),
            "## Shared options\n",
            *(group_section(title, rows, contexts[0].make_formatter()) for title, rows in shared.items()),
        )
    )


if __name__ == "__main__":
    print(reference(), end="")
