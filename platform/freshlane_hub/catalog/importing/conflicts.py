"""Finds the rows of a file that contradict each other, and leaves out those that lose."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from freshlane_hub.catalog.importing.entries import Entry
from freshlane_hub.catalog.importing.lines import Line
from freshlane_hub.catalog.importing.results import Conflict, ImportOptions, ImportResult, Rejection
from freshlane_vision.codes import code_key

_STATED = {"price": "price", "tare_g": "tare", "unit": "unit", "article": "article number"}


def settle_conflicts(
    entries: Mapping[Line, Entry], options: ImportOptions, result: ImportResult
) -> list[Line]:
    """Return the lines to import, and record each conflict and each row left out in `result`.

    A conflict that is neither settled nor skipped stops the import.
    """
    left_out: dict[Line, Rejection] = {}
    for subject, lines, says in _conflicts(entries):
        kept = next((line for line in lines if line.where.place in options.keep), None)
        rows = {line.where.place: says[line] for line in lines}
        result.conflicts.append(
            Conflict(subject=subject, rows=rows, kept=kept and kept.where.place)
        )
        is_settled = bool(kept or options.skip_conflicts)
        winner = kept or (None if is_settled else lines[0])
        for line in lines:
            if line is not winner:
                other = winner or next(one for one in lines if one is not line)
                reason = (
                    f"{subject} is {says[line]} here, but {says[other]} in {other.where.place}."
                )
                left_out[line] = Rejection(
                    **dict(line.where), reason=reason, stops_the_import=not is_settled
                )

    first_with: dict[str, Line] = {}
    for line in entries:
        if line not in left_out:
            firsts = [first_with.setdefault(code_key(code), line) for code in line.codes]
            if firsts and line not in firsts:
                reason = f"It repeats the code of {firsts[0].where.place}, for the same item."
                left_out[line] = Rejection(
                    **dict(line.where), reason=reason, stops_the_import=False
                )
    result.rejected += left_out.values()
    return [line for line in entries if line not in left_out]


def _conflicts(entries: Mapping[Line, Entry]) -> Iterator[tuple[str, list[Line], dict[Line, str]]]:
    """Yield each code or article number that means two things, and what each line says."""
    by_code: dict[str, dict[Line, None]] = defaultdict(dict)
    by_article: dict[str, list[Line]] = defaultdict(list)
    for line in entries:
        for code in line.codes:
            by_code[code_key(code)][line] = None
        if article := line.details.get("article"):
            by_article[code_key(article)].append(line)

    reported = set()
    for code, lines in by_code.items():
        if says := _disagreement(list(lines), entries):
            reported.add(tuple(lines))
            yield f"The code {code}", list(lines), says
    for article, numbered in by_article.items():
        if len({entries[line] for line in numbered}) > 1 and tuple(numbered) not in reported:
            yield f"The article number {article}", numbered, {line: str(line) for line in numbered}


def _disagreement(lines: list[Line], entries: Mapping[Line, Entry]) -> dict[Line, str] | None:
    if len(lines) < 2:
        return None
    if (
        len(
            {
                (entries[one], entries[one].matches[one].is_organic, one.details.get("organic"))
                for one in lines
            }
        )
        > 1
    ):
        return {line: str(line) for line in lines}
    for field, title in _STATED.items():
        if len({line.details.get(field) for line in lines}) > 1:
            return {
                line: f"{line} with the {title} {line.details.get(field) or 'blank'}"
                for line in lines
            }
    return None
