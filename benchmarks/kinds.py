"""Measures how a shop's names are matched to kinds, and writes the kinds' vectors."""

import argparse
import csv
import random
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmarks.photo_sets import DATA, grocery
from freshlane.opening import open_hub
from freshlane_vision.kinds.lexicon import lexicon
from freshlane_vision.kinds.matching import match_kinds, with_kinds
from freshlane_vision.models.parts import Part
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recognizer import Classifier
from freshlane_vision.training import train_model

LISTS = Path(__file__).with_name("till_names")


def rows_of(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((LISTS / name).read_text("utf-8").splitlines()))


def preview(data: bytes):
    """Return what the hub would make of a file, whatever its conflicts."""
    from freshlane_hub.audit.log import COMMAND_LINE
    from freshlane_hub.use_cases.importing import import_file

    return import_file(data, file_name="list", store=None, by=COMMAND_LINE, dry_run=True)


def folding(lines: list[tuple[str, str]]) -> list[str]:
    """Score (true item, item) pairs: twins that were folded, and items that hold two things."""
    items_of, truths_of = defaultdict(Counter), defaultdict(set)
    for truth, item in lines:
        items_of[truth][item] += 1
        truths_of[item].add(truth)
    twins = len(lines) - len(items_of)
    folded = sum(max(counts.values()) - 1 for counts in items_of.values())
    mixed = [f"{item}: {sorted(truths)}" for item, truths in truths_of.items() if len(truths) > 1]
    return [
        f"{folded} of {twins} twins folded ({folded / twins:.1%})",
        f"{len(mixed)} items with two labels",
        *mixed,
    ]


def workbook() -> None:
    """Score the German workbook against a model-labelled key, which names its rows by place."""
    key = {(row["sheet"], row["row"]): row for row in rows_of("german_shop_key.csv")}
    result = preview((DATA / "plu" / "german-shop.xlsx").read_bytes())
    sheets = list(dict.fromkeys(row.sheet for row in result.rows))
    pairs = [(key[str(sheets.index(row.sheet) + 1), str(row.row)], row) for row in result.rows]
    wrong = [
        (row.name, row.kind, truth["kinds"])
        for truth, row in pairs
        if (row.kind or "") not in truth["kinds"].split(";")
    ]
    print(
        f"{len(pairs) - len(wrong)} of {len(pairs)} lines have the right kind. The others: {wrong}"
    )
    kinds_of = defaultdict(list)
    for truth, row in pairs:
        kinds_of[row.item].append(set(truth["kinds"].split(";")))
    print(
        "Items with two kinds:",
        [item for item, own in kinds_of.items() if not set.intersection(*own)],
    )
    print(*folding([(truth["item"], row.item) for truth, row in pairs]), sep="\n")


def shops() -> None:
    """Score nine model-written lists, whose twins differ by regions, brands and promotions."""
    by_language = defaultdict(list)
    for row in rows_of("shops.csv"):
        by_language[row["language"]].append(row)
    lines = []
    for language, rows in by_language.items():
        text = "\n".join(
            ["PLU\tName", *(f"{n}\t{row['name']}" for n, row in enumerate(rows, start=1))]
        )
        lines += [
            (f"{language} {rows[int(row.code) - 1]['english']}", f"{language} {row.item}")
            for row in preview(text.encode()).rows
        ]
    print(*folding(lines), sep="\n")


def languages(split: str) -> None:
    """Print the first look's accuracy on grocery's produce, from till names alone."""
    recipe, lists = get_recipe("fusion"), defaultdict(dict)
    photos = grocery(recipe, split)
    english = grocery(recipe, "train").items
    for row in rows_of("grocery.csv"):
        lists[row["language"], row["style"]][row["item"]] = row["name"]

    def top_1(items) -> float:
        model = Classifier(train_model(recipe, items, []))
        firsts = [model.answer(vector).candidates[0].item.id for vector in photos.vectors]
        return 100 * np.mean(
            [first == label.id for first, label in zip(firsts, photos.labels, strict=True)]
        )

    table = defaultdict(dict)
    for (language, style), names in lists.items():
        items = [one.model_copy(update={"name": names[one.name], "group": None}) for one in english]
        table[language][style] = top_1(with_kinds(items))
    print(f"plain English: {top_1(with_kinds(english)):.1f}")
    print(tabulate([{"language": one, **table[one]} for one in table], "keys", floatfmt=".1f"))


def speed() -> None:
    """Time matching and a whole preview, on distinct lines of which a tenth are mistyped."""
    rng, names = random.Random(0), [row["name"] for row in rows_of("shops.csv")]

    def line(number: int) -> str:
        name, place = rng.choice(names), rng.randrange(2, 6)
        brand = "".join(rng.choices("bcdfglmnprstaeiou", k=7)).title()
        typed = name[:place] + name[place + 1 :] if number % 10 == 0 else name
        return f"{typed} {brand} {number}g"

    for count in (5_000, 50_000):
        lines, started = [line(number) for number in range(count)], time.perf_counter()
        match_kinds(lines)
        matching = time.perf_counter() - started
        text = "\n".join(["PLU\tName", *(f"{n + 1}\t{line(n)}" for n in range(count))])
        started = time.perf_counter()
        preview(text.encode())
        whole = time.perf_counter() - started
        print(f"{count} lines: matching {matching:.1f} s; a whole preview {whole:.1f} s")


def write_vectors() -> None:
    """Write the vector of each kind's name for both looks, from the networks themselves."""
    first = get_recipe("fusion")
    for recipe in (first, first.second_look):
        recipe.fetch()
        recipe.kinds_file.unlink(missing_ok=True)
        vectors = recipe.text_encoder().embed_names(lexicon().kinds).astype(np.float16)
        part = Part.of_arrays(**dict(zip(lexicon().kinds, vectors, strict=True)))
        recipe.kinds_file.write_bytes(part.read())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("workbook", "shops", "languages", "speed", "vectors"))
    parser.add_argument("--split", default="test", help="Tune on train.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, open_hub(Path(folder)):
        {
            "workbook": workbook,
            "shops": shops,
            "languages": lambda: languages(arguments.split),
            "speed": speed,
            "vectors": write_vectors,
        }[arguments.part]()


if __name__ == "__main__":
    main()
