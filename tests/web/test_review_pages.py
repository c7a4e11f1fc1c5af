from tests.support.cast import api_as


def test_a_closed_stores_picks_leave_the_pages_until_it_reopens(client, busy, north_manager):
    client.force_login(north_manager)
    paths = ["/review", "/review?store=n1", "/review/unusual", "/corrections"]

    def showing_picks():
        with_cards = [path for path in paths if 'name="examples"' in client.get(path).text]
        return with_cards, "picks to review" in client.get("/").text

    assert showing_picks() == (paths, True)
    api_as(north_manager).put("/api/v1/stores/n1/closure")
    assert showing_picks() == ([], False)
    api_as(north_manager).delete("/api/v1/stores/n1/closure")
    assert showing_picks() == (paths, True)
