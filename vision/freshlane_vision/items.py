"""Items and their variants, and how their names are compared."""

import functools
import re
import unicodedata
from collections.abc import Collection
from typing import Literal

from pydantic import BaseModel

from freshlane_vision.codes import is_organic_plu
from freshlane_vision.till_words import spell_out

MAX_NAME_LENGTH = 120


# Fillers that Unicode counts as letters or symbols, and that show nothing.
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"


class Variant(BaseModel, frozen=True):
    """One code of an item, with what the catalogue says of it."""

    code: str
    label: str = ""
    organic: bool | None = None
    unit: Literal["weight", "piece"] | None = None
    price: float | None = None
    tare_g: float | None = None
    article: str | None = None


class Item(BaseModel, frozen=True):
    """What a camera can tell apart, under one store's name and codes."""

    id: str
    name: str
    group: str | None = None
    codes: tuple[str, ...] = ()
    details: tuple[Variant, ...] = ()
    """Those of its codes of which more is known than the code."""
    description: str = ""
    """Plain words for what it looks like, when its name is not."""
    kind: str = ""
    """Its entry in the shipped list of kinds, if its name matches one."""
    variety: str = ""
    """What its name says beyond the kind."""

    def __str__(self) -> str:
        return f"{self.group}/{self.name}" if self.group else self.name

    @property
    def variants(self) -> list[Variant]:
        """One for each code. The label is by default the item's name, and 94011 is organic."""
        known = {one.code: one for one in self.details}
        return [
            one.model_copy(
                update={
                    "label": one.label or self.name,
                    "organic": is_organic_plu(one.code) if one.organic is None else one.organic,
                }
            )
            for one in (known.get(code) or Variant(code=code) for code in self.codes)
        ]

    @property
    def has_choice_of_variants(self) -> bool:
        """Whether it matters which code is rung up. A line's PLU and its GTIN are no choice."""
        known = {one.code: one for one in self.details if one.label or one.article}
        lines = {
            known[code].model_copy(update={"code": ""}) if code in known else code
            for code in self.codes
        }
        return len(lines) > 1

    @property
    def plain_words(self) -> str:
        """The text that the encoder reads: "pink lady apple" for `Apple/Pink-Lady`."""
        if self.description:
            return self.description.lower()
        name, group = spell_out(name_key(self.name)), spell_out(name_key(self.group))
        own = name if group.removesuffix("s") in name else f"{name} {group}"
        if not self.kind:
            return own
        # Here, since a lane never reads names and need not load the list.
        from freshlane_vision.kinds.plain_words import words_for

        return words_for(own, kind=self.kind, variety=self.variety)


@functools.lru_cache(maxsize=8192)
def name_key(name: str | None) -> str:
    """Return a name's comparison key, which ignores case, separators and what cannot be seen."""
    folded = unicodedata.normalize("NFKC", name or "").casefold()
    visible = "".join(one for one in folded if unicodedata.category(one) != "Cf")
    return re.sub(rf"[\s_{_BLANK_LETTERS}-]+", " ", visible).strip()


def item_key(name: str, group: str | None) -> str:
    """Return the comparison key of a name within its group."""
    return f"{name_key(group)}/{name_key(name)}"


def path_key(path: str) -> str:
    """Return the comparison key of `Group/Name`."""
    group, _, name = path.rpartition("/")
    return item_key(name, group)


def same_across_stores(item: Item) -> str:
    """Return a key that matches one item across stores that group it differently.

    `Mushroom/Brown Mushroom` in one store is `Brown Mushroom` in another.
    """
    name, group = name_key(item.name), name_key(item.group)
    return name if group in name.split() else f"{name} {group}".strip()


def name_problem(name: str) -> str | None:
    """Return why this text cannot name an item or a group, or None if it can."""
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        return "it holds a control character or is not valid Unicode"
    if not any(unicodedata.category(one)[0] in "LNPS" for one in name_key(name)):
        return "it is blank"
    if max(len(name), len(name_key(name))) > MAX_NAME_LENGTH:
        return f"it is longer than {MAX_NAME_LENGTH} characters"
    return None


def possible_duplicates(items: Collection[Item]) -> list[tuple[Item, Item]]:
    """Return the pairs of items with one name, of which only the second has a group.

    They may be duplicates (Gala, Apple/Gala) or not (Orange, Pepper/Orange), so a person decides.
    """
    ungrouped = {name_key(one.name): one for one in items if not one.group}
    return [
        (twin, one) for one in items if one.group and (twin := ungrouped.get(name_key(one.name)))
    ]
