"""Subcommands for the people who use a hub."""

from pathlib import Path

import click

from freshlane.cli.parameters import hub_data_dir


@click.group()
def user() -> None:
    """Manage the people who use the dashboard and the API."""


@user.command("invite")
@click.argument("email")
@click.option(
    "--role",
    type=click.Choice(["administrator", "regional-manager", "store-manager", "viewer"]),
    help="By default, administrator for a hub's first person and viewer for later ones.",
)
@click.option("--region", "regions", multiple=True, help="A region that they may see.")
@click.option("--store", "stores", multiple=True, metavar="CODE", help="A store that they may see.")
@hub_data_dir
def invite_user(
    email: str,
    role: str | None,
    regions: tuple[str, ...],
    stores: tuple[str, ...],
    data_dir: Path | None,
) -> None:
    """Print a sign-in link, for a new person or a lost password."""
    from freshlane.opening import open_hub

    with open_hub(data_dir):
        from freshlane.data_folder import hub_address
        from freshlane_hub.audit.log import COMMAND_LINE
        from freshlane_hub.chain.stores import find_region, find_store
        from freshlane_hub.use_cases.people import grant_access, issue_link

        invited = grant_access(
            email=email,
            role=role,
            regions=[find_region(name) for name in regions],
            stores=[find_store(code) for code in stores],
            by=COMMAND_LINE,
        )
        click.echo(
            f"{invited.email} ({invited.role}; stores: {invited.visible_stores().count()}) "
            "can use this link once, within a day:"
        )
        click.echo(issue_link(invited, hub_address=hub_address(), by=COMMAND_LINE))


@user.command("token")
@click.argument("email")
@hub_data_dir
def issue_token(email: str, data_dir: Path | None) -> None:
    """Print a new API token for a person. It replaces their last one."""
    from freshlane.opening import open_hub

    with open_hub(data_dir):
        from freshlane_hub.audit.log import COMMAND_LINE
        from freshlane_hub.use_cases.people import replace_token

        click.echo(replace_token(email=email, by=COMMAND_LINE))
