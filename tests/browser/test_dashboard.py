import csv
import re
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.processes import serving

MARKUP = "<img src=x onerror=alert(1)>"
AWKWARD_ID = "10.1/a b?c=d&e#f%"
GROUPS = {"a": ["ann", MARKUP, AWKWARD_ID], "b": ["bob", "bea", "ben"], "c": ["cat", "cy", "col"]}
LINKS = [(f"{group}{n}", author) for group, authors in GROUPS.items() for n in range(3) for author in authors]
LABELS = [("ann", "__proto__"), ("bob", "constructor")]


def table_file(name, header, rows):
    text = "".join(",".join(row) + "\n" for row in [header, *rows])
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def store(http, name, labels=LABELS, run=None):
    """Three groups of authors, which share no paper."""
    url = f"/v1/networks/{name}"
    http.put(url).raise_for_status()
    rows = [{"source": paper, "target": author} for paper, author in LINKS]
    http.post(f"{url}/links/wrote?source_type=paper&target_type=author", json=rows).raise_for_status()
    if labels:
        http.post(f"{url}/labels/author", json=[{"id": key, "label": label} for key, label in labels])
    if run is not None:
        assert http.post(f"{url}/runs?wait=300", json=run).json()["status"] == "succeeded"


def labels_of(service, path):
    return {item["id"]: item["label"] for item in service.http.get(f"/v1/networks/{path}/author").json()["items"]}


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def open_tab(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def downloaded_rows(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    return list(csv.DictReader(Path(download.value.path()).read_text().splitlines()))


def test_from_upload_to_a_relabelled_result(page, service):
    page.goto(service.url)
    files = [
        table_file("paper-author.csv", ["source", "target"], LINKS),
        table_file("known.csv", ["author", "label"], LABELS),
    ]
    page.get_by_label("Drop files here").set_input_files(files)
    expect(page.get_by_label("To type")).to_have_value("author")
    page.get_by_label("Network name").fill("round trip #1")
    page.get_by_role("button", name="Create the network").click()
    expect(page.get_by_text("paper-author.csv: 27 added")).to_be_visible()
    expect(card(page, "Types and relations").get_by_role("link")).to_have_count(2)

    page.get_by_role("button", name="Start run").click()
    expect(card(page, "Class sizes").get_by_role("listitem")).to_have_text(["__proto__333.3%", "constructor333.3%"])
    expect(card(page, "Top objects").get_by_role("link", name=MARKUP)).to_be_visible()

    open_tab(page, "Label")
    expect(page.get_by_text("No label reaches it")).to_be_visible()
    page.keyboard.press("2")
    page.keyboard.press("u")
    page.keyboard.press("n")
    page.keyboard.type(f"{MARKUP}\n")
    page.keyboard.press("r")
    expect(card(page, "From class to class").get_by_role("listitem")).to_have_text([f"no class→{MARKUP}3"])
    changed = card(page, "Changed objects").get_by_role("link")
    assert sorted(changed.all_inner_texts()) == sorted(GROUPS["c"])
    assert labels_of(service, "round trip %231/runs/latest/results")["cy"] == MARKUP
    expect(page.locator("main img")).to_have_count(0)


def test_any_id_can_be_found_opened_and_reloaded(page, service):
    store(service.http, "odd-ids", run={"method": "gnetmine"})
    for wanted in (MARKUP, AWKWARD_ID):
        page.goto(f"{service.url}/#/odd-ids/objects")
        page.get_by_role("searchbox").fill(wanted[:6])
        expect(page.locator("tbody a")).to_have_text([wanted])
        page.get_by_role("link", name=wanted).click()
        page.reload()

        expect(page.get_by_role("heading", level=1)).to_have_text(wanted)
        expect(card(page, "Neighbourhood").get_by_role("link")).to_have_count(3)
        expect(card(page, "Why this class").get_by_role("listitem").first).to_have_text("ann100.0%")
        expect(page.locator("main img")).to_have_count(0)


def test_an_object_can_be_relabelled_from_its_own_view(page, service):
    store(service.http, "corrected", run={"method": "harmonic"})
    page.goto(f"{service.url}/#/corrected/object?type=author&id=cy")
    expect(page.get_by_text("Nothing to explain")).to_be_visible()
    page.get_by_label("Known label").fill("constructor")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Rerun").click()

    expect(card(page, "From class to class").get_by_role("listitem")).to_have_text(["no class→constructor3"])


def test_filters_are_in_the_url_and_in_the_download(page, service):
    store(service.http, "filtered", run={"method": "gnetmine"})
    page.goto(f"{service.url}/#/filtered/objects?{urlencode({'label': 'constructor'})}")
    page.get_by_label("Status").select_option("predicted")

    expect(page).to_have_url(re.compile("label=constructor&status=predicted"))
    expect(page.locator("tbody a")).to_have_count(2)
    assert {row["id"] for row in downloaded_rows(page)} == {"bea", "ben"}


def test_the_first_labels_need_no_run(page, service):
    store(service.http, "unlabelled", labels=None)
    page.goto(f"{service.url}/#/unlabelled/results?type=author")
    page.get_by_role("link", name="Add the first labels").click()
    page.get_by_label("Find other objects").fill("bea")
    page.keyboard.press("Enter")
    expect(card(page, "This batch").get_by_role("listitem")).to_have_text(["bea"])
    page.keyboard.type("nfirst\nr")

    expect(card(page, "Class sizes").get_by_role("listitem")).to_have_text(["first333.3%"])
    assert labels_of(service, "unlabelled/labels") == {"bea": "first"}


def test_confusion_matrix_keeps_the_order_of_numbered_classes(page, service):
    store(service.http, "numbered", labels=[("ann", "10"), ("bob", "9")], run={"method": "gnetmine"})
    page.goto(f"{service.url}/#/numbered/results")
    truth = table_file("truth.csv", ["id", "label"], [(MARKUP, "10"), ("bea", "9"), ("ben", "9"), ("cy", "1")])
    page.get_by_label("Compare with a file").set_input_files(truth)

    rows = card(page, "Confusion matrix").locator("tbody tr")
    expect(rows).to_have_count(3)
    assert [text.split() for text in rows.all_inner_texts()] == [
        ["10", "1", "0", "0", "0"],
        ["9", "0", "2", "0", "0"],
        ["1", "0", "0", "0", "1"],
    ]


def test_a_spectral_run_is_a_scatter_plot(page, service):
    store(service.http, "embedded", labels=None)
    page.goto(f"{service.url}/#/embedded/runs")
    page.get_by_label("Method").select_option("spectral")
    page.get_by_label("Clusters").fill("3")
    page.get_by_role("button", name="Start run").click()

    expect(page.get_by_role("img", name="Scatter plot of 9 objects in 3 clusters")).to_be_visible()


def test_every_view_of_the_demo_fits_a_phone(page, service):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(service.url)
    page.get_by_role("button", name="Load the demo").click()
    page.get_by_label("Method").select_option("gnetmine")
    page.get_by_role("button", name="Start run").click()
    expect(card(page, "Confusion matrix").locator("tbody tr")).to_have_count(4)

    for tab in ("Objects", "Label", "Changes", "Runs", "Results"):
        open_tab(page, tab)
        expect(page.get_by_text("Loading…")).to_have_count(0)
        expect(page.get_by_role("alert")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, tab


def test_a_dropped_file_that_is_refused_says_why(bare_page, service):
    store(service.http, "refusing")
    bare_page.goto(f"{service.url}/#/refusing")
    dragged = bare_page.evaluate_handle("new DataTransfer()")
    dragged.evaluate(
        "(data, text) => data.items.add(new File([text], 'paper-venue.csv'))", "source,target,weight\na0,v,-1\n"
    )
    bare_page.get_by_text("Drop files here").dispatch_event("drop", {"dataTransfer": dragged})
    bare_page.get_by_role("button", name="Add to the network").click()

    expect(bare_page.get_by_role("alert")).to_contain_text("weight")
    bare_page.get_by_role("button", name="Remove").click()
    expect(bare_page.get_by_role("alert")).to_have_count(0)


def test_a_key_is_asked_for_once_and_a_run_can_be_cancelled(bare_page, new_database_url):
    key = "a-key-that-is-only-for-this-test"
    with serving(new_database_url(), api_key=key, workers=0) as locked:
        locked.http.headers["authorization"] = f"Bearer {key}"
        store(locked.http, "locked")
        bare_page.goto(f"{locked.url}/#/locked/objects")
        bare_page.get_by_role("textbox", name="API key").fill("wrong")
        bare_page.keyboard.press("Enter")
        expect(bare_page.get_by_text("That key was refused")).to_be_visible()
        bare_page.get_by_role("textbox", name="API key").fill(key)
        bare_page.keyboard.press("Enter")
        assert len(downloaded_rows(bare_page)) == 9

        bare_page.reload()
        open_tab(bare_page, "Runs")
        bare_page.get_by_role("button", name="Start run").click()
        bare_page.get_by_role("button", name="Cancel run").click()
        expect(bare_page.get_by_text("The run was cancelled")).to_be_visible()


@pytest.mark.parametrize("path", ["/", "/static/js/main.js"])
def test_the_page_may_load_nothing_from_elsewhere(service, path):
    headers = service.http.get(path).raise_for_status().headers

    assert {"default-src 'self'", "frame-ancestors 'none'"} <= set(headers["content-security-policy"].split("; "))
    assert headers["x-content-type-options"] == "nosniff"
