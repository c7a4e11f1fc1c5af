"""The endpoints that lanes call."""

import re
from http import HTTPStatus

from django.db.models import Exists
from django.http import FileResponse, Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel, ValidationError
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.views import APIView

from freshlane_hub.api.access import IsLane, LaneToken, lane_of
from freshlane_hub.catalog.pictures import approved_pictures
from freshlane_hub.learning.models import Example
from freshlane_hub.learning.pictures import pictures_for_cashiers
from freshlane_hub.learning.vectors import read_crop
from freshlane_hub.releases.models import StoredPart, TrainedModel
from freshlane_hub.use_cases.heartbeats import record_outdated_upload
from freshlane_hub.use_cases.lanes import enroll_lane, issue_next_token
from freshlane_hub.use_cases.uploads import receive_upload
from freshlane_protocol.enrollment import Enrollment, EnrollmentRequest, NewToken
from freshlane_protocol.fields import missing_fields
from freshlane_protocol.pictures import ItemPicture, PictureList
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


class PictureListView(LaneView):
    @extend_schema(operation_id="lane_pictures_list", responses=PictureList)
    def get(self, request: Request) -> HttpResponse:
        """List the picture of each item that the store sells and that has one."""
        store = lane_of(request).store
        listed = store.listings.order_by().values("item")
        pictures = {
            item: ItemPicture(item_id=str(item), version=str(example), is_approved=False)
            for item, example in pictures_for_cashiers(store, listed).items()
        }
        approved = approved_pictures(store).filter(item__in=listed).reverse()
        for item, digest in approved.values_list("item", "sha256"):
            pictures[item] = ItemPicture(item_id=str(item), version=digest, is_approved=True)
        return _reply(PictureList(pictures=list(pictures.values())))


class PictureView(LaneView):
    @extend_schema(
        parameters=[OpenApiParameter("approved", bool)], responses={(200, "image/jpeg"): bytes}
    )
    def get(self, request: Request, item: str) -> HttpResponse:
        """Get an item's approved picture or, unless `approved` is true, else a typical photo."""
        store = lane_of(request).store
        if picture := approved_pictures(store).filter(item=int(item)).first():
            return HttpResponse(picture.jpeg, content_type="image/jpeg")
        if request.query_params.get("approved") == "true":
            raise Http404
        found = pictures_for_cashiers(store, [int(item)])
        try:
            crop = read_crop(get_object_or_404(Example, pk__in=found.values()))
        except PhotoError as error:
            raise Http404 from error
        return HttpResponse(crop, content_type="image/jpeg")


def _reply(message: BaseModel, status: int = 200) -> HttpResponse:
    return HttpResponse(message.model_dump_json(), content_type="application/json", status=status)
