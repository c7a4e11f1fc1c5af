"""The HTTP API that a till calls."""

from typing import Annotated, Any

from fastapi import Depends, FastAPI, File, Form, Request, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.datastructures import FormData
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from freshlane_lane.checkout import UnknownWeighingError
from freshlane_lane.guard import Guard
from freshlane_lane.journal import DiskFullError
from freshlane_lane.lane import Lane
from freshlane_lane.screen_api import add_screen
from freshlane_lane.till_messages import Problem, Recognition, Sale, SaleReceipt, Status
from freshlane_protocol.fields import Grams, Identifier
from freshlane_vision.errors import FreshlaneError, PhotoError
from freshlane_vision.imaging.photos import MAX_BYTES


def create_app(lane: Lane, key: str | None = None) -> FastAPI:
    """Build the till API and the cashier's screen. With `key`, every caller must send it."""
    app = FastAPI(title="Freshlane till API", version="1", docs_url=None, redoc_url=None)
    app.add_middleware(Guard, key=key)
    app.exception_handler(FreshlaneError)(_explain_refusal)
    app.exception_handler(RequestValidationError)(_explain_invalid_request)

    @app.post("/v1/recognitions", responses=_problems(422))
    async def recognize(
        form: Annotated[FormData, Depends(_whole_form)],
        image: Annotated[UploadFile | None, File()] = None,
        lamp_off: Annotated[
            UploadFile | None, File(description="The same, with the lamp off.")
        ] = None,
        weight_g: Annotated[Grams | None, Form()] = None,
        id: Annotated[Identifier | None, Form(description="Makes a retry harmless.")] = None,
    ) -> Recognition:
        """Say what is on the scale, from `image` or else from the lane's camera."""
        if image is None and any(not isinstance(value, str) for value in form.values()):
            raise FreshlaneError("Send the photo in a field called `image`.")
        # One trip to a thread. A plain `def` takes a second one, to validate the reply.
        return await run_in_threadpool(
            lambda: lane.checkout.weigh(
                _read(image), lamp_off=_read(lamp_off), reference=id, weight_g=weight_g
            )
        )

    @app.post("/v1/recognitions/{id:path}/outcome", responses=_problems(404, 422, 507))
    def report_outcome(id: str, sale: Sale) -> SaleReceipt:
        """Report what was sold, or void it. It is on disk before the reply."""
        receipt = lane.checkout.record_outcome(id.strip(), sale)
        lane.sync.wake()
        return receipt

    @app.put("/v1/empty-scale", status_code=204, responses=_problems(422))
    def set_empty_scale(image: Annotated[UploadFile | None, File()] = None) -> None:
        """Show the lane its scale with nothing on it, which sharpens cropping and `empty`."""
        camera = lane.checkout.environment.camera
        if image:
            lane.checkout.empty_scale.set(_read(image) or b"")
        elif camera and (frame := camera.still_frame()):
            lane.checkout.empty_scale.set_from_camera(frame.picture)
        else:
            raise FreshlaneError("The lane has no camera picture, so send one as `image`.")

    @app.delete("/v1/empty-scale", status_code=204)
    def forget_empty_scale() -> None:
        lane.checkout.empty_scale.forget()

    @app.get("/v1/status")
    def status() -> Status:
        return lane.status()

    add_screen(app, lane)
    return app


def _read(file: UploadFile | None) -> bytes | None:
    return file.file.read(MAX_BYTES + 1) if file else None


async def _whole_form(request: Request) -> FormData:
    return await request.form()


def _problems(*codes: int) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": Problem} for code in codes}


def _explain_refusal(request: Request, error: FreshlaneError) -> JSONResponse:
    detail = f"The photo cannot be read: {error}." if isinstance(error, PhotoError) else str(error)
    status = {UnknownWeighingError: 404, DiskFullError: 507}.get(type(error), 422)
    return JSONResponse({"detail": detail}, status)


def _explain_invalid_request(request: Request, error: RequestValidationError) -> JSONResponse:
    problems = (
        f"{problem['loc'][-1]}: {problem['msg'].removeprefix('Value error, ')}"
        for problem in error.errors()
    )
    return JSONResponse({"detail": "; ".join(problems)}, 422)
