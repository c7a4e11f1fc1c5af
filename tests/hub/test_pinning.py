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
