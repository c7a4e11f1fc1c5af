from axe_playwright_python.sync_playwright import Axe


def serious_faults(page):
    """Of accessibility, as axe-core finds them."""
    return [
        (page.url, fault["id"], fault["nodes"][0]["html"])
        for fault in Axe().run(page).response["violations"]
        if fault["impact"] in ("serious", "critical")
    ]
