"""Items, their codes and pictures, and the listings that make up each store's assortment."""

from typing import Any, Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Prefetch, Q
from django.db.models.functions import Lower

from freshlane_hub.chain.models import Store
from freshlane_vision.items import MAX_NAME_LENGTH, Variant

MAX_LABEL_LENGTH = 200
MAX_CODE_LENGTH = 64
VARIANT_FIELDS = ("label", "organic", "unit", "price", "tare_g", "article")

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
    units_sold = models.FloatField(
        null=True, blank=True, help_text="From an imported file. It seeds the sales prior."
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

    kind = models.CharField(
        max_length=64, blank=True, help_text="Its entry in the shipped list of kinds, if any."
    )
    variety = models.CharField(
        max_length=250, blank=True, help_text="What its name says beyond the kind."
    )
    is_kind_a_guess = models.BooleanField(
        default=False, help_text="If so, no other line joins it for being of the same kind."
    )

    objects = ItemQuerySet.as_manager()

    class Meta(Named.Meta):
        constraints = _unique_in_chain_or_store("item")

    @property
    def default_variants(self) -> list[Code]:
        """The item's own codes, not those with which a store overrides them."""
        return [code for code in self.codes.all() if code.store_id == self.store_id]

    @property
    def code_values(self) -> list[str]:
        return [code.value for code in self.default_variants]


class Unit(models.TextChoices):
    WEIGHT = "weight"
    PIECE = "piece"


class Code(models.Model):
    """A variant of an item: a PLU or GTIN, and what the till knows of it.

    A store's own codes for an item take the place of the shared ones.
    """

    item = models.ForeignKey(Item, models.CASCADE, related_name="codes")
    store = models.ForeignKey(Store, models.CASCADE, null=True, related_name="+")
    value = models.CharField(max_length=MAX_CODE_LENGTH)
    key = models.CharField(max_length=MAX_CODE_LENGTH, help_text="The value without its padding.")
    label = models.CharField(
        max_length=MAX_LABEL_LENGTH, blank=True, help_text="The till's own name for this line."
    )
    organic = models.BooleanField(null=True, blank=True)
    unit = models.CharField(max_length=8, choices=Unit, blank=True)
    price = models.DecimalField(
        max_digits=12, decimal_places=2, null=True, blank=True, validators=[MinValueValidator(0)]
    )
    tare_g = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(100_000)]
    )
    article = models.CharField(
        max_length=MAX_CODE_LENGTH, blank=True, help_text="The chain's article number."
    )

    class Meta:
        ordering = ["pk"]
        constraints = _unique_in_chain_or_store("code")

    @property
    def details(self) -> dict[str, Any]:
        """The variant's fields that are filled in."""
        values = {name: getattr(self, name) for name in VARIANT_FIELDS}
        return {name: value for name, value in values.items() if value not in (None, "")}

    def as_variant(self) -> Variant:
        return Variant(code=self.value, **self.details)


class Picture(models.Model):
    """The picture that a manager approved for an item, in one store or in all.

    It is small, and kept in the row so that it changes with the transaction.
    """

    item = models.ForeignKey(Item, models.CASCADE, related_name="pictures")
    store = models.ForeignKey(Store, models.CASCADE, null=True, related_name="+")
    jpeg = models.BinaryField()
    sha256 = models.CharField(max_length=64)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["item"], condition=Q(store=None), name="one_shared_picture"
            ),
            models.UniqueConstraint(fields=["store", "item"], name="one_own_picture"),
        ]


class BarcodePattern(models.Model):
    """The layout of the chain's in-store barcodes, such as 2XIIIIIWWWWWC."""

    pattern = models.CharField(max_length=14, unique=True)

    class Meta:
        ordering = ["pk"]


class ColumnChoice(models.Model):
    """Which column is which in files of one layout, as a manager once said."""

    store = models.ForeignKey(Store, models.CASCADE, null=True, related_name="+")
    key = models.CharField(max_length=64, help_text="A digest of the layout.")
    columns = models.JSONField(help_text="Each field's heading or column letter.")

    class Meta:
        constraints = _unique_in_chain_or_store("column_choice")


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
