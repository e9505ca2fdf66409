import click

from eedcli.cli.console import show_table


@click.command()
@click.argument("name", required=False)
def presets(name: str | None) -> None:
    """List the presets, class sets and studies, or print one as YAML to start your own from."""
    from eedcli.presets import locate, read, shipped

    others = {"--classes": shipped("classes"), "train study": shipped("studies")}
    if name is not None:
        path = next((own[name] for own in others.values() if name in own), None) or locate(name)
        read(path)
        click.echo(path.read_bytes(), nl=False)
        return
    described = [(name, read(path)) for name, path in shipped().items()]
    rows = sorted((values["command"], name, values["description"]) for name, values in described)
    for use, paths in others.items():
        rows += [(use, name, read(path)["description"]) for name, path in paths.items()]
    show_table(rows, ("For", "Name", "Description"))
