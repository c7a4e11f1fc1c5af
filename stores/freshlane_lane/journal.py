"""The lane's SQLite journal: its weighings, and the outbox of records for the hub."""

import json
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from freshlane_lane.journal_schema import MIGRATIONS
from freshlane_protocol.records import Evidence, Record
from freshlane_protocol.uploads import MAX_ENTRIES, Entry, Mode
from freshlane_vision.errors import FreshlaneError

RECORD_RETENTION = timedelta(days=30)
UNUSED_EVIDENCE_RETENTION = timedelta(days=1)
MIN_FREE_BYTES = 200_000_000

_PRUNE_SECONDS = 3600
_BALLAST_BYTES = 8_000_000
_PHOTOS_DELETED_AT_ONCE = 200

_ACKNOWLEDGED = "(SELECT acknowledged FROM progress)"
_WEIGHINGS = "weighing JOIN outbox ON sequence = latest_sequence"


class DiskFullError(FreshlaneError):
    """A write failed for lack of space, even after photos were deleted."""

    pass


@dataclass(frozen=True)
class Weighing:
    """One weighing as the journal holds it."""

    record: Record
    """Its latest revision."""
    photo_sha256: str | None
    reply: str
    """The JSON that the till was sent, so that a retry gets the same."""


class Journal:
    """Stores weighings and queues their records. A write is on disk when it returns.

    Each revision of a weighing gets the next sequence number. Two watermarks count in those
    numbers: what the hub has acknowledged, and what an installed model was trained on.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        # Deleting photos is a write too, so a full disk needs some room set aside for it.
        self._ballast = path.with_name("ballast")
        self._lock = threading.RLock()
        self._prune_at = 0.0
        self.revisions_made = 0
        self.is_short_of_disk = False
        self._database = sqlite3.connect(path, check_same_thread=False)
        self._database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
        )
        (version,) = self._database.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            raise FreshlaneError(f"{path} was written by a newer Freshlane.")
        for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
            self._database.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
        self.mode: Mode = self._database.execute("SELECT mode FROM progress").fetchone()[0]
        (last_change,) = self._database.execute("SELECT max(changed_at) FROM weighing").fetchone()
        self._time_origin: float = (last_change or 0) - time.monotonic()

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def add(self, weighing: Weighing, evidence: Evidence) -> None:
        """Store a new weighing with its evidence, and queue its first record."""
        record = weighing.record
        event = str(record.event)

        def write(database: sqlite3.Connection) -> None:
            database.execute(
                "INSERT INTO weighing VALUES (?, ?, ?, ?, ?, ?, 0, 0)",
                [
                    event,
                    record.reference,
                    weighing.photo_sha256,
                    weighing.reply,
                    self._append(record),
                    self._running_time(),
                ],
            )
            database.execute(
                "INSERT INTO evidence VALUES (?, ?, ?, ?)",
                [
                    event,
                    evidence.descriptor,
                    evidence.vector,
                    None if self.is_short_of_disk else evidence.crop,
                ],
            )

        self._write_freeing_space(write)

    def revise(self, record: Record) -> None:
        """Queue a new revision of a stored weighing."""

        def write(database: sqlite3.Connection) -> None:
            database.execute(
                "UPDATE weighing SET latest_sequence = ?, changed_at = ?, teaches = ?,"
                " is_correction = ? WHERE event = ?",
                [
                    self._append(record),
                    self._running_time(),
                    record.is_worth_learning,
                    record.is_correction,
                    str(record.event),
                ],
            )

        self._write_freeing_space(write)
        self.revisions_made += 1

    def find(self, reference: str | None = None) -> Weighing | None:
        """Return the newest weighing with this id, or the newest of all if none is given.

        Several may share an id, since tills' counters wrap round.
        """
        where = "" if reference is None else "WHERE reference = :reference"
        with self._transaction() as database:
            row = database.execute(
                f"SELECT record, photo_sha256, reply FROM {_WEIGHINGS} {where}"
                " ORDER BY weighing.rowid DESC LIMIT 1",
                {"reference": reference},
            ).fetchone()
        return row and Weighing(Record.model_validate_json(row[0]), row[1], row[2])

    def evidence_of(self, record: Record) -> Evidence:
        """Return the weighing's crop and vector, which are blank once they have been pruned."""
        with self._transaction() as database:
            row = database.execute(
                "SELECT descriptor, vector, crop FROM evidence WHERE event = ?", [str(record.event)]
            ).fetchone()
        return Evidence(descriptor=row[0], vector=row[1], crop=row[2]) if row else Evidence()

    def raise_model_watermark(self, sequence: int) -> None:
        """Record that a model was trained on this lane's records up to `sequence`.

        The watermark never falls, so a rollback does not put old corrections back in the overlay.
        """
        with self._transaction() as database:
            database.execute(
                "UPDATE progress SET considered = :n WHERE considered < :n", {"n": sequence}
            )

    def corrections_above_model_watermark(
        self, descriptor: str, limit: int
    ) -> list[tuple[Record, bytes]]:
        """Return the newest corrections that no model was trained on, with their vectors.

        They come oldest first, and only those whose vector was made by `descriptor`.
        """
        with self._transaction() as database:
            rows = database.execute(
                f"SELECT record, vector FROM {_WEIGHINGS} JOIN evidence USING (event)"
                " WHERE latest_sequence > (SELECT considered FROM progress)"
                " AND is_correction AND descriptor = ?"
                " ORDER BY latest_sequence DESC LIMIT ?",
                [descriptor, limit],
            ).fetchall()
        return [(Record.model_validate_json(record), vector) for record, vector in reversed(rows)]

    def revised_since(self, sequence: int, events: Collection[str]) -> set[str]:
        """Return those of `events` that have a revision later than `sequence`."""
        with self._transaction() as database:
            rows = database.execute(
                "SELECT event FROM weighing"
                " WHERE event IN (SELECT value FROM json_each(?)) AND latest_sequence > ?",
                [json.dumps(list(events)), sequence],
            )
            return {event for (event,) in rows}

    def unacknowledged(self, max_bytes: int) -> list[Entry]:
        """Return the next batch to upload, of about `max_bytes`, without superseded revisions."""
        with self._transaction() as database:
            rows = database.execute(
                "SELECT sequence, record, teaches, descriptor, vector, iif(teaches, crop, NULL) "
                f"FROM {_WEIGHINGS}"
                f" LEFT JOIN evidence USING (event) WHERE latest_sequence > {_ACKNOWLEDGED}"
                " ORDER BY latest_sequence LIMIT ?",
                [MAX_ENTRIES],
            )
            entries: list[Entry] = []
            for sequence, text, teaches, descriptor, vector, crop in rows:
                evidence = (
                    Evidence(descriptor=descriptor, vector=vector, crop=crop) if teaches else None
                )
                entries.append(Entry(sequence=sequence, record=json.loads(text), evidence=evidence))
                max_bytes -= len(text) + (len(vector or b"") + len(crop or b"") if teaches else 0)
                if max_bytes <= 0:
                    break
            rows.close()
        return entries

    @property
    def acknowledged(self) -> int:
        """The sequence number up to which the hub has this lane's records."""
        return self._query_int(f"SELECT {_ACKNOWLEDGED}")

    def acknowledge(self, sequence: int, *, hub_watermark: int) -> None:
        """Record that the hub has everything up to `sequence`. A lower number causes a resend."""
        with self._transaction() as database:
            database.execute(
                "UPDATE progress SET acknowledged = :n WHERE acknowledged != :n", {"n": sequence}
            )
            # A journal restored from a backup must not give out numbers that the hub has seen.
            database.execute(
                "UPDATE sqlite_sequence SET seq = :n WHERE name = 'outbox' AND seq < :n",
                {"n": hub_watermark},
            )

    def set_mode(self, mode: Mode) -> None:
        """Store the mode, so that a lane that was switched off stays off when it starts offline."""
        if mode != self.mode:
            self.mode = mode
            with self._transaction() as database:
                database.execute("UPDATE progress SET mode = ?", [mode])

    @property
    def pending_events(self) -> int:
        """The number of weighings whose latest revision the hub has not acknowledged."""
        return self.pending_after(self.acknowledged)

    def pending_after(self, sequence: int) -> int:
        return self._query_int("SELECT count(*) FROM weighing WHERE latest_sequence > ?", sequence)

    def tidy(self) -> None:
        """Check the free disk space, restore the ballast file, and prune once an hour."""
        self.is_short_of_disk = shutil.disk_usage(self._path.parent).free < MIN_FREE_BYTES
        if not (self.is_short_of_disk or self._ballast.exists()):
            self._ballast.write_bytes(os.urandom(_BALLAST_BYTES))
        if time.monotonic() >= self._prune_at:
            self._prune()
            self._prune_at = time.monotonic() + _PRUNE_SECONDS

    def _prune(self) -> None:
        """Delete weighings and unused evidence past their retention.

        A weighing that the hub has not acknowledged is kept, however old.
        """
        now = self._running_time()
        with self._transaction() as database:
            database.execute(
                "DELETE FROM evidence WHERE event IN"
                " (SELECT event FROM weighing WHERE NOT teaches AND changed_at < ?)",
                [now - UNUSED_EVIDENCE_RETENTION.total_seconds()],
            )
            database.execute(
                f"DELETE FROM weighing WHERE changed_at < ? AND latest_sequence <= {_ACKNOWLEDGED}",
                [now - RECORD_RETENTION.total_seconds()],
            )

    def _running_time(self) -> float:
        """Return the time by which weighings age, in seconds.

        It resumes from the journal's last change and advances only while the lane runs. It never
        reads the wall clock, so a jump of that clock cannot make a weighing look old.
        """
        return self._time_origin + time.monotonic()

    def _write_freeing_space(self, write: Callable[[sqlite3.Connection], None]) -> None:
        """Run `write` in a transaction. If the disk is full, delete photos and try again."""
        while True:
            try:
                with self._transaction() as database:
                    return write(database)
            except DiskFullError:
                self.is_short_of_disk = True
                had_ballast = self._ballast.exists()
                self._ballast.unlink(missing_ok=True)
                if not (self._delete_photos() or had_ballast):
                    raise

    def _delete_photos(self) -> int:
        """Delete a batch of crops and return how many.

        Those that the hub has or does not need go first, and within each group the oldest.
        """
        with self._transaction() as database:
            return database.execute(
                "UPDATE evidence SET crop = NULL WHERE event IN (SELECT event FROM weighing"
                " JOIN evidence USING (event) WHERE typeof(crop) = 'blob'"
                f" ORDER BY teaches AND latest_sequence > {_ACKNOWLEDGED}, latest_sequence LIMIT "
                "?)",
                [_PHOTOS_DELETED_AT_ONCE],
            ).rowcount

    def _append(self, record: Record) -> int | None:
        """Add the record to the outbox, and return its sequence number."""
        return self._database.execute(
            "INSERT INTO outbox (event, record) VALUES (?, ?)",
            [str(record.event), record.model_dump_json()],
        ).lastrowid

    def _query_int(self, query: str, *values: int) -> int:
        with self._transaction() as database:
            return int(database.execute(query, values).fetchone()[0])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._database:
                yield self._database
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
                raise DiskFullError("The lane's disk is full, so this was not recorded.") from error
            raise
