"""An `.ipynb` opens as its code cells, just as on the command line."""

import json

from playwright.sync_api import expect

from tests.test_ipynb import NOTEBOOK


def choose_notebook(app, text):
    with app.page.expect_file_chooser() as chooser:
        app.choose("Course", "Open a file")
    chooser.value.set_files({"name": "a.ipynb", "mimeType": "text/plain", "buffer": text.encode()})


def test_a_notebook_runs_and_a_web_page_of_that_name_loses_nothing(app):
    choose_notebook(app, json.dumps(NOTEBOOK))
    expect(app.value("y")).to_have_text("9")
    choose_notebook(app, "<!DOCTYPE html>")
    expect(app.notice).to_contain_text("not a notebook")
    expect(app.value("y")).to_have_text("9")
