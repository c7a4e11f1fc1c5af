"""An answer, as the hub's API and the till API both give it."""

from pydantic import BaseModel, Field

from freshlane_protocol.records import Decision


class Suggestion(BaseModel):
    """A candidate item, with its codes and probability."""

    item: str
    group: str | None
    codes: list[str]
    probability: float


class Answer(BaseModel):
    """A decision and its candidates."""

    decision: Decision
    candidates: list[Suggestion] = Field(description="Up to four, best first.")
