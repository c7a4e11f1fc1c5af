"""Sets up Django and the database for a command."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from freshlane.data_folder import hub_folder
from freshlane_vision.errors import FreshlaneError


@contextmanager
def open_hub(data_dir: Path | None, *, upgrade: bool = False) -> Iterator[None]:
    """Set up Django, migrate the database, and check the signing key and the clock.

    SQLite is always migrated. PostgreSQL, which other processes may be using, is migrated only if
    it is empty or `upgrade` is set.
    """
    with open_django(data_dir):
        from freshlane_hub.releases.signing import signing_key
        from freshlane_hub.use_cases.trusted_time import trusted_now

        _migrate(upgrade)
        signing_key()  # Stops a command that was given the wrong data folder.
        trusted_now()  # Notices a jump of the clock before the command stamps anything.
        yield


@contextmanager
def open_django(data_dir: Path | None) -> Iterator[None]:
    """Set up Django for a data folder, and raise database and validation errors as our own."""
    if data_dir:
        os.environ["FRESHLANE_DATA_DIR"] = str(data_dir)
    os.environ["DJANGO_SETTINGS_MODULE"] = "freshlane.settings"
    django.setup()
    try:
        yield
    except OperationalError as error:
        raise FreshlaneError(f"The database cannot be used: {error}") from error
    except ValidationError as error:
        raise FreshlaneError(" ".join(error.messages)) from error


def _migrate(upgrade: bool) -> None:
    with FileLock(hub_folder() / "migrate.lock"):
        executor = MigrationExecutor(connection)
        loader = executor.loader
        if set(loader.applied_migrations) - set(loader.disk_migrations or {}):
            raise FreshlaneError("This database was written by a newer Freshlane.")
        if not executor.migration_plan(loader.graph.leaf_nodes()):
            return
        if not upgrade and loader.applied_migrations and connection.vendor != "sqlite":
            raise FreshlaneError("The database needs an upgrade. Run `freshlane migrate` first.")
        call_command("migrate", verbosity=0)
