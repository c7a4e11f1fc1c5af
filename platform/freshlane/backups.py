"""Backs up and restores a whole hub as one ZIP file: rows as JSON lines, files and secrets.

A backup names the migrations that it was written at, so a later release can restore it and then
upgrade it.
"""

import base64
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from shutil import copyfileobj
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import FileField, Model

from freshlane.data_folder import secret_file
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.files import replacing

FORMAT = 1

_SECRETS = ("signing-key", "secret-key")
_DJANGO_APPS = ("auth", "contenttypes", "sessions")
_ROWS_PER_BATCH = 2000


@dataclass
class Contents:
    """The number of rows and files in a backup."""

    rows: int = 0
    files: int = 0

    def __str__(self) -> str:
        return f"{self.rows:,} rows and {self.files:,} files"


def write_backup(path: Path) -> Contents:
    """Write a backup. The hub may keep running, since all rows are read in one transaction."""
    contents, names = Contents(), set[str]()
    leaves = MigrationExecutor(connection).loader.graph.leaf_nodes()
    with (
        replacing(path, private=True) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr("backup.json", json.dumps({"format": FORMAT, "migrations": leaves}))
        for name in _SECRETS:
            archive.write(secret_file(name), f"secrets/{name}")
        with _read_transaction():
            for model in _tables(apps):
                fields = model._meta.concrete_fields
                columns = [field.attname for field in fields]
                with io.TextIOWrapper(
                    archive.open(_member_of(model), "w", force_zip64=True), "ascii"
                ) as table:
                    print(json.dumps(columns), file=table)
                    for row in (
                        model._base_manager.order_by()
                        .values_list(*columns)
                        .iterator(_ROWS_PER_BATCH)
                    ):
                        print(json.dumps(row, default=_as_text), file=table)
                        contents.rows += 1
                for field in fields:
                    if isinstance(field, FileField):
                        names.update(model._base_manager.values_list(field.attname, flat=True))
        for name in sorted(names - {"", None}):
            # Skip files pruned since the rows were read. Photos and weights are not compressed.
            with suppress(FileNotFoundError), default_storage.open(name) as source:
                with archive.open(
                    zipfile.ZipInfo(f"files/{name}"), "w", force_zip64=True
                ) as target:
                    copyfileobj(source, target, 1 << 20)
                contents.files += 1
    return contents


def restore_backup(path: Path) -> Contents:
    """Fill an empty hub from a backup, then migrate it to this release."""
    try:
        with zipfile.ZipFile(path) as archive:
            contents = _restore(archive)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError) as error:
        raise FreshlaneError(f"{path} is not a Freshlane backup, or it is damaged.") from error
    call_command("migrate", verbosity=0)
    return contents


def _restore(archive: zipfile.ZipFile) -> Contents:
    metadata, executor = json.loads(archive.read("backup.json")), MigrationExecutor(connection)
    leaves = [(app, name) for app, name in metadata["migrations"]]
    if metadata["format"] > FORMAT or not all(leaf in executor.loader.graph for leaf in leaves):
        raise FreshlaneError("This backup was written by a newer Freshlane.")
    _require_an_empty_hub()
    # The empty database may be on later migrations than the backup, so unapply them first.
    if executor.loader.applied_migrations:
        ours = {app for app, _ in executor.loader.graph.leaf_nodes()} - set(_DJANGO_APPS)
        executor.migrate([(app, None) for app in sorted(ours)])
    backup_apps = MigrationExecutor(connection).migrate(leaves).apps

    # The rows come last and together, so a restore that fails can simply be run again.
    contents = Contents()
    for member in archive.namelist():
        if (name := member.removeprefix("files/")) != member:
            default_storage.delete(name)
            with archive.open(member) as source:
                default_storage.save(name, File(source))
            contents.files += 1
    with transaction.atomic(), connection.cursor() as cursor:
        for model in _tables(backup_apps):
            with archive.open(_member_of(model)) as table:
                contents.rows += _insert(model, map(json.loads, table), cursor)
        for statement in connection.ops.sequence_reset_sql(no_style(), _tables(backup_apps)):
            cursor.execute(statement)
        for name in _SECRETS:
            with replacing(secret_file(name), private=True) as file:
                file.write(archive.read(f"secrets/{name}"))
    return contents


def _require_an_empty_hub() -> None:
    present = connection.introspection.table_names()
    for name in ("chain.Store", "accounts.User", "catalog.Item"):
        model = apps.get_model(name)
        if model._meta.db_table in present and model._base_manager.exists():
            raise FreshlaneError(
                "This hub already holds data, which a restore would destroy. "
                "Give it a new data folder, and an empty database if it is on PostgreSQL."
            )


def _insert(model: type[Model], lines: Iterator[list[Any]], cursor: Any) -> int:
    """Insert a table's rows, and return how many. The first line names the columns.

    It uses plain SQL, since the ORM would overwrite each `auto_now` field with the present time.
    """
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_name[name] for name in next(lines)]
    quoted = connection.ops.quote_name
    statement = (
        f"INSERT INTO {quoted(model._meta.db_table)} "
        f"({', '.join(quoted(str(field.column)) for field in fields)}) "
        f"VALUES ({', '.join(['%s'] * len(fields))})"
    )
    count, database = 0, cursor.db
    while batch := list(islice(lines, _ROWS_PER_BATCH)):
        rows = [
            [
                field.get_db_prep_save(field.to_python(value), database)
                for field, value in zip(fields, row, strict=True)
            ]
            for row in batch
        ]
        cursor.executemany(statement, rows)
        count += len(rows)
    return count


@contextmanager
def _read_transaction() -> Iterator[None]:
    """Read from one snapshot of the database. On SQLite, `atomic` would block every writer."""
    with connection.cursor() as cursor:
        cursor.execute(
            "BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ"
        )
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _tables(registry: Apps) -> list[type[Model]]:
    """Return the models that a backup holds."""
    models = registry.get_models(include_auto_created=True)
    return [model for model in models if model._meta.app_label not in _DJANGO_APPS]


def _member_of(model: type[Model]) -> str:
    """Return the name of a table's file in the archive."""
    return f"tables/{model._meta.db_table}.jsonl"


def _as_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
