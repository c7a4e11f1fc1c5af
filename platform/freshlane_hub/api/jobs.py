from rest_framework import serializers

from freshlane_hub.api.scoping import ByStoreViewSet, StoreField
from freshlane_hub.jobs.models import Job


class JobSerializer(serializers.ModelSerializer[Job]):
    store = StoreField(read_only=True)

    class Meta:
        model = Job
        fields = ["id", "kind", "store", "state", "attempts", "error", "created_at", "finished_at"]


class JobViewSet(ByStoreViewSet[Job]):
    queryset = Job.objects.all()
    serializer_class = JobSerializer
