"""Subcommands that replay photos as checkouts."""

import os
import tempfile
from functools import partial
from pathlib import Path

import click

from freshlane.cli.parameters import EXISTING_FOLDER, PORT, SkipReport, hub_data_dir, recipe_name
from freshlane.data_folder import DEFAULT_DEMO_FOLDER
from freshlane.listening import LOOPBACK

SHARE = click.FloatRange(0, 1)


@click.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=EXISTING_FOLDER)
@click.option(
    "--chain",
    "chain_folders",
    multiple=True,
    type=EXISTING_FOLDER,
    help="Photos that another store has taught the chain.",
)
@recipe_name
@click.option("--lanes", type=click.IntRange(1, 20), default=2, show_default=True)
@click.option("--weighings", type=click.IntRange(1), help="By default, one for each photo.")
@click.option("--wrong-picks", type=SHARE, default=0, help="The share of picks that are wrong.")
@click.option("--outages", type=SHARE, default=0, help="The share of the time a lane is cut off.")
@click.option("--seed", type=int, default=0)
@click.option("--json", "as_json", is_flag=True)
def simulate(
    folders: tuple[Path, ...],
    chain_folders: tuple[Path, ...],
    recipe: str,
    lanes: int,
    weighings: int | None,
    wrong_picks: float,
    outages: float,
    seed: int,
    as_json: bool,
) -> None:
    """Replay photos through real lanes and a hub of its own, and show the learning curve."""
    from tabulate import tabulate

    from freshlane.opening import open_hub
    from freshlane_vision.imaging.folders import find_labelled_photos

    skipped = SkipReport()
    photos, chain = (find_labelled_photos(one, skipped) for one in (folders, chain_folders))
    _unset_production_settings()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, open_hub(Path(folder)):
        from freshlane.simulation import replay
        from freshlane_vision.evaluation.people import Habits

        result = replay.simulate(
            photos,
            chain,
            recipe=recipe,
            lanes=lanes,
            weighings=weighings,
            habits=Habits(wrong_picks=wrong_picks),
            outages=outages,
            seed=seed,
            on_skip=skipped,
        )
    if as_json:
        click.echo(result.model_dump_json())
        return
    names = ("first_choice", "sure", "rung_up", "sure_and_wrong")
    estimates = (getattr(result.hub_estimate, name, None) for name in names)
    rows = [
        *(
            [f"up to {one.weighings}", *(getattr(one, name) for name in names)]
            for one in result.curve
        ),
        ["all", *(getattr(result.truth, name) for name in names)],
        ["the hub's estimate", *(rate and rate.value for rate in estimates)],
    ]
    click.echo("The cashiers, their mistakes and the outages are simulated.\n")
    click.echo(
        tabulate(rows, ["weighings", *(name.replace("_", " ") for name in names)], floatfmt=".1%")
    )
    click.echo(
        f"\nEvents on the hub: {result.events_on_the_hub}. Releases: {result.releases}. "
        f"Models held back: {result.held_back}. Picks to review: {result.to_review}."
    )


@click.command()
@hub_data_dir
@click.option("--port", type=PORT, default=8000, show_default=True)
@click.option(
    "--grocery", type=EXISTING_FOLDER, help="The Grocery Store Dataset, in place of a download."
)
@click.option(
    "--weighings",
    type=click.IntRange(1),
    default=250,
    show_default=True,
    help="The number of weighings in each store.",
)
def demo(data_dir: Path | None, port: int, grocery: Path | None, weighings: int) -> None:
    """Run `up`, filled with simulated stores that trade real photos."""
    from freshlane.opening import open_hub

    _unset_production_settings()
    with open_hub(data_dir or DEFAULT_DEMO_FOLDER, upgrade=True):
        from freshlane.simulation.demo import is_filled, require_no_real_stores, run_demo
        from freshlane.simulation.grocery import downloaded_grocery, produce_folders
        from freshlane.up import up

        require_no_real_stores()
        source = None if is_filled() else grocery or downloaded_grocery()
        if source:
            produce_folders(source, "test")
        up(
            host=LOOPBACK,
            port=port,
            fill=partial(run_demo, grocery=source, weighings=weighings, on_skip=SkipReport()),
        )


def _unset_production_settings() -> None:
    """Unset the production settings, so that simulated data cannot reach a real hub."""
    for name in ("DATABASE_URL", "REDIS_URL", "FRESHLANE_S3_BUCKET", "FRESHLANE_URL"):
        os.environ.pop(name, None)
    os.environ["FRESHLANE_LOG_LEVEL"] = "WARNING"
