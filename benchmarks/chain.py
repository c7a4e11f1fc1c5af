"""A simulated chain, written straight into the database, and simulated lanes that send to it."""

import base64
import http.client
import json
import random
import threading
import time
import uuid
from datetime import UTC, datetime
from urllib.parse import urlsplit

import numpy as np
from django.db import connection, models

from benchmarks.photo_sets import DATA, found
from benchmarks.speed import large_store
from freshlane_protocol import paths
from freshlane_vision.arrays import pack_vector, unit
from freshlane_vision.imaging.cropping import crop_produce
from freshlane_vision.imaging.photos import decode_photo, encode_jpeg
from freshlane_vision.recipes.interface import Recipe

PHOTO_SHARE, CORRECTION_SHARE = 0.05, 0.02

_connections = threading.local()


def sql(statement: str, *values: object) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement, values or None)


def insert(model: type[models.Model], source: str, /, **columns: str) -> None:
    """Run INSERT ... SELECT, with the model's defaults for the columns that are not passed."""
    values = []
    for field in model._meta.concrete_fields:
        if field.column not in columns and not field.primary_key and not field.null:
            is_time = isinstance(field, models.DateTimeField)
            columns[field.column] = "now()" if is_time else "%s"
            values += [] if is_time else [field.get_db_prep_save(field.get_default(), connection)]
    names = ", ".join(f'"{name}"' for name in columns)
    # The rows are right by construction, and checking millions of keys one by one is slow.
    sql("SET session_replication_role = replica")
    sql(
        f"INSERT INTO {model._meta.db_table} ({names}) SELECT {', '.join(columns.values())} FROM "
        f"{source}",
        *values,
    )
    sql("SET session_replication_role = DEFAULT")


class Chain:
    """A simulated chain whose stores all sell the same 350 items, with 30 prototypes each.

    The items are the grocery dataset's, repeated under numbered names.
    """

    def __init__(self, recipe: Recipe, *, items: int = 350) -> None:
        from freshlane_hub.catalog.models import Code, Item

        self.recipe = recipe
        kinds, examples = large_store(recipe)
        self.items = Item.objects.bulk_create(
            Item(
                name=f"{kind.name} {n}",
                key=f"/{kind.name.lower()} {n}",
                description=kind.plain_words,
            )
            for n, kind in enumerate(kinds[:items])
        )
        Code.objects.bulk_create(
            Code(item=one, value=3000 + one.pk, key=3000 + one.pk) for one in self.items
        )
        self.vectors = unit([vector for _, vector in examples]).reshape(len(kinds), 30, -1)
        sql("CREATE TABLE seed (item bigint, place int, data bytea)")
        with connection.cursor() as cursor:
            rows = [
                (item.pk, n, pack_vector(v))
                for item, own in zip(self.items, self.vectors, strict=False)
                for n, v in enumerate(own)
            ]
            cursor.executemany("INSERT INTO seed VALUES (%s, %s, %s)", rows)

    def add_stores(self, count: int, *, with_vectors: bool = True, prototypes: int = 30) -> list:
        from freshlane_hub.catalog.models import Listing
        from freshlane_hub.chain.models import Region, Store
        from freshlane_hub.learning.models import Example, Prototype, Vector

        first = Store.objects.count()
        stores = Store.objects.bulk_create(
            Store(
                code=f"s{n}",
                name=f"Store {n}",
                recipe=self.recipe.name,
                region=Region.objects.get_or_create(name=f"Region {n // 40}")[0],
            )
            for n in range(first, first + count)
        )
        new = f"s.id >= {stores[0].pk}"
        insert(
            Listing,
            f"chain_store s, catalog_item i WHERE {new}",
            store_id="s.id",
            item_id="i.id",
            name="i.name",
            key="i.key",
        )
        insert(
            Example,
            f"chain_store s, seed WHERE {new} AND place < {prototypes} ORDER BY s.id, item, place",
            store_id="s.id",
            item_id="item",
            trust="'cashier'",
            settled_at="now()",
            settled_uses="1",
            operator="place::text",
        )
        ours = f"learning_example e WHERE store_id >= {stores[0].pk}"
        insert(
            Prototype,
            ours,
            example_id="id",
            store_id="store_id",
            item_id="item_id",
            uses="1",
            counted_at="seen_at",
            oddness="random() - 0.99",
        )
        if with_vectors:
            source = ours.replace(
                "WHERE", "JOIN seed ON item = item_id AND place::text = operator WHERE"
            )
            insert(
                Vector,
                f"{source} ORDER BY e.id",
                example_id="e.id",
                descriptor=f"'{self.recipe.descriptor}'",
                data="data",
            )
        sql("ANALYZE")
        return stores


class LoadLane:
    """A simulated lane. It speaks the protocol but runs no model, to leave the hub the cores."""

    def __init__(self, chain: Chain, store, url: str, seed: int) -> None:
        from freshlane_hub.lanes.enrollment import invite_lane
        from freshlane_hub.use_cases.lanes import enroll_lane
        from freshlane_protocol.enrollment import EnrollmentRequest

        self.store, self._chain, self._rng = store, chain, random.Random(seed)
        self.enrollment = enroll_lane(EnrollmentRequest(code=invite_lane(store=store)))
        self._address = urlsplit(url).netloc
        self.sequence = self.acknowledged = 0
        self.outbox: list[dict] = []
        self.model: str | None = None

    def weigh(self, *, corrected: bool | None = None) -> bool:
        """Add a weighing to the outbox, and return whether it was a correction."""
        rng, items = self._rng, self._chain.items
        draw, sold = rng.random(), rng.randrange(len(items))
        is_correction = draw < CORRECTION_SHARE if corrected is None else corrected
        is_checked = is_correction or (corrected is None and draw < PHOTO_SHARE)
        said = [items[(sold + n + is_correction) % len(items)] for n in range(4)]
        self.sequence += 1
        record = {
            "event": str(uuid.uuid4()),
            "revision": 2,
            "reference": str(self.sequence),
            "occurred_at": datetime.now(UTC).isoformat(),
            "model": self.model,
            "decision": "shortlist" if is_checked else "sure",
            "candidates": [
                {"item_id": str(one.pk), "name": one.name, "probability": 0.2} for one in said
            ],
            "confidence": 0.7 if is_checked else 0.99,
            "picture": {"brightness": 0.5, "sharpness": 0.1},
            "outcome": {
                "item_id": str(items[sold].pk),
                "name": items[sold].name,
                "by": "cashier" if is_checked else "auto",
            },
            "check": {"reason": "shortlist", "probability": 1} if is_checked else None,
        }
        self.outbox.append(
            {
                "sequence": self.sequence,
                "record": record,
                "evidence": self._evidence(sold) if is_checked else None,
            }
        )
        return is_correction

    def upload(self) -> dict:
        """Send the outbox, and return the hub's receipt."""
        body = {
            "entries": self.outbox[:500],
            "follows": self.acknowledged,
            "model": self.model,
            "pending_events": 0,
            "sent_at": datetime.now(UTC).isoformat(),
            "version": "simulated",
            "latency_ms": None,
            "problem": None,
        }
        receipt = json.loads(self.request("POST", paths.UPLOADS, json.dumps(body)))
        self.acknowledged = receipt["watermark"]
        self.outbox = [entry for entry in self.outbox if entry["sequence"] > self.acknowledged]
        return receipt

    def poll(self) -> dict | None:
        """Return the store's manifest if it is a new one, or else None."""
        from freshlane_vision.models.manifest import SignedManifest

        if content := self.request("GET", paths.MODEL):
            signed = SignedManifest.parse(content)
            self.model = signed.model_id
            return json.loads(signed.manifest)
        return None

    def request(self, method: str, path: str, body: str | None = None) -> bytes:
        headers = {
            "Authorization": f"Bearer {self.enrollment.token}",
            "Content-Type": "application/json",
            "If-None-Match": f'"{self.model}"',
        }
        # Each thread keeps its connection while it is busy, as the proxy in front of a hub does.
        if time.monotonic() - getattr(_connections, "used_at", -1) > 1:
            _connections.http = http.client.HTTPConnection(self._address, timeout=60)
        _connections.used_at = -1
        _connections.http.request(method, f"/{path}", body and body.encode(), headers)
        content = (response := _connections.http.getresponse()).read()
        if response.status >= 400:
            raise ConnectionError(f"{response.status} from {path}")
        _connections.used_at = time.monotonic()
        return content

    def _evidence(self, item: int) -> dict:
        noise = np.random.default_rng(self._rng.getrandbits(32)).normal(
            0, 0.008, self._chain.recipe.vector_length
        )
        vector = unit(self._chain.vectors[item, self._rng.randrange(30)] + noise)
        return {
            "crop": CROP,
            "descriptor": self._chain.recipe.descriptor,
            "vector": base64.b64encode(pack_vector(vector)).decode(),
        }


CROP = base64.b64encode(
    encode_jpeg(
        crop_produce(decode_photo(found([DATA / "grocery/val/Fruit"])[0].path.read_bytes()))
    )
).decode()
