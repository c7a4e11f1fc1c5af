"""The requests and replies of the till API."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from freshlane_protocol.answers import Answer, Suggestion
from freshlane_protocol.fields import Identifier, Name, Quantity
from freshlane_protocol.records import Chooser
from freshlane_protocol.uploads import Mode
from freshlane_vision.items import Variant, name_problem

Unavailability = Literal["no_model", "no_camera", "silent", "off", "disk_full"]
SecondLookState = Literal["on", "loading", "off"]


class Offer(Suggestion):
    """A candidate item, with what a till needs to show it and to ring it up."""

    id: str | None = Field(None, description="The item's, which stays when it is renamed.")
    picture: str | None = Field(None, description="The path of a picture that a manager approved.")
    variants: list[Variant] = Field([], description="One for each of `codes`.")


class Recognition(Answer[Offer]):
    """The answer to one weighing."""

    id: str
    ask_variant: bool = Field(False, description="It is `sure`, but someone must choose the code.")
    pieces: int | None = Field(None, description="How many the weight suggests. Null in doubt.")
    model: str | None
    reason: Unavailability | None = Field(None, description="Why it is `unavailable`.")


class Sale(BaseModel):
    """What was sold, or `void` to withdraw it."""

    # Tills often keep codes and operators as numbers.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    item: Name | None = None
    group: Name | None = Field(None, description="Needed only where two items share a name.")
    code: Identifier | None = None
    article: Identifier | None = Field(None, description="The chain's article number.")
    by: Chooser | None = None
    operator: Identifier | None = None
    quantity: Quantity | None = Field(None, description="The number of pieces, if counted.")
    void: bool = False

    @model_validator(mode="before")
    @classmethod
    def _blank_means_absent(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        return {k: v for k, v in data.items() if not isinstance(v, str) or v.strip()}

    @field_validator("code", mode="before")
    @classmethod
    def _without_later_fields(cls, code: object) -> object:
        # A scanner puts this separator between a GS1 barcode's fields, of which the GTIN is first.
        return code.strip("\x1d").partition("\x1d")[0] if isinstance(code, str) else code

    @field_validator("item", "group")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name and (problem := name_problem(name)):
            raise ValueError(problem)
        return name

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.void and not (self.item or self.code or self.article):
            raise ValueError("give `item`, `code` or `article`, or set `void`")
        if not self.void and not self.by:
            raise ValueError("give `by`: cashier, shopper or auto")
        return self


class SaleReceipt(BaseModel):
    """The reply to a reported outcome."""

    id: str
    correction: bool = Field(description="Whether the item sold was not the first candidate.")
    implausible: bool = Field(description="Whether the photo looks nothing like that item.")
    void: bool


class Weighed(Recognition):
    """A weighing with its outcome so far, from which a till learns what the cashier picked."""

    sold: Sale | None
    picture: str | None = Field(description="The path of its crop, while the lane keeps that.")


class ListedItem(BaseModel):
    """An item that the lane can recognise."""

    id: str
    item: str
    group: str | None
    codes: list[str]
    variants: list[Variant]
    ask_variant: bool = Field(description="Whether someone must choose among its codes.")
    picture: str | None = Field(description="The path of a picture that a manager approved.")
    cashier_picture: str | None = Field(description="That, or else a photo from a scale.")


class Status(BaseModel):
    """The lane's state, and how it stands with the hub."""

    lane: str
    store: str
    model: str | None = Field(description="Null until a model is installed.")
    mode: Mode
    camera: bool | None = Field(description="Whether it gives pictures. Null if the lane has none.")
    pending_events: int = Field(description="Weighings that the hub has not acknowledged.")
    sync_problem: str | None = Field(description="Why the last exchange with the hub failed.")
    needs_upgrade: bool = Field(description="Whether it cannot understand its hub or a model.")
    second_look: SecondLookState = Field(description="Whether it is in use.")
    second_look_note: str | None = Field(description="Why the second look is off.")


class Problem(BaseModel):
    """The body of every error reply."""

    detail: str
