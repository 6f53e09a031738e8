"""The page in a real browser."""

import os
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import motivlab

ODD = "</script><img src=x onerror=alert(1)> $$x$$ \\n &amp; '\""
# What each map's states hold now, and where each plot's veil starts.
SHOWN = """() => {
  const models = [...Bokeh.documents[0].all_models];
  const maps = models.filter(each => each.type == "ColumnDataSource" && each.columns().includes("trail"));
  const veils = models.filter(each => each.type == "BoxAnnotation" && each.fill_color == "white");
  const read = map => Object.fromEntries(["name", "text", "trail"].map(key => [key, map.get_array(key)]));
  return {maps: maps.map(read), veils: veils.map(each => each.left)};
}"""


@pytest.fixture
def page():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path).new_page()


def test_the_page_plays_alone_and_in_a_notebook(page, tmp_path):
    rows = [("home", "go", ODD, 1, 5, "dose"), (ODD, "go", "home", 1, -1, None)]
    table = pd.DataFrame(rows, columns=["state", "action", "next_state", "probability", "reward", "event"])
    options = {"transitions": table, "start": "home", "phases": [("first", 1), (ODD, 99)]}
    file, notebook = tmp_path / "life.html", tmp_path / "notebook.html"
    agent = {"agent_kwargs": {"learning_rate": 0.5, "discount": 0}}
    replay = motivlab.watch("AddictionCustom-v0", "q-learning", env_kwargs=options, out=file, **agent)
    notebook.write_text(f"<!doctype html><meta charset=utf-8>{replay._repr_html_()}", "utf-8")
    complaints, requests = [], []
    page.on(
        "console", lambda message: message.type in ("error", "warning") and complaints.append(message.text)
    )
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.route("http*://**", lambda route: route.abort())
    expect.set_options(timeout=60_000)

    page.goto(file.as_uri())
    clock = page.locator("#clock")
    expect(clock).to_have_text("step 100")
    page.get_by_label("Time").fill("3")
    expect(clock).to_have_text("step 3")
    shown = page.evaluate(SHOWN)
    # By then home's value has gone 0, 2.5, 3.75, and the other's 0, -0.5.
    assert ["3.8", "-0.5"] in [each["text"] for each in shown["maps"]]
    assert [(each["name"], each["trail"].index(1)) for each in shown["maps"]] == [(["home", ODD], 1)] * 2
    assert shown["veils"] == [3, 3, 3]
    expect(page.locator(".now")).to_contain_text(f"Now: {ODD}.")
    # Two states stand level, the second near the map's right edge.
    picture = page.locator("section", has_text="Place and policy").locator("canvas").first.bounding_box()
    page.mouse.move(picture["x"] + 0.92 * picture["width"], picture["y"] + 0.47 * picture["height"])
    expect(page.locator("b")).to_have_text(ODD)
    assert page.locator("img").count() == 0

    page.get_by_role("button", name="Play").click()
    expect(clock).not_to_have_text("step 3")
    page.get_by_role("button", name="Pause").click()
    paused = page.evaluate(SHOWN)
    page.wait_for_timeout(200)
    assert page.evaluate(SHOWN) == paused
    assert paused["veils"][0] > 3

    page.goto(notebook.as_uri())
    expect(page.frame_locator("iframe").locator("#clock")).to_have_text("step 100")
    assert complaints == []
    assert requests == [file.as_uri(), notebook.as_uri()]
