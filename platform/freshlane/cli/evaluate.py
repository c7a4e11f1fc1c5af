"""The subcommand that compares recipes across stores."""

from pathlib import Path

import click

from freshlane.cli.parameters import EXISTING_FOLDER, NEW_FILE, RECIPE_HELP, SkipReport
from freshlane_vision.evaluation.plan import MAX_STORES, PROTOCOLS, Plan, Protocol, sample_of
from freshlane_vision.files import replacing


def _folders_by_store(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> dict[str, list[Path]]:
    """Parse the `--store NAME=DIR[,DIR]...` options into each store's folders."""
    stores: dict[str, list[Path]] = {}
    for one in values:
        name, _, listed = one.partition("=")
        if not name or not listed:
            raise click.BadParameter(f"{one!r} is not NAME=DIR.")
        # A folder's own name may hold a comma.
        folders = [listed] if Path(listed).expanduser().is_dir() else listed.split(",")
        stores.setdefault(name, []).extend(
            EXISTING_FOLDER(Path(folder).expanduser(), parameter, context) for folder in folders
        )
    return stores


@click.command()
@click.option(
    "--store",
    "stores",
    required=True,
    multiple=True,
    metavar="NAME=DIR[,DIR]...",
    callback=_folders_by_store,
)
@click.option("--recipe", "recipes", multiple=True, default=["fusion"], help=RECIPE_HELP)
@click.option(
    "--protocol",
    "protocols",
    multiple=True,
    type=click.Choice(PROTOCOLS),
    default=PROTOCOLS,
    help="By default, all.",
)
@click.option(
    "--photos-per-item", multiple=True, type=click.IntRange(1), help="By default, 1 to 48."
)
@click.option("--draws", type=click.IntRange(1), default=10, show_default=True)
@click.option(
    "--folds",
    type=click.IntRange(2),
    default=5,
    show_default=True,
    help="Cross-validation folds, for testing a store on its own photos.",
)
@click.option("--max-stores", type=click.IntRange(1), default=MAX_STORES, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the tables.")
@click.option("--csv", "csv_file", type=NEW_FILE, help="Also write every figure here.")
@click.option("--html", "html_file", type=NEW_FILE, help="Also write a report with charts here.")
def evaluate(
    stores: dict[str, list[Path]],
    recipes: tuple[str, ...],
    protocols: tuple[Protocol, ...],
    photos_per_item: tuple[int, ...],
    draws: int,
    folds: int,
    max_stores: int,
    seed: int,
    as_json: bool,
    csv_file: Path | None,
    html_file: Path | None,
) -> None:
    """Measure what is lost between stores, and how fast it comes back."""
    from freshlane_vision.evaluation.folders import evaluate_folders
    from freshlane_vision.reporting.pages import as_page
    from freshlane_vision.reporting.tables import as_spreadsheet, in_words

    plan = Plan(
        stores=sample_of(list(stores), most=max_stores, seed=seed),
        recipes=list(dict.fromkeys(recipes)),
        protocols=list(dict.fromkeys(protocols)),
        photos_per_item=sorted(set(photos_per_item))
        or Plan.model_fields["photos_per_item"].default,
        draws=draws,
        folds=folds,
        seed=seed,
    )
    report = evaluate_folders(plan, stores, SkipReport())
    click.echo(report.model_dump_json() if as_json else in_words(report))
    for path, content in (
        (csv_file, as_spreadsheet(report)),
        (html_file, as_page(report).encode()),
    ):
        if path:
            with replacing(path) as file:
                file.write(content)
