"""The endpoints that lanes call."""

import re
from http import HTTPStatus

from django.db.models import Exists
from django.http import FileResponse, Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, ValidationError
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.views import APIView

from freshlane_hub.api.access import IsLane, LaneToken, lane_of
from freshlane_hub.chain.models import Store
from freshlane_hub.learning.models import Example
from freshlane_hub.learning.pictures import pictures_of
from freshlane_hub.learning.vectors import read_crop
from freshlane_hub.releases.models import StoredPart, TrainedModel
from freshlane_hub.use_cases.heartbeats import record_outdated_upload
from freshlane_hub.use_cases.lanes import enroll_lane, issue_next_token
from freshlane_hub.use_cases.uploads import receive_upload
from freshlane_protocol.enrollment import Enrollment, EnrollmentRequest, NewToken
from freshlane_protocol.fields import missing_fields
from freshlane_protocol.uploads import Receipt, Upload
from freshlane_vision.errors import PhotoError
from freshlane_vision.models.manifest import SignedManifest


class LaneView(APIView):
    authentication_classes = [LaneToken]
    permission_classes = [IsLane]


class EnrollmentView(APIView):
    authentication_classes = []
    permission_classes = [AllowAny]

    @extend_schema(request=EnrollmentRequest, responses={201: Enrollment})
    def post(self, request: Request) -> HttpResponse:
        """Trade a one-use code for a lane's token and the hub's public key."""
        return _reply(enroll_lane(EnrollmentRequest.model_validate_json(request.body)), 201)


class UploadView(LaneView):
    @extend_schema(request=Upload, responses=Receipt)
    def post(self, request: Request) -> HttpResponse:
        """Send records from the outbox. Sending one twice is harmless.

        An upload that lacks required fields gets 426, and none of its records is stored.
        """
        lane = lane_of(request)
        try:
            upload = Upload.model_validate_json(request.body)
        except ValidationError as error:
            if missing := missing_fields(error):
                reason = record_outdated_upload(lane, missing=missing)
                return JsonResponse({"detail": reason}, status=HTTPStatus.UPGRADE_REQUIRED)
            raise
        return _reply(receive_upload(lane=lane, upload=upload))


class ModelView(LaneView):
    @extend_schema(responses={200: SignedManifest, 204: None, 304: None})
    def get(self, request: Request) -> HttpResponse:
        """Get the store's released model, or 204 if it has none. Its id is the ETag."""
        model_id = lane_of(request).released_model
        if model_id is None:
            return HttpResponse(status=204)
        etag = f'"{model_id}"'
        if request.headers.get("If-None-Match") == etag:
            response = HttpResponse(status=304)
        else:
            response = _reply(TrainedModel.objects.get(pk=model_id).signed)
        response["ETag"] = etag
        return response


class PartView(LaneView):
    @extend_schema(responses={(status, "application/octet-stream"): bytes for status in (200, 206)})
    def get(self, request: Request, sha256: str) -> FileResponse:
        """Get a part of one of the store's models. `Range: bytes=N-` resumes a download."""
        own = lane_of(request).store.trained_models.filter(has_parts=True, parts=sha256)
        part = get_object_or_404(StoredPart.objects.filter(Exists(own)), pk=sha256)
        asked = re.fullmatch(r"bytes=([0-9]{1,18})-", request.headers.get("Range", ""))
        start = int(asked[1]) if asked and int(asked[1]) < part.size else 0
        file = part.file.open("rb")
        file.seek(start)
        response = FileResponse(file, content_type="application/octet-stream")
        response.block_size = 1 << 18
        if start:
            response.status_code = 206
            response["Content-Range"] = f"bytes {start}-{part.size - 1}/{part.size}"
        return response


class TokenView(LaneView):
    @extend_schema(request=None, responses={201: NewToken})
    def post(self, request: Request) -> HttpResponse:
        """Get the lane's next token."""
        return _reply(NewToken(token=issue_next_token(lane_of(request))), 201)


class PictureView(LaneView):
    @extend_schema(responses={(200, "image/jpeg"): bytes})
    def get(self, request: Request, item: str) -> HttpResponse:
        """Get an item's photo for the cashier's screen: the store's own, or else its region's."""
        store = lane_of(request).store
        region = Store.objects.filter(region=store.region_id)
        found = pictures_of([int(item)], [store]) or pictures_of(
            [int(item)], region, shared_only=True
        )
        try:
            crop = read_crop(get_object_or_404(Example, pk__in=found.values()))
        except PhotoError as error:
            raise Http404 from error
        return HttpResponse(crop, content_type="image/jpeg")


def _reply(message: BaseModel, status: int = 200) -> HttpResponse:
    return HttpResponse(message.model_dump_json(), content_type="application/json", status=status)
