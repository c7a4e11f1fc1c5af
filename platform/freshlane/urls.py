"""The hub's routes: probes, metrics, the API and the dashboard."""

from django.urls import include, path

from freshlane.health import healthz, livez
from freshlane.metrics import MetricsView

urlpatterns = [
    path("livez", livez),
    path("healthz", healthz),
    path("metrics", MetricsView.as_view()),
    path("", include("freshlane_hub.api.urls")),
    path("", include("freshlane_web.urls")),
]
