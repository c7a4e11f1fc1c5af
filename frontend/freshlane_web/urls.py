from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from freshlane_web.views import account, corrections, stores, trial

urlpatterns = [
    path("", stores.store_list, name="stores"),
    path("corrections", corrections.recent_corrections, name="corrections"),
    path("try", trial.try_a_photo, name="try"),
    path("sign-in", LoginView.as_view(template_name="freshlane/sign_in.html"), name="sign-in"),
    path("sign-in/<str:secret>", account.follow_sign_in_link, name="sign-in-link"),
    path("sign-out", LogoutView.as_view(), name="sign-out"),
    path("password", account.set_password, name="password"),
]
