"""Expands the shorthand of English tills into words that an encoder knows."""

# fmt: off
_SHORTHAND = {
    "apl": "apple", "appl": "apple", "apls": "apples", "apr": "apricot", "aspar": "asparagus",
    "avo": "avocado", "avoc": "avocado", "ban": "banana", "bnna": "banana", "blk": "black",
    "brn": "brown", "broc": "broccoli", "cab": "cabbage", "cabb": "cabbage", "cant": "cantaloupe",
    "cauli": "cauliflower", "clem": "clementine", "crrt": "carrot", "cuc": "cucumber",
    "cuke": "cucumber", "del": "delicious", "gld": "golden", "gldn": "golden", "grn": "green",
    "grny": "granny", "grpfrt": "grapefruit", "grps": "grapes", "lett": "lettuce", "lmn": "lemon",
    "mand": "mandarin", "mln": "melon", "mush": "mushroom", "nect": "nectarine", "onn": "onion",
    "orng": "orange", "pch": "peach", "pep": "pepper", "pnk": "pink", "ppr": "pepper",
    "pot": "potato", "pots": "potatoes", "rd": "red", "sdls": "seedless", "smth": "smith",
    "sqsh": "squash", "swt": "sweet", "tom": "tomato", "toms": "tomatoes", "wht": "white",
    "wtrmln": "watermelon", "yel": "yellow", "ylw": "yellow", "zucc": "zucchini",
}
# A camera cannot see size, farming or the unit of sale.
_UNSEEN = {"ea", "kg", "lb", "lg", "lge", "lrg", "lse", "md", "med", "org", "sm", "sml", "xl"}
# fmt: on


def spell_out(name: str) -> str:
    """Expand a lower-case name's shorthand, and drop sizes: "apl gala lg" gives "apple gala"."""
    words = (word.rstrip(".") for word in name.split())
    return " ".join(_SHORTHAND.get(word, word) for word in words if word not in _UNSEEN) or name
