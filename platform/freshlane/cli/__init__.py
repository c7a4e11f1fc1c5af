"""The `freshlane` command.

Each subcommand imports what it needs when it is called, so a lane never loads the server's code.
"""

from typing import Any

import click

from freshlane.cli.catalog import catalog
from freshlane.cli.evaluate import evaluate
from freshlane.cli.hub import backup, migrate, restore, up
from freshlane.cli.lane import lane
from freshlane.cli.offline import recognize, train
from freshlane.cli.people import user
from freshlane.cli.simulated import demo, simulate
from freshlane.cli.stores import photos, store
from freshlane_vision.errors import FreshlaneError


class _ErrorHandlingGroup(click.Group):
    """A command group that prints an expected error as a message, not a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when its reader, such as `head`, has had enough.
        except (FreshlaneError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_ErrorHandlingGroup,
    commands=[
        up,
        demo,
        migrate,
        backup,
        restore,
        store,
        catalog,
        photos,
        user,
        lane,
        train,
        recognize,
        evaluate,
        simulate,
    ],
)
@click.version_option(package_name="freshlane")
def main() -> None:
    """Recognise loose fruit and vegetables at the checkout."""
