"""The pictures that the hub has for a store's items."""

from freshlane_protocol.fields import Identifier, Message


class ItemPicture(Message):
    """An item's picture. `version` changes with its content."""

    item_id: Identifier
    version: Identifier
    is_approved: bool
    """Whether a manager chose it. Otherwise it is a crop from a scale, for staff only."""


class PictureList(Message):
    pictures: list[ItemPicture]
