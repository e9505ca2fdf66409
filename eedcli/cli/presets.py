import click

from eedcli.cli.console import show_table


@click.command()
@click.argument("name", required=False)
def presets(name: str | None) -> None:
    """List the presets, or print one as YAML to start your own from."""
    from eedcli.presets import locate, read, shipped

    if name is not None:
        path = locate(name)
        read(path)
        click.echo(path.read_bytes(), nl=False)
        return
    described = [(name, read(path)) for name, path in shipped().items()]
    rows = sorted((values["command"], name, values["description"]) for name, values in described)
    show_table([("Command", "Preset", "Description"), *rows])
