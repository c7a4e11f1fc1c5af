"""Routes for the cashier's screen, the data that it reads, and the API's reference page."""

from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import quote

from fastapi import FastAPI, HTTPException, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles

from freshlane_lane.journal import Weighing
from freshlane_lane.lane import Lane
from freshlane_lane.till_messages import ListedItem, Problem, Recognition, Sale, Weighed

_SCREEN = Path(__file__).with_name("screen")
# Importing the package would load Django.
_SWAGGER = distribution("drf-spectacular-sidecar").locate_file(
    "drf_spectacular_sidecar/static/drf_spectacular_sidecar/swagger-ui-dist"
)
_JPEG: dict[int | str, dict[str, object]] = {
    200: {"content": {"image/jpeg": {}}},
    404: {"model": Problem},
}


def add_screen(app: FastAPI, lane: Lane) -> None:
    def weighed(weighing: Weighing) -> Weighed:
        record, outcome = weighing.record, weighing.record.outcome
        sold = Sale(void=True) if record.void else None
        if outcome:
            sold = Sale.model_construct(
                item=outcome.name, **outcome.model_dump(include=set(Sale.model_fields))
            )
        # The event is in the path, so that a browser does not show an id's earlier picture.
        picture = f"/v1/crops/{quote(record.reference, safe='')}?{record.event}"
        return Weighed(
            **dict(Recognition.model_validate_json(weighing.reply)),
            sold=sold,
            picture=picture if lane.journal.evidence_of(record).crop else None,
        )

    @app.get("/v1/latest-recognition")
    def latest_recognition() -> Weighed | None:
        """Return the newest weighing, or null if there is none."""
        weighing = lane.journal.find()
        return weighed(weighing) if weighing else None

    @app.get("/v1/recognitions/{id:path}", responses={404: {"model": Problem}})
    def read_recognition(id: str) -> Weighed:
        """Return a weighing's answer, and what was sold once someone has picked it."""
        return weighed(lane.checkout.find(id.strip()))

    @app.get("/v1/crops/{id:path}", response_class=Response, responses=_JPEG)
    def crop(id: str) -> Response:
        if photo := lane.journal.evidence_of(lane.checkout.find(id).record).crop:
            return Response(photo, media_type="image/jpeg")
        raise HTTPException(404, "The lane has no picture of this weighing.")

    @app.get("/v1/items")
    def items() -> list[ListedItem]:
        """List the assortment, including items that cashiers have taught only this lane."""
        return [
            ListedItem(
                id=item.id,
                item=item.name,
                group=item.group,
                codes=list(item.codes),
                variants=item.variants,
                ask_variant=item.has_choice_of_variants,
                picture=lane.pictures.url_of(item.id, approved_only=True),
                cashier_picture=lane.pictures.url_of(item.id, approved_only=False),
            )
            for item in (lane.checkout.recognizer.items if lane.checkout.recognizer else [])
        ]

    @app.get("/v1/items/{id}/picture", response_class=Response, responses=_JPEG)
    def item_picture(id: str) -> Response:
        """Return the picture that a manager approved, which a shopper may be shown."""
        return _picture(lane.pictures.path_of(id, approved_only=True))

    @app.get("/v1/items/{id}/cashier-picture", response_class=Response, responses=_JPEG)
    def cashier_picture(id: str) -> Response:
        """Return the approved picture, or else a typical photo from a scale."""
        return _picture(lane.pictures.path_of(id, approved_only=False))

    @app.get("/", include_in_schema=False)
    def screen() -> FileResponse:
        # Another page must not frame it and steer a cashier's taps.
        policy = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
        return FileResponse(_SCREEN / "index.html", headers={"Content-Security-Policy": policy})

    @app.get("/docs", include_in_schema=False)
    def reference() -> HTMLResponse:
        """Serve Swagger UI from local files, since a store cannot reach FastAPI's CDN."""
        page = get_swagger_ui_html(
            openapi_url="/openapi.json",
            title=app.title,
            swagger_js_url="/swagger/swagger-ui-bundle.js",
            swagger_css_url="/swagger/swagger-ui.css",
            swagger_favicon_url="/swagger/favicon-32x32.png",
            swagger_ui_parameters={"validatorUrl": None},
        )
        page.headers["X-Frame-Options"] = "DENY"
        return page

    app.mount("/screen", StaticFiles(directory=_SCREEN))
    app.mount("/swagger", StaticFiles(directory=str(_SWAGGER)))


def _picture(path: Path | None) -> Response:
    with suppress(FileNotFoundError):  # A sync may have just replaced it.
        if path:
            return Response(path.read_bytes(), media_type="image/jpeg")
    raise HTTPException(404, "The lane has no such picture of this item.")
