from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from freshlane_hub.api.access import actor_of
from freshlane_hub.api.fields import (
    StoreField,
)
from freshlane_hub.api.scoping import ByStoreViewSet
from freshlane_hub.jobs.models import Job
from freshlane_hub.use_cases.jobs import retry_job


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
        retry_job(self.get_object(), by=actor_of(request))
        return Response(status=204)
