import pytest

from freshlane_protocol import paths
from tests.support.cast import api_as, retrain


def test_a_rollback_is_a_new_release_and_pins_the_store(lane, trained, north_manager):
    first, manager = trained.release, api_as(north_manager)
    lane.upload(lane.entry(sold="Plum", shows="Plum"))
    retrain(trained)

    assert manager.post(f"/api/v1/releases/{first.pk}/rollback").json()["number"] == 3
    lane.upload(lane.entry(sold="Plum", shows="Plum", seed=51))
    assert retrain(trained).model == first.model
    assert lane.client.get(f"/{paths.MODEL}")["ETag"] == f'"{first.model_id}"'
    assert manager.get("/api/v1/stores/n1").json()["pinned_by"] == north_manager.email

    manager.delete("/api/v1/stores/n1/pin")
    assert retrain(trained).model.prototype_count == 14


@pytest.mark.parametrize("leave_out", [False, True])
def test_lifting_the_pin_says_what_becomes_of_the_rolled_back_photos(
    leave_out, lane, trained, north_manager
):
    first, manager = trained.release, api_as(north_manager)
    lane.upload(*(lane.entry(sold="Typo", shows="Plum", seed=seed) for seed in (50, 51)))
    retrain(trained)
    manager.post(f"/api/v1/releases/{first.pk}/rollback")
    assert trained.prototypes.count() == first.model.prototype_count
    lane.upload(lane.entry())

    manager.delete(f"/api/v1/stores/n1/pin?leave_out={leave_out}")
    model = retrain(trained).model

    note = manager.get("/api/v1/releases").json()["results"][1]["note"]
    assert note.startswith(f"{north_manager.email} lifted the pin.")
    assert "2 photos that the rollback took away" in note
    assert ("Left out" in note, "learned again" in note) == (leave_out, not leave_out)
    assert model.changes.startswith("The pin was lifted.")
    assert (model.item_count, model.prototype_count) == ((3, 13) if leave_out else (4, 15))
    if leave_out:
        manager.post(f"/api/v1/interventions/{trained.interventions.get().pk}/revert")
        assert retrain(trained).model.prototype_count == 15
