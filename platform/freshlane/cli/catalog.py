"""Subcommands that fill the catalogue."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from freshlane.cli.parameters import EXISTING_FILE, EXISTING_FOLDER, SkipReport, hub_data_dir

if TYPE_CHECKING:
    from freshlane_hub.catalog.importing.results import ImportResult

# A nightly log counts these changes, and spells out the others.
_ROUTINE = ("Add ", "Give ", "Sell ", "Update ", "Note ")


def _as_pairs(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> dict[str, str]:
    if not all("=" in value for value in values):
        raise click.BadParameter(f"Write it as {option.metavar}.")
    split = str.rpartition if option.name == "kinds" else str.partition
    return {key.strip(): value.strip() for key, _, value in (split(one, "=") for one in values)}


@click.group()
def catalog() -> None:
    """Manage items, their codes and their pictures."""


@catalog.command("import")
@click.argument("file", type=EXISTING_FILE)
@click.option("--store", "store_code", metavar="CODE", help="Also fill this store's assortment.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--json", "as_json", is_flag=True)
@click.option(
    "--column",
    "columns",
    metavar="FIELD=HEADING",
    multiple=True,
    callback=_as_pairs,
    help="Such as code=Nr or name=B. It is remembered for files with these headings.",
)
@click.option(
    "--kind",
    "kinds",
    metavar="NAME=KIND",
    multiple=True,
    callback=_as_pairs,
    help="A line's kind, in place of the one that it matches.",
)
@click.option("--skip-conflicts", is_flag=True, help="Leave out rows that contradict each other.")
@click.option("--delist-missing", is_flag=True, help="Stop selling what the file does not have.")
@click.option("--delist-most", is_flag=True, help="Even if that is over half of the store's items.")
@hub_data_dir
def import_catalogue(
    file: Path,
    store_code: str | None,
    dry_run: bool,
    as_json: bool,
    data_dir: Path | None,
    **choices: object,
) -> None:
    """Import codes, names and prices from CSV or xlsx: all of them, or none."""
    from freshlane.opening import open_hub

    with open_hub(data_dir):
        from freshlane_hub.audit.log import COMMAND_LINE
        from freshlane_hub.catalog.importing.results import ImportOptions
        from freshlane_hub.catalog.importing.tables import ColumnsNeededError
        from freshlane_hub.chain.stores import find_store
        from freshlane_hub.use_cases.importing import import_file

        try:
            result = import_file(
                file.read_bytes(),
                file_name=click.format_filename(file.name),
                store=find_store(store_code) if store_code else None,
                by=COMMAND_LINE,
                options=ImportOptions.model_validate(choices),
                dry_run=dry_run,
            )
        except ColumnsNeededError as error:
            advice = (
                "Say which is which by heading or letter, as in --column code=A --column name=B."
            )
            raise click.ClickException(f"{error}\n{advice}") from error
    if as_json:
        click.echo(result.model_dump_json())
    elif not result.is_stopped:
        click.echo("\n".join(_report(result, dry_run)))
    if result.is_stopped:
        raise click.ClickException("\n".join(["Nothing was imported.", *_reasons(result)]))


def _report(result: ImportResult, dry_run: bool) -> Iterator[str]:
    doubtful = {row.name: row for row in result.rows if row.is_doubtful}
    if dry_run:
        yield from result.changes
        for row in doubtful.values():
            guess = f" The encoder suggests {row.suggestion}." if row.suggestion else ""
            yield f"Check {row.name}: {row.kind or 'no kind'}, as the item {row.item}.{guess}"
    else:
        yield from (one for one in result.changes if not one.startswith(_ROUTINE))
    if doubtful and not dry_run:
        yield f"Names whose kind is doubtful or unknown: {len(doubtful)}. --dry-run lists them."
    in_conflict = {place for conflict in result.conflicts for place in conflict.rows}
    yield from (
        f"Left out. {one}" for one in result.rejected if dry_run or one.place in in_conflict
    )
    if result.layout.is_remembered:
        yield "The columns are as they were chosen before."
    for title, names in (("Columns", result.unused_columns), ("Sheets", result.unused_sheets)):
        if names:
            yield f"{title} not used: {', '.join(names)}."
    yield f"{result} Nothing was saved." if dry_run else str(result)


def _reasons(result: ImportResult) -> Iterator[str]:
    yield from map(str, result.problems)
    if any(conflict.kept is None for conflict in result.conflicts) and result.problems:
        yield "--skip-conflicts imports the rest, without the rows that contradict each other."
    if result.refusal:
        yield result.refusal + " If it is right, add --delist-most." * bool(result.items_delisted)


@catalog.command("pictures")
@click.argument("folder", metavar="DIR", type=EXISTING_FOLDER)
@click.option("--store", "store_code", metavar="CODE", help="By default, for the whole chain.")
@hub_data_dir
def import_pictures(folder: Path, store_code: str | None, data_dir: Path | None) -> None:
    """Approve the items' pictures, from files that are named by code, such as 4011.jpg."""
    from freshlane.opening import open_hub

    with open_hub(data_dir):
        from freshlane_hub.audit.log import COMMAND_LINE
        from freshlane_hub.chain.stores import find_store
        from freshlane_hub.use_cases.pictures import import_pictures
        from freshlane_vision.imaging.folders import find_photos
        from freshlane_vision.imaging.photos import read_photo

        report = SkipReport()
        files = [
            (click.format_filename(path.name), partial(read_photo, path))
            for path in find_photos(folder, report)
        ]
        store = find_store(store_code) if store_code else None
        result = import_pictures(files, store=store, by=COMMAND_LINE)
    for skipped in result.skipped:
        report(Path(skipped.file), skipped.reason)
    click.echo(str(result))


@catalog.command("barcodes")
@click.argument("patterns", metavar="[PATTERN]...", nargs=-1)
@click.option("--clear", is_flag=True, help="Remove them all.")
@hub_data_dir
def barcodes(patterns: tuple[str, ...], clear: bool, data_dir: Path | None) -> None:
    """Show or replace the patterns of in-store barcodes, such as 2XIIIIIWWWWWC.

    I is a digit of the item's code, W of the weight and P of the price. X is any digit, and C the
    check digit.
    """
    from freshlane.opening import open_hub

    with open_hub(data_dir):
        from freshlane_hub.audit.log import COMMAND_LINE
        from freshlane_hub.catalog.codes import barcode_patterns
        from freshlane_hub.use_cases.catalogue import set_barcode_patterns

        if patterns or clear:
            set_barcode_patterns(patterns, by=COMMAND_LINE)
        click.echo("\n".join(barcode_patterns()) or "The chain has no pattern.")


@catalog.command("kinds")
def list_kinds() -> None:
    """List the kinds to which names are matched."""
    from freshlane_vision.kinds.lexicon import lexicon

    click.echo("\n".join(lexicon().kinds))
