"""`freshlane up`: hub, worker, dashboard and one local lane, in one process."""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack

import click
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from filelock import FileLock, Timeout
from waitress.server import create_server

from freshlane import health
from freshlane.data_folder import hub_address, hub_folder, remember_address
from freshlane.first_run import ensure_administrator, ensure_starter_store
from freshlane.listening import address_of, listen
from freshlane_hub.audit.log import COMMAND_LINE
from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.leases import restart_open_jobs
from freshlane_hub.size_limit import MAX_REQUEST_BYTES
from freshlane_hub.use_cases.lanes import issue_invitation
from freshlane_hub.use_cases.people import issue_link
from freshlane_lane.enrolling import enroll
from freshlane_lane.folder import LaneFolder
from freshlane_lane.lane import Lane, open_lane
from freshlane_lane.serving import serve
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.recipes import get_recipe
from freshlane_workers.embedded import finish_due_jobs, work_forever

_LANE_PORT_OFFSET = 90
_WEB_THREADS = 8


def up(*, host: str, port: int, fill: Callable[[str, ExitStack], None] | None = None) -> None:
    """Run the hub, a worker and a local lane until interrupted.

    `fill`, which adds the demo's data, is called with the hub's URL once the hub is serving.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(hub_folder() / "up.lock").acquire(blocking=False))
        except Timeout as error:
            raise FreshlaneError(f"Freshlane is already up in {hub_folder()}.") from error
        listen(port, host).close()  # Report a taken port now, not after a long download.
        click.echo(f"Data folder: {hub_folder()}")
        store = _prepare()

        listener = stack.enter_context(listen(port, host))
        health.starting.set()
        remember_address(address_of(listener))
        serve_hub(listener)
        if fill:
            fill(address_of(listener), stack)
        if settings.CELERY_BROKER_URL:
            click.echo("REDIS_URL is set, so jobs are left to Celery workers.")
        else:
            _in_background("worker", work_forever)

        lane = stack.enter_context(_local_lane(store, address_of(listener)))
        lane_listener = stack.enter_context(_listen_for_till(listener))
        lane.sync.exchange()
        _in_background("lane", lambda: serve(lane, lane_listener))
        _announce(address_of(lane_listener))
        health.starting.clear()
        try:
            while True:
                # A signal that another thread takes does not end the sleep.
                time.sleep(0.5)
        except KeyboardInterrupt:
            click.echo("Stopped.")
            # Every write is a transaction, so there is nothing to wait for, and an orderly exit
            # would close sockets under the threads that use them.
            os._exit(0)


def _prepare() -> Store:
    """Do the slow start-up work: add the starter store, fetch its encoder and train it."""
    store = ensure_starter_store()
    get_recipe(store.recipe).prepare()
    if not settings.CELERY_BROKER_URL:
        restart_open_jobs()
        if store.release is None:
            click.echo("Training the starter store from its items' names.")
            finish_due_jobs(store)
    return store


def serve_hub(listener: socket.socket) -> None:
    """Serve the hub on a background thread."""
    server = create_server(
        get_wsgi_application(),
        sockets=[listener],
        threads=_WEB_THREADS,
        max_request_body_size=2 * MAX_REQUEST_BYTES,
    )
    _in_background("web", server.run)


def _local_lane(store: Store, hub_url: str) -> AbstractContextManager[Lane]:
    """Open the local lane, enrolling it the first time."""
    folder = LaneFolder(hub_folder() / "lane")
    if not folder.is_enrolled:
        code = issue_invitation(store, by=COMMAND_LINE)
        enroll(folder, url=hub_url, code=code, name="Local lane")
    return open_lane(folder, hub_url=hub_url)


def _listen_for_till(hub: socket.socket) -> socket.socket:
    """Listen on the hub's port plus 90 or, if that is taken, on any free port."""
    try:
        return listen((hub.getsockname()[1] + _LANE_PORT_OFFSET) % 65536)
    except FreshlaneError:
        return listen(0)


def _announce(till_url: str) -> None:
    link = issue_link(ensure_administrator(), hub_address=hub_address(), by=COMMAND_LINE)
    click.echo("\nFreshlane is up. Press Ctrl+C to stop it.")
    click.echo(f"  Sign in:   {link}")
    click.echo(f"  Hub API:   {hub_address()}{reverse('api-docs')}")
    click.echo(f"  Till API:  {till_url}/v1/status")
    click.echo(f"  Cashier:   {till_url}/")


def _in_background(name: str, work: Callable[[], object]) -> None:
    threading.Thread(target=work, name=name, daemon=True).start()
