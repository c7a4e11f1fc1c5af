"""Says in words how a new model differs from the store's released one."""

from collections.abc import Iterator

from django.template.defaultfilters import pluralize

from freshlane_hub.releases.inputs import StoreInputs
from freshlane_vision.learning.policy import Change
from freshlane_vision.learning.retraining import CurrentRelease, Decision
from freshlane_vision.models.manifest import Manifest
from freshlane_vision.models.second_look import second_look_of

_MOST_NAMED = 3
# For a model in which no item, photo or threshold changed.
_CAUSES = {
    Change.ASSORTMENT: "Took up changes to names, codes or prices.",
    Change.SETTINGS: "Took up the store's settings.",
    Change.PHOTOS: "Took up the latest picks and reviews.",
    Change.CORRECTIONS: "Took up the latest corrections.",
    Change.SECOND_LOOK: "The second look caught up with new names or photos.",
}


def describe_changes(inputs: StoreInputs, decision: Decision, manifest: Manifest) -> str:
    """Return the sentences for the store's history."""
    if inputs.current is None:
        return f"The first model, of {len(manifest.items)} item{pluralize(manifest.items)}."
    notes = ["The pin was lifted."] if Change.PIN_LIFTED in inputs.changes else []
    differences = list(_differences(inputs.current, decision, manifest))
    if inputs.changes.keys() & {Change.RECIPE, Change.RECIPE_RESTORED}:
        differences.append(f"Uses the recipe {inputs.store.recipe}.")
    causes = [text for change, text in _CAUSES.items() if change in inputs.changes]
    return " ".join(notes + (differences or causes or ["Follows recent sales."]))


def _differences(current: CurrentRelease, decision: Decision, manifest: Manifest) -> Iterator[str]:
    released = current.model.manifest
    old, new = ({item.id: str(item) for item in one.items} for one in (released, manifest))
    for verb, ours, theirs in (("Added", new, old), ("Removed", old, new)):
        if names := [name for key, name in ours.items() if key not in theirs]:
            more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
            yield f"{verb} {', '.join(names[:_MOST_NAMED])}{more}."
    for sentence, photos in (
        ("Learned {}.", decision.added.own_photos),
        ("Dropped {}.", current.own_photos.keys() - decision.own_photos.keys()),
        ("Took up {} from other stores.", decision.added.chain_photos),
        (
            "Dropped {} from other stores.",
            current.chain_photos.keys() - decision.chain_photos.keys(),
        ),
    ):
        if photos:
            yield sentence.format(f"{len(photos)} photo{pluralize(photos)}")
    if (has_one := bool(second_look_of(manifest))) != bool(second_look_of(released)):
        yield "Takes a second look when in doubt." if has_one else "Goes without a second look."
    if manifest.descriptor == released.descriptor and manifest.sure_above != released.sure_above:
        is_stricter = manifest.sure_above > released.sure_above
        yield f"Asks the cashier {'more' if is_stricter else 'less'} often."
