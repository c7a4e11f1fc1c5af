"""Finds the item that a till means by a code, an article number or a name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from freshlane_vision.codes import code_key, possible_keys
from freshlane_vision.items import Item, item_key, name_key


class ItemIndex:
    """Looks items up in a time that does not depend on their number.

    `patterns` are those of the chain's in-store barcodes.
    """

    def __init__(self, items: Iterable[Item] = (), patterns: Sequence[str] = ()) -> None:
        self._patterns = patterns
        self._by_code: dict[str, list[Item]] = defaultdict(list)
        self._by_article: dict[str, list[Item]] = defaultdict(list)
        self._by_name: dict[str, list[Item]] = defaultdict(list)
        self._by_label: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            self.add(item)

    def add(self, item: Item) -> None:
        for index, keys in (
            (self._by_code, {code_key(code) for code in item.codes}),
            (self._by_article, {code_key(one.article) for one in item.details if one.article}),
            (self._by_name, {name_key(item.name), item_key(item.name, item.group)}),
            (self._by_label, {name_key(one.label) for one in item.details if one.label}),
        ):
            for key in keys:
                index[key].append(item)

    def matching(
        self,
        *,
        name: str | None = None,
        group: str | None = None,
        code: str | None = None,
        article: str | None = None,
    ) -> list[Item]:
        """Return the items that a sale may mean.

        A known code decides, since that is what was charged, and then an article number. With no
        group, the name may be `Group/Item` or a variant's label, and may match several items.
        """
        for key in possible_keys(code, self._patterns) if code else ():
            if coded := self._by_code.get(key):
                return list(coded)
        if article and (numbered := self._by_article.get(code_key(article))):
            return list(numbered)
        if not name:
            return []
        if group:
            return list(self._by_name.get(item_key(name, group), ()))
        return list(self._by_name.get(name_key(name)) or self._by_label.get(name_key(name), []))
