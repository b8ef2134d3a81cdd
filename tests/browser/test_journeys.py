"""What people come to the console to do, on the demo's organization."""

import re

from playwright.sync_api import Locator, Page, expect

from conftest import ROOT_KEY, Demo

SECRET = "Tidewell is late because its bank froze its credit line in February."


def go(page: Page, place: str) -> None:
    page.get_by_role("navigation", name="Console").get_by_role("link", name=place, exact=True).click()


def press(within: Page | Locator, button: str) -> None:
    within.get_by_role("button", name=button, exact=True).click()


def search(page: Page, words: str) -> Locator:
    go(page, "Search")
    page.get_by_role("searchbox").fill(words)
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("q="))
    return page.locator("main")


def view_as(page: Page, field: str, principal: str) -> None:
    page.get_by_label(f"View as: {field}").last.fill(principal)
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile(f"{field}={principal.replace(':', '%3A')}"))


def test_search_fact_lineage_revoke_gone_lift_back(page: Page) -> None:
    search(page, "Why is Tidewell late?").get_by_role("link", name=SECRET).first.click()
    expect(page.locator(".statement")).to_contain_text("verified")
    expect(page.locator("mark")).to_have_text(SECRET)
    fact = page.url

    page.get_by_role("link", name="Lineage").click()
    expect(page.locator(".node[data-kind=run]")).to_contain_text("battery-second-source")
    page.locator(".node[data-kind=source]").click()
    page.get_by_role("link", name="Revoke…").click()
    expect(page.get_by_role("link", name="battery-second-source")).to_be_visible()
    page.get_by_label("Reason", exact=True).fill("Only a draft")
    press(page, "Revoke")
    expect(page.get_by_role("status")).to_contain_text("Revoked: 1 source")

    results = search(page, "Why is Tidewell late?")
    expect(results).to_contain_text("port strike")
    expect(results).not_to_contain_text("credit")
    page.goto(fact)
    expect(page.get_by_role("heading", name="Nothing here")).to_be_visible()

    go(page, "Revocations")
    press(page.locator("article", has_text="Only a draft"), "Lift")
    expect(search(page, "Why is Tidewell late?")).to_contain_text(SECRET)


def test_a_verifier_confirms_a_fact(page: Page) -> None:
    search(page, "factory audit").get_by_role("link", name="Orrery Brakes passed").first.click()
    expect(page.locator(".statement .badge")).to_have_text("stated")
    press(page, "Confirm")
    expect(page.locator(".statement .badge")).to_have_text("verified")

    view_as(page, "asker", "user:tomas")
    expect(page.locator(".statement .badge")).to_have_text("verified")
    expect(page.get_by_role("button", name="Refute")).to_have_count(0)


def test_only_the_owner_approves_a_decision(page: Page) -> None:
    go(page, "Runs")
    page.get_by_role("link", name="Secure 120 battery packs").click()
    decision = page.locator(".pending", has_text="place-order")
    view_as(page, "asker", "user:rafa")
    press(decision, "Approve")
    expect(page.get_by_role("heading", name="Not allowed")).to_be_visible()

    view_as(page, "asker", "user:ines")
    press(decision, "Approve")
    expect(page.get_by_role("status")).to_have_text("Approved by Ines Varga.")
    expect(decision).to_have_count(0)


def test_a_dispute_is_settled(page: Page) -> None:
    go(page, "Review")
    press(page.locator(".memory", has_text="lead time is now 35 days"), "Refute")
    expect(page.get_by_role("status")).to_contain_text("Refuted")
    expect(page.locator("main")).not_to_contain_text("35 days")


def test_an_instruction_is_approved_from_its_diff(page: Page, demo: Demo) -> None:
    demo.post("/v1/principals", {"principals": [{"id": "user:ines", "roles": ["steward"]}]})
    for limit in ("500", "900"):
        rule = {"name": "spending", "kind": "rule", "text": f"Be brief.\nAsk before spending {limit} euros."}
        demo.post("/v1/instructions/agent:quill?asker=user:tomas", rule)
        page.goto("/console/instructions")
        proposal = page.locator(".item:has(.diff)", has_text="spending")
        expect(proposal.locator("ins").last).to_contain_text(limit)
        expect(proposal.locator("del")).to_have_text(["Ask before spending 500 euros."] if limit == "900" else [])
        press(proposal, "Approve")
        expect(page.locator(".verbatim", has_text="spending")).to_contain_text(limit)


def test_the_tour_compares_two_readers(page: Page) -> None:
    page.get_by_role("link", name="Compare two readers").click()
    mine, theirs = (page.locator(".compared > section").nth(side) for side in (0, 1))
    expect(mine.locator(".memory", has_text=SECRET).first).to_contain_text("Hidden from")
    expect(theirs).to_contain_text("Tidewell")
    expect(theirs).not_to_contain_text("credit")


def test_a_room_narrows_the_view_and_an_admin_is_told_why(page: Page) -> None:
    page.goto("/console/source?id=drive:finance/credit-review")
    view_as(page, "room", "group:tidewell-shared")
    expect(page.locator("main")).to_contain_text("leaves out user:mei, user:petra, user:tomas")
    expect(search(page, "Tidewell")).not_to_contain_text("credit")


def test_an_entity_as_of_a_date(page: Page) -> None:
    page.goto("/console/entity?id=supplier:tidewell")
    expect(page.locator(".timeline .archived")).to_contain_text("Lead days 14")
    page.get_by_label("As of").fill("2026-01-31")
    press(page, "Show")
    expect(page.get_by_role("row", name="Lead days").get_by_role("cell").first).to_have_text("14")


def test_erasing_takes_typed_words(page: Page) -> None:
    page.goto("/console/withdraw?collection=finance")
    page.get_by_label("to confirm").fill("erase")
    page.get_by_label("to confirm").evaluate("input => input.removeAttribute('pattern')")
    press(page, "Erase for good")
    expect(page.get_by_role("alert")).to_contain_text("nothing was erased")
    press(page, "Go back")
    page.get_by_label("to confirm").fill("erase 1 source")
    press(page, "Erase for good")
    expect(page.get_by_role("status")).to_contain_text("Erased: 1 source")
    expect(search(page, "Tidewell")).not_to_contain_text("credit")


def test_a_new_person_signs_in_with_a_new_key(page: Page) -> None:
    go(page, "Directory")
    page.get_by_role("link", name="Add", exact=True).click()
    page.get_by_label("Id", exact=True).fill("user:kai")
    page.get_by_label("Name", exact=True).fill("Kai")
    press(page, "Save")
    go(page, "Keys")
    page.get_by_label("For", exact=True).fill("user:kai")
    press(page, "Issue key")
    key = page.get_by_label("Copy it now").input_value()
    assert key != ROOT_KEY

    press(page, "Sign out")
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Kai")
    expect(page.get_by_role("form", name="View as")).to_have_count(0)
    expect(page.get_by_role("link", name="Keys")).to_have_count(0)


def test_the_graph_pans_and_zooms_by_mouse_and_keyboard(page: Page) -> None:
    page.goto("/console/lineage?source=drive:finance/credit-review")
    node, address = page.locator(".node.subject"), page.url
    before = node.bounding_box()
    assert before
    node.hover()
    page.mouse.down()
    page.mouse.move(before["x"] + before["width"] / 2 + 80, before["y"], steps=4)
    page.mouse.up()
    dragged = node.bounding_box()
    assert dragged and round(dragged["x"] - before["x"]) == 80 and page.url == address

    page.locator(".graph").press("+")
    zoomed = node.bounding_box()
    assert zoomed and zoomed["width"] > before["width"] * 1.2


def test_every_worked_query_runs_and_a_bad_one_keeps_its_text(page: Page) -> None:
    go(page, "SPARQL")
    worked = page.get_by_role("navigation", name="Worked queries").get_by_role("link")
    expect(worked.first).to_be_visible()
    for query in worked.all():
        query.click()
        expect(query).to_have_attribute("aria-current", "true")
        expect(page.get_by_role("table")).to_be_visible()

    page.get_by_label("Query", exact=True).fill("SELECT nothing")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_label("Query", exact=True)).to_have_value("SELECT nothing")


def test_the_audit_log_has_what_a_model_was_given(page: Page) -> None:
    go(page, "Audit log")
    page.get_by_label("kind").select_option("manifest")
    page.wait_for_url(re.compile("kind=manifest"))
    page.get_by_role("row", name="battery-second-source").get_by_role("link").first.click()
    expect(page.locator(".rows")).to_contain_text(SECRET)
