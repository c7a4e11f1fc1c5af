"""A real lane in this process, and a till that calls it."""

from fastapi.testclient import TestClient

from freshlane_lane.lane import open_lane
from freshlane_lane.till_api import create_app


class RunningLane:
    def __init__(self, folder):
        self.folder = folder
        self.start()

    def start(self, key=None, **options):
        self._opened = open_lane(self.folder, **options)
        self.lane = self._opened.__enter__()
        self.http = TestClient(create_app(self.lane, key), base_url="http://127.0.0.1:8090")

    def stop(self):
        self._opened.__exit__(None, None, None)

    def restart(self, **options):
        self.stop()
        self.start(**options)

    def sync(self):
        self.lane.sync.exchange()
        return self.status()

    def status(self):
        return self.http.get("/v1/status").json()

    def weigh(self, photo, **fields):
        return self.http.post("/v1/recognitions", files={"image": photo}, data=fields).json()

    def first_choice(self, photo):
        return self.weigh(photo)["candidates"][0]["item"]

    def settle(self, weighing, **sale):
        sale = sale if "void" in sale else {"by": "cashier", **sale}
        return self.http.post(f"/v1/recognitions/{weighing['id']}/outcome", json=sale)
