"""Subcommands that set up a lane and run it."""

import logging
from pathlib import Path

import click

from freshlane.cli.parameters import ANY_FOLDER, PORT, hub_data_dir, store_code
from freshlane.data_folder import DEFAULT_LANE_FOLDER
from freshlane.listening import address_of, listen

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
        from freshlane_hub.chain.stores import find_store
        from freshlane_hub.lanes.enrollment import invite_lane

        code = invite_lane(store=find_store(store_code))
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
def enroll(url: str, code: str, data_dir: Path, name: str | None, allow_http: bool) -> None:
    """On the lane: join the store that made the code."""
    from freshlane_lane.enrolling import enroll
    from freshlane_lane.folder import LaneFolder

    joined = enroll(LaneFolder(data_dir), url=url, code=code, name=name, allow_http=allow_http)
    click.echo(f"Enrolled in store {joined.enrollment.store} as {joined.enrollment.name}.")


@lane.command()
@lane_data_dir
@click.option("--port", type=PORT, default=8090, show_default=True)
def run(data_dir: Path, port: int) -> None:
    """On the lane: serve the till, and keep in step with the hub."""
    from freshlane_lane.folder import LaneFolder
    from freshlane_lane.lane import open_lane
    from freshlane_lane.serving import serve

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("freshlane_lane").setLevel(logging.INFO)
    with open_lane(LaneFolder(data_dir)) as opened, listen(port) as listener:
        click.echo(f"Till API: {address_of(listener)}/v1/status")
        serve(opened, listener)
