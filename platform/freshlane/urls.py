from django.urls import include, path

from freshlane.health import healthz

urlpatterns = [
    path("healthz", healthz),
    path("", include("freshlane_hub.api.urls")),
    path("", include("freshlane_web.urls")),
]
