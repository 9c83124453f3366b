"""The served pages: the lists, and following a run."""

from contextlib import suppress

import pytest
from playwright.sync_api import expect

from tracking.kit import count, take, tracked
from typedburr import ApplicationBuilder, action
from typedburr.tracking import LocalTrackingClient
from ui.browsing import press, section, settled, texts


@action(reads=[], writes=[])
def spend(state, fail=False, *, __context):
    __context.record_usage("small", input_tokens=1000, output_tokens=20, cost=0.25)
    return 1 / 0 if fail else state


@action(reads=[], writes=[], waits=True)
def approve(state, agreed: bool):
    return state


def test_the_lists_lead_to_a_run_and_filter_by_status_action_name_and_time(tracker, page, served):
    address = served(tracker)
    page.goto(address)
    expect(page.locator(".note")).to_contain_text("No runs yet")
    take(tracked(tracker, spend, "paid"), 2)
    with suppress(ZeroDivisionError):
        tracked(tracker, spend, "broke").step(inputs={"fail": True})
    builder = (
        ApplicationBuilder().with_actions(count, approve).with_transitions(("count", "approve"))
    )
    builder.with_identifiers("asking", "Ann").with_state(count=0).with_tracker(tracker)
    builder.with_entrypoint("count").build().run()
    take(tracked(LocalTrackingClient("other", tracker.storage_dir)), 1)

    page.click('a:text-is("demo")')
    names = page.locator("td .name")
    expect(names).to_have_text(["asking", "broke", "paid"])
    expect(page.locator("#totals dd")).to_have_text(["3", "3,000 in · 60 out", "0.75"])
    assert texts(page, "td .pill") == ["waiting", "failed", "halted"]
    page.click(".choice.failed")
    expect(names).to_have_text(["broke"])
    page.click(".choice.all")
    expect(names).to_have_count(3)
    page.select_option("[name=action]", label="Has run work")
    expect(names).to_have_text(["broke", "paid"])
    page.select_option("[name=action]", label="Is at approve")
    expect(names).to_have_text(["asking"])
    page.fill("[name=until]", "2020-01-01T00:00")
    expect(names).to_have_count(0)
    page.goto(f"{address}#/runs?project=demo&name=ann&within=3600")
    page.reload()
    expect(names).to_have_text(["asking"])
    names.click()
    assert "agreed" in section(settled(page), "Waiting for").inner_text()


def test_older_runs_come_a_page_at_a_time_and_new_ones_do_not_move_the_reader(
    tracker, page, served
):
    for number in range(60):
        tracked(tracker, app_id=f"app {number}")
    page.goto(f"{served(tracker)}#/runs?project=demo")
    names = page.locator("td .name")
    expect(names).to_have_count(50)
    names.first.hover()
    tracked(tracker, app_id="newest")
    page.wait_for_selector('button:text-is("Show newer runs")')
    assert texts(page, "td .name")[0] == "app 59"
    page.click('a:text-is("Older")')
    expect(names).to_have_text([f"app {number}" for number in reversed(range(11))])


def test_the_page_follows_a_run_until_the_reader_goes_elsewhere(tracker, live):
    @action(reads=["count"], writes=["count"])
    def work(state):
        if state["count"] == 1:
            expect(page.locator(".pill")).to_have_text(["running", "running"])
        return state.increment(count=1)

    app = take(tracked(tracker, work), 1)
    page = live(tracker)
    take(app, 60)
    expect(page.locator(".added")).to_have_text("61")
    press(page, "k")
    place = page.url, page.evaluate("timeline.scrollTop")
    take(app, 60)
    expect(page.locator("#totals dd").first).to_have_text("121")
    assert (texts(page, ".added"), page.url, page.evaluate("timeline.scrollTop")) == (
        ["60"],
        *place,
    )
    page.click("#follow")
    expect(page.locator(".added")).to_have_text("121")


def test_only_what_is_shown_is_sent(tracker, live):
    grow = action(reads=[], writes=["log"])(lambda state: state.append(log="a line " * 30))
    take(tracked(tracker, grow, log=[]), 3000)
    page = live(tracker)
    sizes = page.evaluate("performance.getEntriesByType('resource').map(e => e.decodedBodySize)")
    assert len(sizes) > 3 and max(sizes) < 20_000 and page.locator("*").count() < 1500
    assert press(page, "Home") == "initial state"


@pytest.mark.parametrize("place", ["run/absent", "run/%00/entry/3"])
def test_an_address_of_no_run_gets_a_message(tracker, page, served, place):
    tracked(tracker)
    page.goto(f"{served(tracker)}#/{place}")
    expect(page.locator("#trouble")).to_contain_text("There is no such run")
