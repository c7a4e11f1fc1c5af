"""Background jobs: their progress, and cancelling or retrying them."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from freshlane_hub.api.access import actor_of
from freshlane_hub.api.fields import StoreField
from freshlane_hub.api.scoping import ByStoreViewSet
from freshlane_hub.jobs.models import Job, JobProgress
from freshlane_hub.use_cases.jobs import cancel_job, retry_job


class JobStepSerializer(serializers.Serializer[JobProgress]):
    done = serializers.IntegerField()
    total = serializers.IntegerField()
    what = serializers.CharField(help_text="The step that the job is on, in words.")


class JobSerializer(serializers.ModelSerializer[Job]):
    store = StoreField(read_only=True)
    progress = JobStepSerializer(read_only=True, allow_null=True)

    class Meta:
        model = Job
        fields = [
            "id",
            "kind",
            "store",
            "state",
            "progress",
            "attempts",
            "error",
            "is_superseded",
            "created_at",
            "finished_at",
        ]


class JobViewSet(ByStoreViewSet[Job]):
    """The stores' background jobs, newest first."""

    queryset = Job.objects.all()
    serializer_class = JobSerializer

    @extend_schema(request=None, responses={204: None})
    @action(methods=["post"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        """Queue the work of a failed or cancelled job again, as a new job."""
        retry_job(self.get_object(), by=actor_of(request))
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @action(methods=["post"], detail=True)
    def cancel(self, request: Request, pk: str) -> Response:
        """Cancel a queued or running job. A retrain then waits for the store's next change."""
        cancel_job(self.get_object(), by=actor_of(request))
        return Response(status=204)
