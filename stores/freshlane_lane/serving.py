"""Serves a lane until it is told to stop."""

import socket
import threading

import uvicorn

from freshlane_lane.lane import Lane
from freshlane_lane.sync import POLL_SECONDS
from freshlane_lane.till_api import create_app


def serve(
    lane: Lane,
    listener: socket.socket,
    *,
    key: str | None = None,
    poll_seconds: float = POLL_SECONDS,
) -> None:
    """Serve the till API on `listener`, with the sync and the second look in the background."""
    # Daemons, so that a download cannot hold up the exit. Every step of sync survives a kill.
    threading.Thread(target=lane.sync.run, args=[poll_seconds], name="sync", daemon=True).start()
    stopped = threading.Event()
    arguments = lane.wanted_second_look, stopped
    threading.Thread(
        target=lane.second_look.run, args=arguments, name="second look", daemon=True
    ).start()
    config = uvicorn.Config(
        create_app(lane, key),
        log_config=None,
        log_level="warning",
        access_log=False,
        lifespan="off",
    )
    try:
        uvicorn.Server(config).run([listener])
    finally:
        stopped.set()
        lane.sync.stop()
