"""Stores a second look inside its model. It is a model itself, of a slower encoder."""

from pydantic import BaseModel, JsonValue

from freshlane_vision.models.manifest import Manifest
from freshlane_vision.models.parts import Model

SECOND_LOOK_PREFIX = "second-look/"
"""The names of its parts begin with this."""

_SETTING = "second_look"


class _Stored(BaseModel):
    descriptor: str
    vector_length: int
    settings: dict[str, JsonValue]
    omitted: list[str]
    """The ids of the items that it has not learned yet."""


def with_second_look(model: Model, second: Model) -> Model:
    """Return the model with a second look, which may have any of its items, in the same order."""
    known = {item.id for item in second.manifest.items}
    stored = _Stored(
        descriptor=second.manifest.descriptor,
        vector_length=second.manifest.vector_length,
        settings=second.manifest.settings,
        omitted=[item.id for item in model.manifest.items if item.id not in known],
    )
    settings = model.manifest.settings | {_SETTING: stored.model_dump()}
    parts = {
        SECOND_LOOK_PREFIX + name: second.fetch(reference)
        for name, reference in second.manifest.parts.items()
    }
    model = Model(model.manifest.model_copy(update={"settings": settings}), model.fetch)
    return model.with_parts(parts, in_place_of=SECOND_LOOK_PREFIX)


def second_look_of(manifest: Manifest) -> Manifest | None:
    """Return the manifest of a model's second look, whose parts are fetched as the model's are."""
    if _SETTING not in manifest.settings:
        return None
    stored = _Stored.model_validate(manifest.settings[_SETTING])
    omitted = set(stored.omitted)
    return manifest.model_copy(
        update=stored.model_dump(exclude={"omitted"})
        | {
            "items": [item for item in manifest.items if item.id not in omitted],
            "parts": {
                name.removeprefix(SECOND_LOOK_PREFIX): reference
                for name, reference in manifest.parts.items()
                if name.startswith(SECOND_LOOK_PREFIX)
            },
        }
    )
