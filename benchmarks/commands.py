"""Times `freshlane train`, twice, and `freshlane recognize` on the grocery produce."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.photo_sets import DATA, PRODUCE


def timed(title: str, *arguments: object) -> str:
    """Run a `freshlane` subcommand, print how long it took, and return its output."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "freshlane", *map(str, arguments)]
    output = subprocess.check_output(command, text=True)
    print(f"{title}: {time.perf_counter() - started:.1f} s", flush=True)
    return output


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    train, test = (
        [DATA / "grocery" / split / name for name in PRODUCE] for split in ("train", "test")
    )
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        timed("train", "train", *train, "--out", model)
        timed("train again", "train", *train, "--out", model)
        output = timed("recognize", "recognize", "--model", model, *test, "--json")
    lines = [json.loads(line) for line in output.splitlines()]
    right = sum(
        [one["item"] for one in line["candidates"][:1]] == [Path(line["photo"]).parent.name]
        for line in lines
    )
    print(f"top-1: {right / len(lines):.1%} of {len(lines)} photos")


if __name__ == "__main__":
    main()
