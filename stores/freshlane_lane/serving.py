"""Serves a lane until it is told to stop."""

import socket
import threading

import uvicorn

from freshlane_lane.lane import Lane
from freshlane_lane.till_api import create_app


def serve(lane: Lane, listener: socket.socket) -> None:
    # A daemon, so that a download cannot hold up the exit. Every step of sync survives a kill.
    threading.Thread(target=lane.sync.run, name="sync", daemon=True).start()
    config = uvicorn.Config(create_app(lane), log_config=None, log_level="warning", lifespan="off")
    try:
        uvicorn.Server(config).run([listener])
    finally:
        lane.sync.stop()
