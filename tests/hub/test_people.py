import re

import pytest
from django.test import Client

from freshlane_hub.accounts.throttling import TRIES_PER_EMAIL
from tests.support.cast import api_as

PASSWORD = "a long enough password"


def invite(by, **body):
    return api_as(by).post(
        "/api/v1/users", {"email": "New@example.com", "role": "viewer"} | body, "json"
    )


def test_an_invitation_gives_a_link_to_copy_where_there_is_no_mail(north_manager, mailoutbox):
    invited = invite(north_manager, stores=["n1"]).json()

    assert (invited["email"], invited["mailed"], mailoutbox) == ("new@example.com", False, [])
    newcomer = Client()
    newcomer.get(invited["link"])
    assert "North Street" in newcomer.get("/").text


def test_a_lost_password_is_mailed_and_the_reply_gives_nothing_away(
    north_manager, settings, mailoutbox
):
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
    known, unknown = (
        Client().post("/lost-password", {"email": one})
        for one in ("NORTH@example.com", "x@example.com")
    )

    assert "on its way" in known.text
    assert "on its way" in unknown.text
    (mail,) = mailoutbox
    assert Client().get(re.search(r"http\S+", mail.body)[0]).status_code == 302


@pytest.mark.parametrize(
    "body",
    [
        {"role": "administrator"},
        {"role": "regional-manager", "stores": ["n1"]},
        {"stores": ["s1"]},
        {},
    ],
)
def test_a_manager_cannot_give_more_than_they_have(body, north_manager, south):
    assert invite(north_manager, **body).status_code == 400
    assert type(north_manager).objects.count() == 1


def test_only_seniors_look_after_people_and_no_one_locks_themselves_out(
    administrator, north_manager, south_manager
):
    assert invite(south_manager, stores=["s1"]).status_code == 400
    assert api_as(north_manager).post(f"/api/v1/users/{administrator.pk}/links").status_code == 404
    own = api_as(administrator).patch(
        f"/api/v1/users/{administrator.pk}", {"is_active": False}, "json"
    )
    assert "another administrator" in own.text


def test_someone_who_has_left_loses_session_and_token(administrator, north_manager, client):
    token = api_as(north_manager)
    client.force_login(north_manager)
    api_as(administrator).patch(f"/api/v1/users/{north_manager.pk}", {"is_active": False}, "json")

    assert (token.get("/api/v1/stores").status_code, client.get("/").status_code) == (401, 302)
    (entry,) = api_as(administrator).get("/api/v1/audit").json()["results"]
    assert (entry["by"], entry["text"]) == (
        administrator.email,
        "Changed north@example.com (is active: True → False).",
    )


def test_guessing_passwords_is_throttled_and_a_sign_in_forgives(north_manager):
    north_manager.set_password(PASSWORD)
    north_manager.save()

    def attempt(password, email="north@example.com"):
        return Client().post("/sign-in", {"username": email, "password": password}).status_code

    assert [attempt("wrong"), attempt(PASSWORD)] == [200, 302]
    assert {attempt("wrong") for _ in range(TRIES_PER_EMAIL)} == {200}
    assert [attempt(PASSWORD, " NORTH@example.com"), attempt("wrong", "other@example.com")] == [
        429,
        200,
    ]


def test_too_many_requests_are_refused(north_manager, settings):
    settings.FRESHLANE_REQUESTS_PER_MINUTE = 2
    client = api_as(north_manager)
    assert [client.get("/api/v1/regions").status_code for _ in range(3)] == [200, 200, 429]
