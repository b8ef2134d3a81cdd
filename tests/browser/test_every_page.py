"""What must hold on every page."""

from collections.abc import Iterator
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import Page, expect

from conftest import Demo

HOSTILE = """<script>window.hit=1</script><img src=x onerror="window.hit=1"> [link](javascript:hit=1) '"></svg>"""


def crawl(page: Page) -> Iterator[str]:
    """Opens one page of each kind that links lead to, and yields its path."""
    open_links, seen = ["/console"], set()
    while open_links:
        link = urlsplit(open_links.pop(0))
        query = parse_qs(link.query)
        kind = (link.path, tuple(query.get("part", [])), "kind" in query, "compare" in query)
        if kind not in seen:
            seen.add(kind)
            response = page.goto(link.geturl())
            assert response and response.status == 200, link.geturl()
            yield link.path
            links = page.locator("a[href^='/console']:not([href*='#'])")
            open_links += links.evaluate_all("links => links.map(link => link.getAttribute('href'))")


def test_markup_in_a_source_a_name_and_a_title_stays_text(page: Page, demo: Demo) -> None:
    demo.post("/v1/principals", {"principals": [{"id": "user:eve", "name": HOSTILE}]})
    source = {"id": "odd", "title": HOSTILE, "collection": HOSTILE, "author": "user:eve", "url": "javascript:hit=1"}
    source |= {"text": f"Marmalade costs {HOSTILE} euros.", "occurred_at": "2026-04-01T09:00:00Z"}
    demo.post("/v1/sources", {"sources": [{**source, "readers": ["everyone"]}]})
    entity = {"type": "supplier", "source": "odd", "fields": {"code": "odd", "name": HOSTILE}}
    demo.post("/v1/entities?asker=user:ines", {"entities": [entity]})
    demo.post("/v1/runs?asker=user:ines", {"id": "odd", "goal": HOSTILE, "constraints": [HOSTILE]})
    demo.post("/v1/consolidate", {})

    views = ["source?id=odd", "lineage?source=odd", "search?q=marmalade", "sources", "entity?id=supplier:odd"]
    views += ["entities?type=supplier", "run?id=odd", "run?id=odd&part=contract", "directory", "principal?id=user:eve"]
    for view in views:
        page.goto(f"/console/{view}")
        expect(page.locator("main")).to_contain_text("<script>window.hit=1</script>")
        expect(page.locator("body script, main img, [onerror], [href^='javascript' i]")).to_have_count(0)
        assert page.evaluate("window.hit") is None, view

    page.goto("/console/lineage?source=odd")
    expect(page.locator("svg .node.subject")).to_contain_text("<script>window.hit=1</script>")
    page.goto("/console/source?id=odd")
    expect(page.locator("aside code", has_text="javascript:hit=1")).to_be_visible()


def test_every_page_fits_a_phone_and_names_its_controls(page: Page) -> None:
    page.set_viewport_size({"width": 375, "height": 700})
    unnamed = """[...document.querySelectorAll('input:not([type=hidden]), select, textarea, button')]
        .filter(it => !it.labels.length && !it.ariaLabel && !it.textContent.trim()).map(it => it.outerHTML)"""
    paths = set()
    for path in crawl(page):
        paths.add(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, page.url
        assert page.evaluate(unnamed) == [], page.url
    assert len(paths) >= 20


def test_chinese_is_marked_as_chinese(page: Page) -> None:
    page.goto("/console/search?q=电池库存")
    expect(page.locator(".memory [lang=zh]").first).to_contain_text("电池库存")


def test_the_theme_follows_the_system_until_it_is_switched(page: Page) -> None:
    def is_dark() -> bool:
        return bool(page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128"))

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="Light or dark").click()
    page.reload()
    assert not is_dark()
