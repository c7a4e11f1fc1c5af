"""Subcommands that run a hub or change one."""

from pathlib import Path

import click

from freshlane.cli.parameters import (
    EXISTING_FOLDER,
    PORT,
    SkipReport,
    hub_data_dir,
    recipe_name,
    store_code,
)
from freshlane.listening import LOOPBACK


@click.command()
@hub_data_dir
@click.option("--port", type=PORT, default=8000, show_default=True)
@click.option("--host", default=LOOPBACK, show_default=True, help="Also set FRESHLANE_URL.")
def up(data_dir: Path | None, port: int, host: str) -> None:
    """Run the hub, a worker, the dashboard and one local lane."""
    from freshlane.opening import open_hub

    with open_hub(data_dir, upgrade=True):
        from freshlane.up import up

        up(host=host, port=port)


@click.command()
@hub_data_dir
def migrate(data_dir: Path | None) -> None:
    """Create or upgrade the hub's database."""
    from freshlane.opening import open_hub

    with open_hub(data_dir, upgrade=True):
        click.echo("The database is up to date.")


@click.group()
def store() -> None:
    """Manage stores."""


@store.command("add")
@click.argument("code")
@click.option("--name", help="By default, its code.")
@click.option("--region", help="Made if it is new. By default, Main.")
@recipe_name
@hub_data_dir
def add_store(
    code: str, name: str | None, region: str | None, recipe: str, data_dir: Path | None
) -> None:
    """Add a store."""
    from freshlane.opening import open_hub

    with open_hub(data_dir):
        from freshlane.data_folder import hub_folder
        from freshlane_hub.chain.stores import add_store

        added = add_store(code=code, name=name, region=region, recipe=recipe)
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
        from freshlane_hub.catalog.assortments import namesakes_in
        from freshlane_hub.chain.stores import find_store
        from freshlane_hub.learning.from_photos import import_photos
        from freshlane_vision.folders import find_labelled_photos

        store, skipped = find_store(store_code), SkipReport()
        listed = store.listings.count()
        found = find_labelled_photos(folders, skipped)
        effects = import_photos(store=store, photos=found, on_skip=skipped)
        if not effects:
            raise click.ClickException("None of the photos could be read.")
        click.echo(
            f"Photos: {effects['added']} added, {effects['relabelled']} relabelled, "
            f"{effects['unchanged']} already there, {skipped.count} skipped. "
            f"Items new to {store.code}: {store.listings.count() - listed}."
        )
        for first, second in namesakes_in(store):
            click.echo(
                f"Note: {first} and {second} are two items, as their groups differ.", err=True
            )


@click.group()
def user() -> None:
    """Manage the people who use the dashboard and the API."""


@user.command("invite")
@click.argument("email")
@click.option(
    "--role",
    type=click.Choice(["administrator", "regional-manager", "store-manager", "viewer"]),
    help="By default, administrator for a hub's first person and viewer for later ones.",
)
@click.option("--region", "regions", multiple=True, help="A region that they may see.")
@click.option("--store", "stores", multiple=True, metavar="CODE", help="A store that they may see.")
@hub_data_dir
def invite_user(
    email: str,
    role: str | None,
    regions: tuple[str, ...],
    stores: tuple[str, ...],
    data_dir: Path | None,
) -> None:
    """Print a sign-in link, for a new person or a lost password."""
    from freshlane.opening import open_hub

    with open_hub(data_dir):
        from freshlane.links import sign_in_link
        from freshlane_hub.accounts.people import invite_user
        from freshlane_hub.chain.stores import find_region, find_store

        invited = invite_user(
            email=email,
            role=role,
            regions=[find_region(name) for name in regions],
            stores=[find_store(code) for code in stores],
        )
        click.echo(
            f"{invited.email} ({invited.role}; stores: {invited.visible_stores().count()}) "
            "can use this link once, within a day:"
        )
        click.echo(sign_in_link(invited))


@user.command("token")
@click.argument("email")
@hub_data_dir
def issue_token(email: str, data_dir: Path | None) -> None:
    """Print a new API token for a person. It replaces their last one."""
    from freshlane.opening import open_hub

    with open_hub(data_dir):
        from freshlane_hub.accounts.people import issue_api_token

        click.echo(issue_api_token(email=email))
