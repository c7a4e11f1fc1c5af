"""Subcommands that set up a lane and run it."""

import gc
import logging
import re
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from freshlane.cli.parameters import ANY_FOLDER, EXISTING_FILE, PORT, hub_data_dir, store_code
from freshlane.data_folder import DEFAULT_LANE_FOLDER
from freshlane.listening import LOOPBACK, address_of, listen

if TYPE_CHECKING:
    from freshlane_lane.camera import Camera

Fractions = tuple[float, ...]


def _parse_region(context: click.Context, parameter: click.Parameter, text: str) -> Fractions:
    """Parse `--region` into four fractions of the frame."""
    try:
        left, top, width, height = map(float, text.split(","))
    except ValueError as error:
        raise click.BadParameter("Give four numbers, such as 0.2,0.1,0.6,0.8.") from error
    if not (
        min(left, top) >= 0 and min(width, height) > 0 and max(left + width, top + height) < 1.001
    ):
        raise click.BadParameter("These are shares of the frame, so they must lie within 0 and 1.")
    return left, top, width, height


camera_source = click.option(
    "--camera",
    envvar="FRESHLANE_CAMERA",
    show_envvar=True,
    help="A device's number, a stream's URL or a video file.",
)
camera_region = click.option(
    "--region",
    envvar="FRESHLANE_CAMERA_REGION",
    default="0,0,1,1",
    metavar="LEFT,TOP,WIDTH,HEIGHT",
    callback=_parse_region,
    help="The scale's part of the camera's frame, as fractions from 0 to 1.",
)
lane_data_dir = click.option(
    "--data-dir",
    type=ANY_FOLDER,
    default=DEFAULT_LANE_FOLDER,
    envvar="FRESHLANE_LANE_DIR",
    show_envvar=True,
    help="The lane's data folder.",
)


@click.group()
def lane() -> None:
    """Invite, enrol and run lanes."""


@lane.command()
@store_code
@hub_data_dir
def invite(store_code: str, data_dir: Path | None) -> None:
    """On the hub: print a one-use code for a new lane."""
    from freshlane.opening import open_hub

    with open_hub(data_dir):
        from freshlane.data_folder import hub_address
        from freshlane_hub.audit.log import COMMAND_LINE
        from freshlane_hub.chain.stores import find_store
        from freshlane_hub.use_cases.lanes import issue_invitation

        code = issue_invitation(find_store(store_code), by=COMMAND_LINE)
        click.echo(
            f"Within a day, run `freshlane lane enroll {hub_address()} CODE` with this code:"
        )
        click.echo(code)


@lane.command()
@click.argument("url")
@click.argument("code")
@lane_data_dir
@click.option("--name", help="What the dashboard calls it. By default, its number.")
@click.option("--allow-http", is_flag=True, help="Allow plain HTTP to another machine.")
@click.option("--ca-file", type=EXISTING_FILE, help="The certificate of the chain's own CA.")
def enroll(
    url: str, code: str, data_dir: Path, name: str | None, allow_http: bool, ca_file: Path | None
) -> None:
    """On the lane: join the store that made the code."""
    from freshlane_lane.enrolling import enroll
    from freshlane_lane.folder import LaneFolder

    joined = enroll(
        LaneFolder(data_dir), url=url, code=code, name=name, allow_http=allow_http, ca_file=ca_file
    )
    click.echo(f"Enrolled in store {joined.enrollment.store} as {joined.enrollment.name}.")


@lane.command()
@lane_data_dir
@click.option("--port", type=PORT, default=8090, show_default=True)
@click.option("--host", default=LOOPBACK, show_default=True, help="Any but loopback needs --key.")
@click.option(
    "--key", envvar="FRESHLANE_LANE_KEY", show_envvar=True, help="The key that the till must send."
)
@camera_source
@camera_region
@click.option(
    "--poll",
    type=click.FloatRange(1, 300),
    default=15,
    show_default=True,
    help="Seconds between contacts with the hub.",
)
def run(
    data_dir: Path,
    port: int,
    host: str,
    key: str | None,
    camera: str | None,
    region: Fractions,
    poll: float,
) -> None:
    """On the lane: serve the till, and keep in step with the hub."""
    # Imports make many objects and no garbage, so collecting among them only delays the start.
    gc.disable()
    from freshlane_lane.checkout import LaneEnvironment
    from freshlane_lane.folder import LaneFolder
    from freshlane_lane.hub_client import is_loopback
    from freshlane_lane.lane import open_lane
    from freshlane_lane.serving import serve

    gc.freeze()
    gc.enable()
    if (key or not is_loopback(host)) and not re.fullmatch(r"[\w-]{16,}", key or "", re.ASCII):
        raise click.UsageError(
            "Listening beyond loopback needs a key in --key or FRESHLANE_LANE_KEY, "
            "and a key is 16 or more letters, digits, hyphens or underscores."
        )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("freshlane_lane").setLevel(logging.INFO)
    with (
        _open_camera(camera, region) as opened_camera,
        open_lane(LaneFolder(data_dir), environment=LaneEnvironment(opened_camera)) as opened,
        listen(port, host) as listener,
    ):
        click.echo(f"Till API: {address_of(listener)}/v1/status")
        click.echo(f"Cashier's screen: {address_of(listener)}/")
        serve(opened, listener, key=key, poll_seconds=poll)


@lane.command()
@lane_data_dir
@camera_source
@camera_region
def doctor(data_dir: Path, camera: str | None, region: Fractions) -> None:
    """On the lane: check its camera, hub, disk and speed, and show how its second look stands."""
    from freshlane_lane.doctor import run_checks
    from freshlane_lane.folder import LaneFolder

    passed = True
    with _open_camera(camera, region) as opened_camera:
        for result in run_checks(LaneFolder(data_dir), opened_camera):
            click.echo(f"{'ok' if result.passed else 'FAILED':6} {result.subject:11} {result.text}")
            passed &= result.passed
    if not passed:
        raise SystemExit(1)


def _open_camera(source: str | None, region: Fractions) -> AbstractContextManager[Camera | None]:
    """Return a context manager for the camera, which gives None if there is no source."""
    from freshlane_lane.camera import Camera, Region

    return Camera(source, Region(*region)) if source else nullcontext()
