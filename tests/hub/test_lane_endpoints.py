import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from freshlane_hub.lanes.enrollment import invite_lane
from freshlane_hub.lanes.models import Invitation, Lane
from freshlane_protocol import paths
from freshlane_vision.models.manifest import SignedManifest
from tests.support.cast import api_as
from tests.support.lanes import FakeLane

MODEL = f"/{paths.MODEL}"


def enroll(code):
    return APIClient().post(f"/{paths.ENROLLMENT}", {"code": code}, format="json")


def test_an_invitation_works_once_and_no_secret_is_stored(north):
    code = invite_lane(store=north)
    token = enroll(code).json()["token"]

    assert "used or expired" in enroll(code).json()["detail"]
    assert token not in str(Lane.objects.values().get())
    assert code not in str(Invitation.objects.values().get())


def test_an_invitation_expires(north):
    code = invite_lane(store=north)
    Invitation.objects.update(expires_at=timezone.now())

    assert enroll(code).status_code == 400


def test_a_revoked_lane_is_turned_away(lane, north_manager):
    assert api_as(north_manager).delete(f"/api/v1/lanes/{lane.row.pk}").status_code == 204
    assert lane.client.get(MODEL).status_code == 401


def test_the_model_is_signed_and_polled_by_etag(lane):
    response = lane.client.get(MODEL)

    manifest = SignedManifest.parse(response.content).verify(lane.enrollment.public_key)
    assert [item.name for item in manifest.items] == ["Lemon", "Lime", "Tomato"]
    assert lane.client.get(MODEL, headers={"If-None-Match": response["ETag"]}).status_code == 304


def test_a_store_with_no_release_has_no_model_to_serve(south):
    assert FakeLane(south).client.get(MODEL).status_code == 204


def test_a_part_can_be_resumed_and_is_for_its_own_store_only(lane, trained, south):
    url = f"/{paths.PARTS}/{trained.release.model.parts.first().pk}"
    whole = b"".join(lane.client.get(url).streaming_content)
    rest = lane.client.get(url, headers={"Range": "bytes=10-"})

    assert (rest.status_code, b"".join(rest.streaming_content)) == (206, whole[10:])
    assert int(rest["Content-Length"]) == len(whole) - 10
    assert FakeLane(south).client.get(url).status_code == 404


def test_lanes_and_people_cannot_use_each_others_tokens(lane, administrator):
    assert lane.client.get("/api/v1/stores").status_code == 401
    assert api_as(administrator).get(MODEL).status_code == 401


@pytest.mark.parametrize("body", [b"", b"[1]", b"\xff", b'{"entries": 3}'])
def test_a_malformed_upload_is_explained(body, lane):
    response = lane.client.post(f"/{paths.UPLOADS}", body, content_type="application/json")

    assert response.status_code == 400
    assert response.json()["detail"]
    assert not lane.row.needs_upgrade


def test_an_upload_without_the_heartbeat_fields_is_not_stored_and_marks_the_lane(lane, trained):
    as_in_0_1_0 = {"entries": [lane.entry()], "follows": 0, "model": None, "pending_events": 1}
    response = lane.client.post(f"/{paths.UPLOADS}", as_in_0_1_0, format="json")

    assert (response.status_code, "sent_at" in response.json()["detail"]) == (426, True)
    assert (trained.events.count(), lane.row.watermark) == (0, 0)
    assert (lane.row.needs_upgrade, lane.row.is_offline) == (True, False)


def test_a_released_lane_that_refuses_a_newer_model_needs_an_upgrade_until_it_has_one(lane):
    as_in_0_2_0 = "The hub's model was refused: it has format 4, which needs a newer Freshlane."
    assert lane.upload(lane.entry(), problem=as_in_0_2_0)["watermark"] == 1
    assert lane.row.needs_upgrade

    lane.upload(problem="Its camera gives no picture.")
    assert not lane.row.needs_upgrade
