"""Subcommands that run, migrate, back up and restore a hub."""

from pathlib import Path

import click

from freshlane.cli.parameters import EXISTING_FILE, NEW_FILE, PORT, hub_data_dir
from freshlane.listening import LOOPBACK


@click.command()
@hub_data_dir
@click.option("--port", type=PORT, default=8000, show_default=True)
@click.option(
    "--host", default=LOOPBACK, show_default=True, help="If you change it, also set FRESHLANE_URL."
)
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


@click.command()
@click.argument("file", type=NEW_FILE)
@hub_data_dir
def backup(file: Path, data_dir: Path | None) -> None:
    """Write the database, the photos, the models and the signing key to one file."""
    from freshlane.opening import open_hub

    with open_hub(data_dir):
        from freshlane.backups import write_backup

        click.echo(
            f"Wrote {file}: {write_backup(file)}. It holds the signing key, so keep it secret."
        )


@click.command()
@click.argument("file", type=EXISTING_FILE)
@hub_data_dir
def restore(file: Path, data_dir: Path | None) -> None:
    """Fill an empty hub from a backup, on either kind of database."""
    from freshlane.opening import open_django

    with open_django(data_dir):
        from freshlane.backups import restore_backup

        click.echo(f"Restored {restore_backup(file)}. Start the hub, or start it again.")
