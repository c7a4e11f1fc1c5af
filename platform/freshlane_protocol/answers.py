"""An answer, as the hub's API and the till API both give it."""

from pydantic import BaseModel, Field

from freshlane_protocol.records import Decision


class Suggestion(BaseModel):
    """A candidate item, with its codes and probability."""

    item: str
    group: str | None
    codes: list[str]
    probability: float


class Scene(BaseModel):
    """What else the picture shows. Each is null if that is not known."""

    bag: bool | None = Field(None, description="The produce is in a bag, so allow for its tare.")
    hand: bool | None = Field(None, description="Ask for the hand to be taken away.")
    mixed: bool | None = Field(None, description="Two kinds at once. It is never `sure`.")


class Answer[Candidate: Suggestion = Suggestion](BaseModel):
    """A decision and its candidates."""

    decision: Decision
    candidates: list[Candidate] = Field(description="Up to four, best first.")
    scene: Scene = Scene()
