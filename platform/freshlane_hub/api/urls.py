from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView
from rest_framework.routers import SimpleRouter

from freshlane_hub.api import for_lanes
from freshlane_hub.api.events import EventViewSet, RejectedRecordViewSet
from freshlane_hub.api.examples import ExampleViewSet, PrototypeViewSet
from freshlane_hub.api.items import ItemViewSet
from freshlane_hub.api.jobs import JobViewSet
from freshlane_hub.api.lanes import LaneViewSet
from freshlane_hub.api.listings import ListingViewSet
from freshlane_hub.api.regions import RegionViewSet
from freshlane_hub.api.releases import ReleaseViewSet, TrainedModelViewSet
from freshlane_hub.api.stores import StoreViewSet
from freshlane_protocol import paths

router = SimpleRouter(trailing_slash=False)
router.register("regions", RegionViewSet)
router.register("stores", StoreViewSet)
router.register("items", ItemViewSet)
router.register("listings", ListingViewSet)
router.register("lanes", LaneViewSet)
router.register("events", EventViewSet)
router.register("rejected-records", RejectedRecordViewSet)
router.register("examples", ExampleViewSet)
router.register("prototypes", PrototypeViewSet)
router.register("models", TrainedModelViewSet)
router.register("releases", ReleaseViewSet)
router.register("jobs", JobViewSet)

urlpatterns = [
    path(paths.ENROLLMENT, for_lanes.EnrollmentView.as_view()),
    path(paths.UPLOADS, for_lanes.UploadView.as_view()),
    path(paths.MODEL, for_lanes.ModelView.as_view()),
    re_path(rf"^{paths.PARTS}/(?P<sha256>[0-9a-f]+)$", for_lanes.PartView.as_view()),
    path("api/v1/", include(router.urls)),
    path("api/schema", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs", SpectacularSwaggerView.as_view(), name="api-docs"),
]
