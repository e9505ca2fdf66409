"""Whether what a study's folder holds matches its file and its data as they are now."""

from eedcli import presets
from eedcli.errors import EedError, UsageError, differences
from eedcli.operations import operation_named
from eedcli.pipeline.manifest import read_manifest
from eedcli.pipeline.options import Options
from eedcli.studies.workspace import StudyRun, Workspace


def check_run(space: Workspace, run: StudyRun) -> bool:
    """Returns whether its data were at hand. Without them, only its settings are checked."""
    with_data = all(map(space.has, space.study.models[run.model].mix))
    space.run_folder(run, with_data=with_data).check()
    return with_data


def check_duplicates(space: Workspace) -> None:
    for name, derived in space.study.duplicates.items():
        made = [f"{name}/{variant}" for variant in space.variants(derived)] or [name]
        if missing := next((own for own in made if not space.has(own)), None):
            raise EedError(f"Not made yet: {space.path(missing)}. Run `eed train study` again.")
        if all(space.has(own) for own in (derived.source, derived.styles) if own):
            for folder, wanted in space.plan(name, Options()).manifests.items():
                found = read_manifest(folder)
                if found and not found.lineage and found.selection != wanted.selection:
                    raise EedError(f"{folder} read its source otherwise. Run `eed train study`.")
        else:
            _check_settings(space, name, made)
        for own in made:
            space.source(own)


def _check_settings(space: Workspace, name: str, made: list[str]) -> None:
    """As far as they can be known without the source."""
    derived = space.study.duplicates[name]
    kind = operation_named(derived.command)
    wanted = presets.load(kind.settings_type, derived.preset, **derived.settings).model_dump()
    wanted |= derived.model_dump(include={"command", "format", *["seed"] * kind.seeded})
    wanted.pop(kind.varies or "", None)
    for own in made:
        found = manifest.settings if (manifest := read_manifest(space.path(own))) else {}
        if changed := differences({key: found.get(key) for key in wanted}, wanted):
            raise UsageError(f"{space.path(own)} was made with other settings ({changed}).")
