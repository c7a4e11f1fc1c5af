"""Options, parameter types and output that several subcommands share."""

from collections.abc import Collection
from pathlib import Path

import click
from tqdm import tqdm

from freshlane_vision.items import Item, possible_duplicates

PORT = click.IntRange(0, 65535)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
ANY_FOLDER = click.Path(file_okay=False, path_type=Path)

RECIPE_HELP = "fusion, light, veggievision or rocha, with any options: rocha:learners=lda."

hub_data_dir = click.option(
    "--data-dir",
    type=ANY_FOLDER,
    envvar="FRESHLANE_DATA_DIR",
    show_envvar=True,
    help="The hub's data folder.",
)
recipe_name = click.option("--recipe", default="fusion", show_default=True, help=RECIPE_HELP)
store_code = click.option("--store", "store_code", required=True, metavar="CODE")


class SkipReport:
    """Counts and prints each photo that is skipped, without breaking a progress bar."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, path: Path, reason: str) -> None:
        self.count += 1
        with tqdm.external_write_mode():
            click.echo(f"Skipped {click.format_filename(path)}: {reason}.", err=True)


def note_possible_duplicates(items: Collection[Item]) -> None:
    """Say on standard error which items have one name, with and without a group."""
    for first, second in possible_duplicates(items):
        click.echo(f"Note: {first} and {second} are two items, as their groups differ.", err=True)
