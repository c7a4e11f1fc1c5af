from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from freshlane_hub.api.changes import tell
from freshlane_hub.api.fields import (
    StoreField,
)
from freshlane_hub.api.scoping import ByStoreViewSet
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.models import Job, State
from freshlane_hub.jobs.requests import request_job


class JobSerializer(serializers.ModelSerializer[Job]):
    store = StoreField(read_only=True)

    class Meta:
        model = Job
        fields = ["id", "kind", "store", "state", "attempts", "error", "created_at", "finished_at"]


class JobViewSet(ByStoreViewSet[Job]):
    queryset = Job.objects.all()
    serializer_class = JobSerializer

    @extend_schema(request=None, responses={204: None})
    @action(methods=["post"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        """Try a job that was set aside again now, without waiting for the hour."""
        job = self.get_object()
        if job.store is None or job.state != State.FAILED:
            raise RefusedError("Only a job that has failed can be tried again.")
        with transaction.atomic():
            request_job(job.kind, lock_store(job.store.pk).pk)
        tell(request, f"Asked for {job.store.name}'s failed job to be tried again.", job.store)
        return Response(status=204)
