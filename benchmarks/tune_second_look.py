"""Prints what each choice of the second look's `Rule` does on the tuning photos."""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.photo_sets import DATA, grocery_photos, species
from benchmarks.scenes import counter_shots, steel_shots
from benchmarks.second_look import COLUMNS, RECIPE, Case, case_of, counter_photos, trained
from freshlane_vision.encoders.description import WEIGHTS, load_encoder
from freshlane_vision.encoders.golden import golden_part
from freshlane_vision.encoders.graph import build_image_graph
from freshlane_vision.encoders.published import published_file
from freshlane_vision.encoders.runtime import Graph
from freshlane_vision.imaging.folders import read_names
from freshlane_vision.items import name_key
from freshlane_vision.recognizer import Classifier
from freshlane_vision.second_look import Rule

CHOICES = {
    "doubt_below": (0, 0.8, 0.9, 0.992),
    "weight": (0.3, 0.6, 1),
}
FOLDS = 5


def cases() -> Iterator[Case]:
    """Yield the tuning cases. Those with one title are averaged."""
    shots = [one for one in steel_shots(tuning=True) if one.kind]
    shots += counter_shots("tray", tuning=True) + counter_shots("counted", tuning=True)
    yield Case(
        "scales, names only",
        Classifier(trained(names=read_names(DATA / "scale" / "assortment.txt"))),
        [(one.photo, one.kind) for one in shots],
        lambda item: name_key(item.group or item.name),
    )
    train, val = grocery_photos("train"), grocery_photos("val")
    items, produce = list(dict.fromkeys(one.item for one in train)), trained(train)
    yield case_of("val, names only", trained(names=items), val)
    yield case_of("val", produce, val)
    counters = counter_photos("bags", tuning=True)[::4]
    counters += counter_photos("supermarket-produce", tuning=True)[::7]
    yield case_of("counters", produce, counters, species)
    for fold in range(FOLDS):
        unsold = items[fold::FOLDS]
        shown = [one for one in val if one.item in unsold]
        sold = [one for one in train if one.item not in unsold]
        yield case_of("not sold", trained(sold), shown)
        yield case_of("not sold, names only", trained(names=[one.item for one in sold]), shown)


def write_golden_vectors() -> None:
    encoder = load_encoder("siglip2-large")
    exact = Graph(build_image_graph(encoder.image, published_file(encoder, WEIGHTS), int8=False))
    RECIPE.second_look.golden_file.write_bytes(golden_part(exact).read())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--golden", action="store_true", help="Write its golden vectors instead.")
    if parser.parse_args().golden:
        write_golden_vectors()
        return
    every = list(cases())
    print("Each cell:", ", ".join(COLUMNS))
    for name, values in CHOICES.items():
        for value in values:
            print(f"{name} = {value}")
            for title in dict.fromkeys(case.title for case in every):
                own = [case for case in every if case.title == title]
                for case in own:
                    case.model.second_look.rule = replace(Rule(), **{name: value})
                weights = [len(case.shown) for case in own]
                figures = np.average([case.figures() for case in own], axis=0, weights=weights)
                print(f"  {title:22}", *(f"{one:5.1f}" for one in figures))


if __name__ == "__main__":
    main()
