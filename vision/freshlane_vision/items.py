"""Items, and how their names and codes are matched."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable

from pydantic import BaseModel

from freshlane_vision.till_words import spell_out

MAX_NAME_LENGTH = 120


class Item(BaseModel, frozen=True):
    """What a camera can tell apart, under one store's name and codes."""

    id: str
    name: str
    group: str | None = None
    codes: tuple[str, ...] = ()
    description: str = ""
    """Plain words for what it looks like, when its name is not."""

    def __str__(self) -> str:
        return f"{self.group}/{self.name}" if self.group else self.name

    @property
    def plain_words(self) -> str:
        """The text that the encoder reads: "pink lady apple" for `Apple/Pink-Lady`."""
        if self.description:
            return self.description.lower()
        name, group = spell_out(name_key(self.name)), spell_out(name_key(self.group))
        return name if group.removesuffix("s") in name else f"{name} {group}"


@functools.lru_cache(maxsize=8192)
def name_key(name: str | None) -> str:
    """Return a name's comparison key, which ignores case, separators and Unicode form."""
    folded = unicodedata.normalize("NFKC", name or "").casefold()
    return re.sub(r"[\s_-]+", " ", folded).strip()


def item_key(name: str, group: str | None) -> str:
    """Return the comparison key of a name within its group."""
    return f"{name_key(group)}/{name_key(name)}"


def same_across_stores(item: Item) -> str:
    """Return a key that matches one item across stores that group it differently.

    `Mushroom/Brown Mushroom` in one store is `Brown Mushroom` in another.
    """
    name, group = name_key(item.name), name_key(item.group)
    return name if group in name.split() else f"{name} {group}".strip()


def code_key(code: str) -> str:
    """Return a code's comparison key, without the spaces and zeros that tills pad it with."""
    return code.strip().lstrip("0") or "0"


def name_problem(name: str) -> str | None:
    """Return why this text cannot name an item or a group, or None if it can."""
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        return "it holds a control character or is not valid Unicode"
    if not name_key(name):
        return "it is blank"
    if max(len(name), len(name_key(name))) > MAX_NAME_LENGTH:
        return f"it is longer than {MAX_NAME_LENGTH} characters"
    return None


class ItemIndex:
    """Finds items by a till's code or name, in a time that does not depend on their number."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._by_code: dict[str, list[Item]] = defaultdict(list)
        self._by_name: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            self.add(item)

    def add(self, item: Item) -> None:
        for key in set(map(code_key, item.codes)):
            self._by_code[key].append(item)
        for key in (name_key(item.name), item_key(item.name, item.group)):
            self._by_name[key].append(item)

    def matching(
        self, *, name: str | None, group: str | None = None, code: str | None = None
    ) -> list[Item]:
        """Return the items that a code or a name may mean.

        A known code decides, since that is what was charged. Otherwise the name does. With no
        group, the name may be `Group/Item`, and may match an item in each of several groups.
        """
        if code and (coded := self._by_code.get(code_key(code))):
            return list(coded)
        if not name:
            return []
        return list(self._by_name.get(item_key(name, group) if group else name_key(name), ()))


def possible_duplicates(items: Collection[Item]) -> list[tuple[Item, Item]]:
    """Return the pairs of items with one name, of which only the second has a group.

    They may be duplicates (Gala, Apple/Gala) or not (Orange, Pepper/Orange), so a person decides.
    """
    ungrouped = {name_key(one.name): one for one in items if not one.group}
    return [
        (twin, one) for one in items if one.group and (twin := ungrouped.get(name_key(one.name)))
    ]
