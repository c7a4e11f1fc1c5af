"""Items, their codes, and the listings that make up each store's assortment."""

from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Prefetch, Q
from django.db.models.functions import Lower

from freshlane_hub.chain.models import Store
from freshlane_vision.items import MAX_NAME_LENGTH

_MONTH = [MinValueValidator(1), MaxValueValidator(12)]


class Named(models.Model):
    """The name fields that items and listings share."""

    name = models.CharField(max_length=MAX_NAME_LENGTH)
    group = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    key = models.CharField(
        max_length=2 * MAX_NAME_LENGTH + 1, help_text="Group and name, as they are matched."
    )
    description = models.CharField(
        max_length=200, blank=True, help_text="Plain English words for it, when its name is not."
    )

    class Meta:
        abstract = True
        ordering = ["key", "pk"]

    def __str__(self) -> str:
        return f"{self.group}/{self.name}" if self.group else self.name


def _unique_in_chain_or_store(model: str) -> list[models.BaseConstraint]:
    return [
        models.UniqueConstraint(
            fields=["key"], condition=Q(store=None), name=f"one_shared_{model}"
        ),
        models.UniqueConstraint(fields=["store", "key"], name=f"one_own_{model}"),
    ]


class ItemQuerySet(models.QuerySet["Item"]):
    def with_codes(self) -> Self:
        """Prefetch the codes that `code_values` needs, and not every store's own."""
        codes = Code.objects.filter(Q(store=None) | Q(store=F("item__store")))
        return self.prefetch_related(Prefetch("codes", codes))

    def options(self) -> list[tuple[int, str]]:
        """Return (id, label) choices for a list, with the name first since people type that."""
        rows = self.order_by(Lower("name")).values_list("pk", "name", "group")
        return [(pk, f"{name} ({group})" if group else name) for pk, name, group in rows]


class Item(Named):
    """A product that a camera can tell apart. It is shared by the chain unless `store` is set."""

    store = models.ForeignKey(Store, models.CASCADE, null=True, blank=True, related_name="+")
    merged_into = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Its name and id then stand for that item.",
    )

    objects = ItemQuerySet.as_manager()

    class Meta(Named.Meta):
        constraints = _unique_in_chain_or_store("item")

    @property
    def code_values(self) -> list[str]:
        """The item's default codes, not those with which a store overrides them."""
        return [code.value for code in self.codes.all() if code.store_id == self.store_id]


class Code(models.Model):
    """A PLU or GTIN. A store's own codes for an item take the place of the shared ones."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="codes")
    store = models.ForeignKey(Store, models.CASCADE, null=True, related_name="+")
    value = models.CharField(max_length=64)
    key = models.CharField(max_length=64, help_text="The value without its padding.")

    class Meta:
        ordering = ["pk"]
        constraints = _unique_in_chain_or_store("code")


class Listing(Named):
    """An item in a store's assortment, under the store's own name for it."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="listings")
    item = models.ForeignKey(Item, models.PROTECT, related_name="listings")
    added_at_till = models.BooleanField(
        default=False, help_text="A cashier named it, so it goes again if that sale is withdrawn."
    )
    first_month = models.PositiveSmallIntegerField(default=1, validators=_MONTH)
    last_month = models.PositiveSmallIntegerField(
        default=12, validators=_MONTH, help_text="A season may run over the new year."
    )
    in_season = models.BooleanField(default=True, help_text="Only then is it in the assortment.")

    class Meta(Named.Meta):
        constraints = [
            models.UniqueConstraint(fields=["store", "item"], name="one_listing_per_item"),
            models.UniqueConstraint(fields=["store", "key"], name="one_listing_per_name"),
        ]

    def is_sold_in(self, month: int) -> bool:
        """Return whether a month, from 1 to 12, is in the listing's season."""
        return (month - self.first_month) % 12 <= (self.last_month - self.first_month) % 12
