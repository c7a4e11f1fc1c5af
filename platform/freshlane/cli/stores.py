"""Subcommands that set up stores and what they sell."""

from pathlib import Path

import click

from freshlane.cli.parameters import (
    EXISTING_FOLDER,
    SkipReport,
    hub_data_dir,
    note_possible_duplicates,
    recipe_name,
    store_code,
)


@click.group()
def store() -> None:
    """Manage stores."""


@store.command("add")
@click.argument("code")
@click.option("--name", help="By default, its code.")
@click.option("--region", help="Made if it is new. By default, Main.")
@click.option("--time-zone", default="UTC", show_default=True, help="Such as Europe/Stockholm.")
@click.option("--mode", type=click.Choice(["active", "silent", "off"]), default="active")
@recipe_name
@hub_data_dir
def add_store(
    code: str,
    name: str | None,
    region: str | None,
    time_zone: str,
    mode: str,
    recipe: str,
    data_dir: Path | None,
) -> None:
    """Add a store."""
    from freshlane.opening import open_hub

    with open_hub(data_dir):
        from freshlane.data_folder import hub_folder
        from freshlane_hub.audit.log import COMMAND_LINE
        from freshlane_hub.use_cases.stores import open_store

        added = open_store(
            code=code,
            name=name,
            region=region,
            recipe=recipe,
            time_zone=time_zone,
            mode=mode,
            by=COMMAND_LINE,
        )
        click.echo(f"Added store {added.code}, in region {added.region}, to {hub_folder()}.")


@click.group()
def photos() -> None:
    """Teach a store from photos."""


@photos.command("import")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=EXISTING_FOLDER)
@store_code
@hub_data_dir
def import_photos(folders: tuple[Path, ...], store_code: str, data_dir: Path | None) -> None:
    """Import folders laid out as Item/1.jpg or Group/Item/1.jpg. A retrain follows."""
    from freshlane.opening import open_hub

    with open_hub(data_dir):
        from freshlane_hub.audit.log import COMMAND_LINE
        from freshlane_hub.catalog.assortments import assortment_of
        from freshlane_hub.chain.stores import find_store
        from freshlane_hub.use_cases.teaching import import_photos
        from freshlane_vision.imaging.folders import find_labelled_photos

        store, skipped = find_store(store_code), SkipReport()
        listed = store.listings.count()
        found = find_labelled_photos(folders, skipped)
        effects = import_photos(store=store, photos=found, on_skip=skipped, by=COMMAND_LINE)
        if not effects:
            raise click.ClickException("None of the photos could be read.")
        click.echo(
            f"Photos: {effects['added']} added, {effects['relabelled']} relabelled, "
            f"{effects['unchanged']} already there, {skipped.count} skipped. "
            f"Items new to {store.code}: {store.listings.count() - listed}."
        )
        note_possible_duplicates(assortment_of(store, all_seasons=True))
