from django.db import models
from django.db.models import Q

from freshlane_hub.chain.models import Store
from freshlane_vision.items import MAX_NAME_LENGTH


class Named(models.Model):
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


class Item(Named):
    """Shared by the chain, unless it is one store's own."""

    store = models.ForeignKey(Store, models.CASCADE, null=True, blank=True, related_name="+")

    class Meta(Named.Meta):
        constraints = _unique_in_chain_or_store("item")

    @property
    def code_values(self) -> list[str]:
        """Without the codes that stores have put in their place."""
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

    class Meta(Named.Meta):
        constraints = [
            models.UniqueConstraint(fields=["store", "item"], name="one_listing_per_item"),
            models.UniqueConstraint(fields=["store", "key"], name="one_listing_per_name"),
        ]
