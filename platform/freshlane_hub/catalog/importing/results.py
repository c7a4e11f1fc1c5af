"""What a person may ask of an import, and what it reports."""

from pydantic import BaseModel, Field

from freshlane_hub.catalog.importing.tables import Layout


class ImportOptions(BaseModel, frozen=True):
    """A person's answers to what a file leaves open."""

    columns: dict[str, str] = {}
    """Each field's column, by heading or letter."""
    kinds: dict[str, str] = {}
    """The kind of each line that is named, as the file writes it. A blank is no kind."""
    keep: list[str] = []
    """The `place` of the row that wins in each conflict."""
    skip_conflicts: bool = False
    delist_missing: bool = False
    delist_most: bool = False


class Placed(BaseModel):
    """Says where in the file something stands."""

    row: int
    sheet: str = Field("", description="Blank unless several sheets were read.")

    @property
    def place(self) -> str:
        return f"{self.sheet}, row {self.row}" if self.sheet else f"row {self.row}"


class ReadRow(Placed):
    """One code that was read from the file, and the item that it was taken to mean."""

    code: str | None
    name: str
    """The name as it is written in the file."""
    item: str
    kind: str | None
    variety: str
    """What keeps its item apart from the plain one of its kind."""
    is_doubtful: bool
    suggestion: str | None = None
    """In a preview, the encoder's guess for a line with no kind."""
    organic: bool | None
    organic_twin: str | None = None


class Rejection(Placed):
    """A row that was not imported, and why. A note or a total does not stop the import."""

    reason: str
    stops_the_import: bool = True

    def __str__(self) -> str:
        return f"{self.place[0].upper()}{self.place[1:]}: {self.reason}"


class Conflict(BaseModel):
    """Rows that contradict each other."""

    subject: str
    rows: dict[str, str]
    """What each row says, by its place."""
    kept: str | None
    """The place of the one that was chosen, if any was."""


class ImportResult(BaseModel):
    """What an import read, rejected and changed. `applied` is false if nothing was saved."""

    rows: list[ReadRow] = []
    rejected: list[Rejection] = []
    conflicts: list[Conflict] = []
    layout: Layout
    unused_columns: list[str] = []
    unused_sheets: list[str] = []
    changes: list[str] = []
    refusal: str | None = Field(None, description="Why it stopped, if no row is at fault.")
    items_added: int = 0
    items_changed: int = 0
    codes_added: int = 0
    codes_changed: int = 0
    codes_moved: int = 0
    codes_removed: int = 0
    items_listed: int = 0
    items_delisted: int = 0
    applied: bool = False

    @property
    def problems(self) -> list[Rejection]:
        """The rejected rows that stop the import."""
        return [one for one in self.rejected if one.stops_the_import]

    @property
    def is_stopped(self) -> bool:
        return bool(self.problems or self.refusal)

    def __str__(self) -> str:
        counts = {
            "New items": self.items_added,
            "Items changed": self.items_changed,
            "New codes": self.codes_added,
            "Codes changed": self.codes_changed,
            "Codes moved": self.codes_moved,
            "Codes removed": self.codes_removed,
            "Added to the assortment": self.items_listed,
            "Delisted": self.items_delisted,
            "Rows set apart": len(self.rejected) - len(self.problems),
        }
        sentences = [] if self.changes else ["Nothing is new."]
        return " ".join(
            sentences + [f"{name}: {count}." for name, count in counts.items() if count]
        )
