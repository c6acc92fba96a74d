"""Suggested ticks in `grader mark` itself, with a real browser."""

import pytest
from playwright.sync_api import expect

from grader.core.records.entries import Topic
from tests.marking.suggestions.stand_in import KEY, kept
from tests.marking.test_browser import browser, pytestmark, sign_in, totals  # noqa: F401
from tests.marking_support import running


@pytest.fixture
def page(folder, server, browser, monkeypatch):  # noqa: F811
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    with running(folder) as (_, address):
        yield sign_in(browser, address)


def test_a_class_is_sent_after_a_yes_and_confirmed_by_a_key_that_is_not_hasty(folder, server, page):
    home = page.url
    page.get_by_role("link", name="Suggest ticks").click()
    expect(page.locator("main")).to_contain_text(f"They go to sample at {server.url}")
    assert not server.bodies
    page.get_by_role("button", name="Send them").click()
    expect(page.locator("main")).to_contain_text("saved: 12 of 12")
    assert server.keys == {KEY}

    page.clock.install()
    page.clock.pause_at("2100-01-01")
    page.goto(f"{home}mark?question=one")
    confirmed = 0
    for done in range(12):
        expect(page.locator("#progress")).to_contain_text(f"{done} of 12")
        text = page.inner_text("#answer")
        if page.get_by_role("button", name="Confirm").count():
            expect(page.locator("mark.quoted").first).to_have_text("A pull also teaches")
            page.keyboard.type("\n\ns")  # at once, as after a key that bounced. The last one shows a name
            expect(page.locator("#who")).not_to_contain_text("Show")
            assert len(kept(folder, Topic.MARK)) == done
            page.clock.run_for(1000)
            page.keyboard.press("Enter")
            confirmed += 1
        else:
            page.keyboard.type("1" + "2" * ("holds" in text) + "3" * ("UCB" in text) + "\n")
    expect(page.locator("#questions-left")).to_contain_text("12 of 12")
    assert confirmed >= 4
    assert page.request.get(home + "grades.csv").ok
    assert totals(folder) == ["10.00", "6.00"] * 5 + ["10.00", "5.00"]
    assert [path for path in folder.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()] == []
