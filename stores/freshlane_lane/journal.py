"""The lane's weighings, and the outbox of their records. A write is on disk when it returns."""

import json
import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from freshlane_protocol.records import Evidence, Record
from freshlane_protocol.uploads import MAX_ENTRIES, MAX_UPLOAD_BYTES, Entry
from freshlane_vision.errors import FreshlaneError

RECORD_LIFE = timedelta(days=30)
UNUSED_EVIDENCE_LIFE = timedelta(days=1)

# Entry n takes a journal from format n to n + 1.
_MIGRATIONS = [
    """
    CREATE TABLE weighing (
        event TEXT PRIMARY KEY,
        reference TEXT NOT NULL,
        photo_sha256 TEXT,
        reply TEXT NOT NULL,
        latest_sequence INTEGER NOT NULL,
        changed_at REAL NOT NULL,
        teaches INTEGER NOT NULL,
        is_correction INTEGER NOT NULL
    );
    CREATE INDEX weighing_by_reference ON weighing (reference);
    CREATE INDEX weighing_by_sequence ON weighing (latest_sequence);
    CREATE TABLE evidence (
        event TEXT PRIMARY KEY REFERENCES weighing ON DELETE CASCADE,
        descriptor TEXT,
        vector BLOB,
        crop BLOB
    );
    CREATE TABLE outbox (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT,
        event TEXT NOT NULL REFERENCES weighing ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
        record TEXT NOT NULL
    );
    CREATE INDEX outbox_by_event ON outbox (event);
    CREATE TABLE progress (acknowledged INTEGER NOT NULL);
    INSERT INTO progress VALUES (0);
    INSERT INTO sqlite_sequence VALUES ('outbox', 0);
    """
]
_ACKNOWLEDGED = "(SELECT acknowledged FROM progress)"
_WEIGHINGS = "weighing JOIN outbox ON sequence = latest_sequence"


@dataclass(frozen=True)
class Weighing:
    record: Record
    """Its latest revision."""
    photo_sha256: str | None
    reply: str
    """What the till was told, so that a retry is told the same."""


class Journal:
    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        self._database = sqlite3.connect(path, check_same_thread=False)
        self._database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
        )
        (version,) = self._database.execute("PRAGMA user_version").fetchone()
        if version > len(_MIGRATIONS):
            raise FreshlaneError(f"{path} was written by a newer Freshlane.")
        for number, script in enumerate(_MIGRATIONS[version:], start=version + 1):
            self._database.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def add(self, weighing: Weighing, evidence: Evidence) -> None:
        record = weighing.record
        event = str(record.event)
        with self._transaction() as database:
            database.execute(
                "INSERT INTO weighing VALUES (?, ?, ?, ?, ?, ?, 0, 0)",
                [
                    event,
                    record.reference,
                    weighing.photo_sha256,
                    weighing.reply,
                    self._append(record),
                    record.occurred_at.timestamp(),
                ],
            )
            database.execute(
                "INSERT INTO evidence VALUES (?, ?, ?, ?)",
                [event, evidence.descriptor, evidence.vector, evidence.crop],
            )

    def revise(self, record: Record, now: datetime) -> None:
        with self._transaction() as database:
            database.execute(
                "UPDATE weighing SET latest_sequence = ?, changed_at = ?, teaches = ?,"
                " is_correction = ? WHERE event = ?",
                [
                    self._append(record),
                    now.timestamp(),
                    record.is_worth_learning,
                    record.is_correction,
                    str(record.event),
                ],
            )

    def find(self, reference: str) -> Weighing | None:
        """The newest, since tills' counters wrap round."""
        with self._transaction() as database:
            row = database.execute(
                f"SELECT record, photo_sha256, reply FROM {_WEIGHINGS} WHERE reference = ?"
                " ORDER BY weighing.rowid DESC",
                [reference],
            ).fetchone()
        return row and Weighing(Record.model_validate_json(row[0]), row[1], row[2])

    def evidence_of(self, record: Record) -> Evidence:
        with self._transaction() as database:
            row = database.execute(
                "SELECT descriptor, vector, crop FROM evidence WHERE event = ?", [str(record.event)]
            ).fetchone()
        return Evidence(descriptor=row[0], vector=row[1], crop=row[2]) if row else Evidence()

    def corrections_since(
        self, sequence: int, descriptor: str, limit: int
    ) -> list[tuple[Record, bytes]]:
        """The newest corrections, oldest first, each with its vector."""
        with self._transaction() as database:
            rows = database.execute(
                f"SELECT record, vector FROM {_WEIGHINGS} JOIN evidence USING (event)"
                " WHERE latest_sequence > ? AND is_correction AND descriptor = ?"
                " ORDER BY latest_sequence DESC LIMIT ?",
                [sequence, descriptor, limit],
            ).fetchall()
        return [(Record.model_validate_json(record), vector) for record, vector in reversed(rows)]

    def revised_since(self, sequence: int, events: Collection[str]) -> set[str]:
        with self._transaction() as database:
            rows = database.execute(
                "SELECT event FROM weighing"
                " WHERE event IN (SELECT value FROM json_each(?)) AND latest_sequence > ?",
                [json.dumps(list(events)), sequence],
            )
            return {event for (event,) in rows}

    def unacknowledged(self) -> list[Entry]:
        """The next batch for the hub."""
        with self._transaction() as database:
            rows = database.execute(
                f"SELECT sequence, record FROM outbox WHERE sequence > {_ACKNOWLEDGED}"
                " ORDER BY sequence LIMIT ?",
                [MAX_ENTRIES],
            ).fetchall()
        entries: list[Entry] = []
        # A quarter of the limit leaves room for base64, and suits a slow line.
        room = MAX_UPLOAD_BYTES // 4
        for sequence, text in rows:
            record = Record.model_validate_json(text)
            evidence = self.evidence_of(record) if record.is_worth_learning else None
            entries.append(Entry(sequence=sequence, record=record, evidence=evidence))
            room -= len(text) + (len(evidence.crop or b"") if evidence else 0)
            if room <= 0:
                break
        return entries

    @property
    def acknowledged(self) -> int:
        return self._number(f"SELECT {_ACKNOWLEDGED}")

    def acknowledge(self, sequence: int) -> None:
        with self._transaction() as database:
            database.execute(
                "UPDATE progress SET acknowledged = :n WHERE acknowledged != :n", {"n": sequence}
            )

    def number_above(self, watermark: int) -> None:
        """A journal restored from a backup must not give out numbers that the hub has seen."""
        with self._transaction() as database:
            database.execute(
                "UPDATE sqlite_sequence SET seq = :n WHERE name = 'outbox' AND seq < :n",
                {"n": watermark},
            )

    @property
    def pending_events(self) -> int:
        return self._number(
            f"SELECT count(*) FROM weighing WHERE latest_sequence > {_ACKNOWLEDGED}"
        )

    def prune(self, now: datetime) -> None:
        """Forget what has had its time. What the hub lacks is kept, however old."""
        with self._transaction() as database:
            database.execute(
                "DELETE FROM evidence WHERE event IN"
                " (SELECT event FROM weighing WHERE NOT teaches AND changed_at < ?)",
                [(now - UNUSED_EVIDENCE_LIFE).timestamp()],
            )
            database.execute(
                f"DELETE FROM weighing WHERE changed_at < ? AND latest_sequence <= {_ACKNOWLEDGED}",
                [(now - RECORD_LIFE).timestamp()],
            )

    def _append(self, record: Record) -> int | None:
        return self._database.execute(
            "INSERT INTO outbox (event, record) VALUES (?, ?)",
            [str(record.event), record.model_dump_json()],
        ).lastrowid

    def _number(self, query: str) -> int:
        with self._transaction() as database:
            return int(database.execute(query).fetchone()[0])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._database:
            yield self._database
