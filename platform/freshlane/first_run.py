"""What a new hub starts with: an administrator, and a store that needs no photos."""

import csv
from importlib import resources

from freshlane_hub.accounts.models import Role, User
from freshlane_hub.audit.log import COMMAND_LINE
from freshlane_hub.chain.models import Store
from freshlane_hub.use_cases.people import grant_access
from freshlane_hub.use_cases.stores import open_store_selling
from freshlane_vision.items import Item

STARTER_STORE = "starter"
FIRST_ADMINISTRATOR = "admin@localhost"


def ensure_administrator() -> User:
    """Return the first active administrator, adding one if there is none."""
    administrators = User.objects.filter(role=Role.ADMINISTRATOR, is_active=True).order_by("pk")
    return administrators.first() or grant_access(
        email=FIRST_ADMINISTRATOR, role=Role.ADMINISTRATOR, regions=(), stores=(), by=COMMAND_LINE
    )


def ensure_starter_store() -> Store:
    """Return the starter store, adding it with the starter catalogue if it is missing."""
    if store := Store.objects.filter(code__iexact=STARTER_STORE).first():
        return store
    catalogue = resources.files("freshlane") / "starter_catalogue.csv"
    items = [
        Item(id="", name=row["item"], group=row["group"], codes=tuple(row["codes"].split()))
        for row in csv.DictReader(catalogue.read_text("utf-8").splitlines())
    ]
    return open_store_selling(items, code=STARTER_STORE, name="Starter store", by=COMMAND_LINE)
