"""What a released version stored opens whole. The keys and tokens here guard only these files."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from freshlane_vision.models.bundle import read_bundle
from freshlane_vision.models.manifest import Manifest, SignedManifest
from freshlane_vision.models.parts import Model, Part
from freshlane_vision.recipes import load_head
from freshlane_vision.recipes.fusion.migration import FIRST_CURRENT_FORMAT
from tests.support.processes import Machine, get_json, wait_for

VERSIONS = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


@pytest.fixture(params=VERSIONS, ids=lambda path: path.name)
def expected(request, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    return json.loads((tmp_path / "expected.json").read_text())


def assert_same_answers(answers, stored, folder):
    """Int8 arithmetic differs a little between CPUs.

    A migrated model is weighed by another classifier than gave the stored answers, so it keeps its
    first choices but not its probabilities.
    """
    is_migrated = read_bundle(folder / "model").manifest.format < FIRST_CURRENT_FORMAT
    for answer, then in zip(answers, stored, strict=True):
        best, decisions = then["candidates"][0], [then["decision"]]
        probability = pytest.approx(best["probability"], abs=0.05)
        if is_migrated:
            decisions, probability = ["sure", "shortlist"], pytest.approx(1, abs=0.5)
        assert answer["decision"] in decisions
        assert {key: answer["candidates"][0][key] for key in best} == best | {
            "probability": probability
        }


def test_there_are_fixtures():
    assert VERSIONS


def test_the_model_file_answers_as_it_did(expected, tmp_path):
    output = Machine(tmp_path).run("recognize", "--model", "model", "shown", "--json").stdout
    assert_same_answers(map(json.loads, output.splitlines()), expected["file_answers"], tmp_path)
    for model in tmp_path.glob("*.model"):
        output = Machine(tmp_path).run("recognize", "--model", model, "shown", "--json").stdout
        firsts = [json.loads(line)["candidates"][0]["item"] for line in output.splitlines()]
        assert [firsts[0], firsts[1], firsts[3]] == ["Lemon", "Lime", "Tomato"]


def test_the_lane_and_the_hub_carry_on_where_they_stopped(expected, tmp_path, tiny_encoder):
    with Machine(tmp_path) as machine:
        hub, hub_process = machine.up()
        hub_process.terminate()
        hub_process.wait()
        identity = tmp_path / "lane" / "lane.json"
        identity.write_text(json.dumps(json.loads(identity.read_text()) | {"hub": hub}))

        till, _ = machine.run_lane("lane")
        before = expected["lane_status"]
        assert [till.status()[key] for key in ("model", "pending_events")] == [before["model"], 5]
        second_look = before.get("second_look", "off")
        wait_for(lambda: till.status()["second_look"] == second_look, "its stored second look")
        shown = [path.read_bytes() for path in sorted((tmp_path / "shown").iterdir())]
        assert_same_answers(map(till.weigh, shown), expected["lane_answers"], tmp_path)
        assert till.weigh(shown[0])["decision"] == "shortlist", "its correction still stops `sure`"

        machine.serve(f"{hub}/healthz", "freshlane", "up", "--port", hub.rpartition(":")[2])
        wait_for(lambda: till.status()["model"] != before["model"], "a retrain on the old outbox")
        assert till.first_choice(shown[2]) == "Plum"

        headers = {"Authorization": f"Bearer {expected['token']}"}
        assert get_json(f"{hub}/api/v1/stores/s1", headers=headers)["name"] == "Café Street"
        events = get_json(f"{hub}/api/v1/events?is_correction=true", headers=headers)["results"]
        assert [event["sold_name"] for event in events] == ["Lime", "Plum"]
        examples = get_json(f"{hub}/api/v1/examples", headers=headers)["results"]
        assert len(examples) == 14
        for example in examples:
            crop = f"{hub}/api/v1/examples/{example['id']}/crop"
            assert httpx.get(crop, headers=headers, trust_env=False).content.startswith(b"\xff\xd8")
        with closing(sqlite3.connect(tmp_path / "hub" / "hub.sqlite3")) as database:
            counts = (
                "(SELECT count(*) FROM events_event), (SELECT sum(weighings) FROM figures_storeday)"
            )
            stored, counted = database.execute(f"SELECT {counts}").fetchone()
        assert stored == counted


def test_a_migrated_model_keeps_every_items_photos(expected, tmp_path):
    signed = SignedManifest.parse((tmp_path / "lane/models/current.json").read_bytes())
    manifest = Manifest.model_validate_json(signed.manifest)
    model = Model(manifest, lambda part: Part(tmp_path / "lane/models/parts" / part.sha256))
    counts = {manifest.items[n].name: one.count for n, one in load_head(model).taught.items()}

    assert counts == pytest.approx({"Lemon": 4, "Lime": 4, "Plum": 1, "Tomato": 4})
