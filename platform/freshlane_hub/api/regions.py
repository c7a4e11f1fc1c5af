from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins, serializers, viewsets

from freshlane_hub.api.access import AdministratorsWrite, user_of
from freshlane_hub.chain.models import Region
from freshlane_hub.chain.stores import add_region


class RegionSerializer(serializers.ModelSerializer[Region]):
    class Meta:
        model = Region
        fields = ["id", "name"]

    def create(self, validated_data: dict[str, Any]) -> Region:
        return add_region(**validated_data)


class RegionViewSet(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet[Region]):
    queryset = Region.objects.none()
    serializer_class = RegionSerializer
    permission_classes = [AdministratorsWrite]
    ordering = "name"

    def get_queryset(self) -> QuerySet[Region]:
        user = user_of(self.request)
        if user.is_administrator:
            return Region.objects.all()
        return Region.objects.filter(pk__in=user.visible_stores().values("region"))
