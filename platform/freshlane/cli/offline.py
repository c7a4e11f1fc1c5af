"""Subcommands that need no hub."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from freshlane.cli.parameters import (
    EXISTING_FILE,
    EXISTING_FOLDER,
    NEW_FILE,
    SkipReport,
    note_possible_duplicates,
    recipe_name,
)
from freshlane_vision.errors import FreshlaneError, ModelError, PhotoError
from freshlane_vision.imaging.folders import find_labelled_photos, find_photos, read_names
from freshlane_vision.progress import track


@click.command()
@click.argument("folders", metavar="[DIR]...", nargs=-1, type=EXISTING_FOLDER)
@click.option("--names", type=EXISTING_FILE, help="One Item or Group/Item a line.")
@recipe_name
@click.option("--out", required=True, type=NEW_FILE)
def train(folders: tuple[Path, ...], names: Path | None, recipe: str, out: Path) -> None:
    """Train a model file from photo folders, item names, or both."""
    from freshlane_vision.models.bundle import read_bundle, write_bundle
    from freshlane_vision.recipes import get_recipe
    from freshlane_vision.training import train_on_photos

    skipped = SkipReport()
    photos = find_labelled_photos(folders, skipped)
    last = None
    with suppress(ModelError, OSError):
        last = read_bundle(out)
    name_items = read_names(names) if names else []
    model = train_on_photos(get_recipe(recipe), photos, name_items, skipped, last)
    write_bundle(model, out)
    click.echo(f"Wrote {out}. Items: {len(model.manifest.items)}. Photos skipped: {skipped.count}.")
    note_possible_duplicates(model.manifest.items)


@click.command()
@click.option("--model", "model_file", required=True, type=EXISTING_FILE)
@click.argument(
    "sources", metavar="PHOTO_OR_DIR...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "--empty-scale", type=EXISTING_FILE, help="The same camera's photo of the empty scale."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def recognize(
    model_file: Path, sources: tuple[Path, ...], empty_scale: Path | None, as_json: bool
) -> None:
    """Say what each photo shows."""
    from freshlane_vision.imaging.photos import decode_photo, read_photo
    from freshlane_vision.models.bundle import read_bundle
    from freshlane_vision.recognizer import Recognizer

    paths = [
        path
        for source in sources
        for path in (find_photos(source, SkipReport()) if source.is_dir() else [source])
    ]
    if not paths:
        raise FreshlaneError(f"There are no photos in {', '.join(map(str, sources))}.")
    try:
        empty = decode_photo(read_photo(empty_scale)) if empty_scale else None
    except PhotoError as error:
        raise FreshlaneError(f"{empty_scale} cannot be used: {error}.") from error
    try:
        recognizer = Recognizer(read_bundle(model_file))
    except ModelError as error:
        raise FreshlaneError(f"{model_file} cannot be used: {error}.") from error

    answered = 0
    for path in track(paths, "Recognising", "photos"):
        result: dict[str, Any] = {"photo": str(path)}
        try:
            result |= recognizer.recognize(read_photo(path), empty).as_json()
            answered += 1
        except PhotoError as error:
            result["error"] = str(error)
        with tqdm.external_write_mode():
            click.echo(json.dumps(result) if as_json else _format_result(result))
    if not answered:
        raise FreshlaneError("None of the photos could be read.")


def _format_result(result: dict[str, Any]) -> str:
    photo = click.format_filename(result["photo"])
    if "error" in result:
        return f"{photo}: error: {result['error']}"
    candidates = ", ".join(
        f"{one['group'] + '/' if one['group'] else ''}{one['item']} {one['probability']:.0%}"
        for one in result["candidates"]
    )
    seen = ", ".join(name for name, is_seen in result["scene"].items() if is_seen)
    decision = f"{result['decision']} ({seen})" if seen else result["decision"]
    return f"{photo}: {decision}" + (f": {candidates}" if candidates else "")
