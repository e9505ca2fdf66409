import click

from eedcli.cli.console import show_table


@click.command()
@click.argument("name", required=False)
def presets(name: str | None) -> None:
    """List the presets and class sets, or print one as YAML to start your own from."""
    from eedcli.data.labels import classes
    from eedcli.presets import locate, read, shipped

    if name is not None:
        path = classes.shipped().get(name) or locate(name)
        read(path)
        click.echo(path.read_bytes(), nl=False)
        return
    described = [(name, read(path)) for name, path in shipped().items()]
    rows = sorted((values["command"], name, values["description"]) for name, values in described)
    rows += [("--classes", name, read(p)["description"]) for name, p in classes.shipped().items()]
    show_table([("For", "Name", "Description"), *rows])
