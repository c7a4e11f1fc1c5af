"""The API's routes."""

from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView
from rest_framework.routers import SimpleRouter

from freshlane_hub.api import catalogue_files, for_lanes, overview, pictures, users, variants
from freshlane_hub.api.audit import AuditViewSet
from freshlane_hub.api.bulk import BulkChangeView
from freshlane_hub.api.evaluations import EvaluationViewSet
from freshlane_hub.api.events import EventViewSet, RejectedRecordViewSet
from freshlane_hub.api.examples import ExampleViewSet, PrototypeViewSet, ReviewItemViewSet
from freshlane_hub.api.interventions import InterventionViewSet
from freshlane_hub.api.items import ItemViewSet
from freshlane_hub.api.jobs import JobViewSet
from freshlane_hub.api.lanes import LaneViewSet
from freshlane_hub.api.listings import ListingViewSet
from freshlane_hub.api.regions import RegionViewSet
from freshlane_hub.api.releases import ReleaseViewSet, TrainedModelViewSet
from freshlane_hub.api.rollouts import RolloutViewSet
from freshlane_hub.api.stores import StoreViewSet
from freshlane_hub.api.teaching import TeachingView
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
router.register("doubts", ReviewItemViewSet, basename="doubt")
router.register("interventions", InterventionViewSet)
router.register("models", TrainedModelViewSet)
router.register("releases", ReleaseViewSet)
router.register("jobs", JobViewSet)
router.register("rollouts", RolloutViewSet)
router.register("evaluations", EvaluationViewSet)
router.register("users", users.UserViewSet)
router.register("audit", AuditViewSet)

urlpatterns = [
    path(paths.ENROLLMENT, for_lanes.EnrollmentView.as_view()),
    path(paths.UPLOADS, for_lanes.UploadView.as_view()),
    path(paths.MODEL, for_lanes.ModelView.as_view()),
    re_path(rf"^{paths.PARTS}/(?P<sha256>[0-9a-f]+)$", for_lanes.PartView.as_view()),
    path(paths.TOKEN, for_lanes.TokenView.as_view()),
    path(paths.PICTURES, for_lanes.PictureListView.as_view()),
    re_path(rf"^{paths.PICTURES}/(?P<item>[0-9]{{1,18}})$", for_lanes.PictureView.as_view()),
    path("api/v1/overview", overview.OverviewView.as_view(), name="overview-figures"),
    path("api/v1/overview/export", overview.OverviewExportView.as_view(), name="overview-export"),
    path("api/v1/catalog/imports", catalogue_files.ImportView.as_view(), name="catalog-imports"),
    path("api/v1/catalog/export", catalogue_files.ExportView.as_view(), name="catalog-export"),
    path("api/v1/catalog/variants", variants.VariantView.as_view(), name="catalog-variants"),
    path("api/v1/catalog/barcodes", variants.PatternsView.as_view(), name="catalog-barcodes"),
    path("api/v1/catalog/picture", pictures.PictureView.as_view(), name="catalog-picture"),
    path("api/v1/catalog/pictures", pictures.FolderView.as_view(), name="catalog-pictures"),
    path("api/v1/teachings", TeachingView.as_view(), name="teachings"),
    path("api/v1/bulk-changes", BulkChangeView.as_view(), name="bulk-changes"),
    path("api/v1/token", users.TokenView.as_view(), name="token"),
    path("api/v1/", include(router.urls)),
    path("api/schema", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs", SpectacularSwaggerView.as_view(), name="api-docs"),
]
