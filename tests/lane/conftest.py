"""A real lane in this process, enrolled with a real hub in another thread."""

import pytest

from freshlane_hub.lanes.enrollment import invite_lane
from freshlane_lane.enrolling import enroll
from freshlane_lane.folder import LaneFolder
from tests.support.tills import RunningLane


@pytest.fixture
def new_lane(live_server, trained, tmp_path):
    folder = LaneFolder(tmp_path / "lane")
    enroll(folder, url=live_server.url, code=invite_lane(store=trained))
    running = RunningLane(folder)
    yield running
    running.stop()


@pytest.fixture
def till(new_lane):
    assert new_lane.sync()["model"]
    return new_lane
