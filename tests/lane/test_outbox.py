import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from hypothesis import given, settings
from hypothesis import strategies as st

from freshlane_lane import journal as journal_module
from freshlane_lane.hub_client import HubError
from freshlane_lane.journal import Journal, Weighing
from freshlane_lane.sync import back_off
from freshlane_protocol.records import Evidence, Record
from tests.support.pictures import photo, picture, saved

STEPS = st.lists(
    st.tuples(
        st.sampled_from(
            ["weigh", "revise", "send", "lose the reply", "restart", "restore the hub"]
        ),
        st.integers(0, 2000),
    ),
    max_size=30,
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(STEPS)
def test_whatever_happens_the_hub_ends_with_each_latest_revision(steps):
    now, latest, received = datetime.now(UTC), {}, {}

    def send(room):
        entries = journal.unacknowledged(room)
        received.update({entry.sequence: entry.record for entry in entries})
        return max([journal.acknowledged, *(entry.sequence for entry in entries)])

    with tempfile.TemporaryDirectory() as folder:
        journal = Journal(Path(folder, "journal"))
        for step, number in steps:
            if step == "weigh":
                record = Record(
                    event=uuid4(),
                    revision=1,
                    reference=str(number % 3),
                    occurred_at=now,
                    model=None,
                    decision="unavailable",
                    candidates=[],
                )
                journal.add(Weighing(record, None, ""), Evidence())
                latest[str(record.event)] = record
            elif step == "revise" and latest:
                event, record = list(latest.items())[number % len(latest)]
                latest[event] = record.model_copy(update={"revision": record.revision + 1})
                journal.revise(latest[event])
            elif step == "send":
                journal.acknowledge(sent := send(number), hub_watermark=sent)
            elif step == "lose the reply":
                send(number)
            elif step == "restart":
                journal.close()
                journal = Journal(Path(folder, "journal"))
            elif step == "restore the hub":
                watermark = number % (journal.acknowledged + 1)
                received = {
                    sequence: one for sequence, one in received.items() if sequence <= watermark
                }
                journal.acknowledge(watermark, hub_watermark=watermark)
        with closing(journal):
            while journal.pending_events:
                journal.acknowledge(sent := send(1), hub_watermark=sent)

    on_the_hub = {one["event"]: one["revision"] for _, one in sorted(received.items())}
    assert on_the_hub == {event: record.revision for event, record in latest.items()}


def test_when_the_disk_is_full_photos_go_before_labels(till, trained):
    for seed in range(10):
        till.settle(till.weigh(saved(picture("Plum", seed, (640, 480)))), item="Plum")
    database = till.lane.journal._database
    database.execute(
        f"PRAGMA max_page_count = {database.execute('PRAGMA page_count').fetchone()[0]}"
    )

    for seed in range(3):
        assert till.settle(till.weigh(photo("Lime", seed)), item="Lime").status_code == 200
    replies = (till.weigh(photo("Lime")) for _ in range(1000))
    unstored = next(reply for reply in replies if reply["reason"] == "disk_full")
    database.execute("PRAGMA max_page_count = 100000")
    assert till.settle(unstored, item="Lime").status_code == 200
    till.sync()

    assert trained.events.filter(sold_name="Plum").count() == 10
    assert trained.examples.filter(item__name="Plum", crop="").count() == 10


def test_a_lane_that_is_short_of_disk_keeps_no_photos_and_says_so(till, trained, monkeypatch):
    monkeypatch.setattr(journal_module, "MIN_FREE_BYTES", 10**18)
    till.sync()
    till.settle(till.weigh(photo("Plum")), item="Plum")
    till.sync()

    assert (
        trained.examples.get(item__name="Plum").crop,
        "disk" in trained.lanes.get().problem,
    ) == ("", True)


def test_batches_shrink_to_what_a_proxy_lets_through(till, trained, monkeypatch):
    upload = till.lane.sync.hub.upload

    def through_a_proxy(message):
        if len(message.entries) > 2:
            raise HubError("Too large.", 413)
        return upload(message)

    monkeypatch.setattr(till.lane.sync.hub, "upload", through_a_proxy)
    for seed in range(6):
        till.settle(till.weigh(photo("Plum", seed)), item="Plum")
    assert (till.sync()["pending_events"], trained.events.count()) == (0, 6)


def test_back_off_grows_to_a_limit_with_jitter():
    waits = [back_off(5000) for _ in range(20)]
    assert back_off(1) <= 2 < 30 <= min(waits) < max(waits) <= 60
