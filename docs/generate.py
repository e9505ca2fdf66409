"""Write docs/commands.md from the command line's own help. `make docs` runs this."""

from collections.abc import Iterator
from pathlib import Path

import click

from eedcli.cli.main import eed

PAGE = Path(__file__).with_name("commands.md")


def _sections(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from _sections(child, child_name, context)


def page() -> str:
    return "\n".join(
        ["# Commands\n\nGenerated from the code by `make docs`.\n", *_sections(eed, "eed", None)]
    )


if __name__ == "__main__":
    PAGE.write_text(page())
