"""What a new hub starts with: an administrator, and a store that needs no photos."""

import csv
from importlib import resources

from django.db import transaction

from freshlane_hub.accounts.models import Role, User
from freshlane_hub.accounts.people import invite_user
from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.catalog.items import set_codes
from freshlane_hub.catalog.models import Code
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import add_store

STARTER_STORE = "starter"
FIRST_ADMINISTRATOR = "admin@localhost"


def ensure_administrator() -> User:
    """Return the first active administrator, adding one if there is none."""
    administrators = User.objects.filter(role=Role.ADMINISTRATOR, is_active=True).order_by("pk")
    return administrators.first() or invite_user(email=FIRST_ADMINISTRATOR, role=Role.ADMINISTRATOR)


@transaction.atomic
def ensure_starter_store() -> Store:
    """Return the starter store, adding it with the starter catalogue if it is missing."""
    if store := Store.objects.filter(code__iexact=STARTER_STORE).first():
        return store
    store = add_store(code=STARTER_STORE, name="Starter store")
    catalogue = resources.files("freshlane") / "starter_catalogue.csv"
    for row in csv.DictReader(catalogue.read_text("utf-8").splitlines()):
        item = list_item(store=store, name=row["item"], group=row["group"], share=True).item
        codes = row["codes"].split()
        # Codes that the chain has already set are left alone.
        if not item.code_values and not Code.objects.filter(store=None, key__in=codes).exists():
            set_codes(item=item, store=None, codes=codes)
    return store
