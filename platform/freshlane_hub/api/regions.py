"""The chain's regions."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins, serializers

from freshlane_hub.accounts.models import User
from freshlane_hub.api.access import AdministratorsWrite, actor_of
from freshlane_hub.api.scoping import ScopedViewSet
from freshlane_hub.chain.models import Region
from freshlane_hub.use_cases.stores import open_region


class RegionSerializer(serializers.ModelSerializer[Region]):
    class Meta:
        model = Region
        fields = ["id", "name"]

    def create(self, validated_data: dict[str, Any]) -> Region:
        return open_region(**validated_data, by=actor_of(self.context["request"]))


class RegionViewSet(mixins.CreateModelMixin, ScopedViewSet[Region]):
    """The regions that the caller may see. Only administrators add them."""

    queryset = Region.objects.none()
    serializer_class = RegionSerializer
    permission_classes = [AdministratorsWrite]
    ordering = "name"

    def visible_to(self, user: User) -> QuerySet[Region]:
        return user.visible_regions()
