"""Ways to read and work the page, in a browser and by its server's calls."""

import http.client
import json
import re
from pathlib import Path
from urllib.parse import urlsplit

LONG = "The Standing Committee of the Ministry of Agriculture and Fisheries, division "
POST = "Wheat, barley, tractor, harvest, meadow, cattle, plough, orchard, barn, sheep, pasture."


def column(page, place):
    return page.locator(f"#rows td:nth-child({place})").all_inner_texts()


def names(page, figure):
    """Without a group's number of documents."""
    found = page.locator(f"#{figure} .name").all_text_contents()
    return [re.sub(r" \([\d,]+\)$", "", name) for name in found]


def topics_of(run):
    return json.loads((run / "topics.json").read_text(encoding="utf-8"))


def topic_with(run, word):
    return next(topic["topic"] for topic in topics_of(run) if word in topic["words"][:12])


def choose(page, number):
    page.click(f"#rows a[href='#topic={number}']")


def search(page, text):
    page.fill("#search", text)
    page.locator("#found", has_text=text if text[0] == '"' else f"“{text}”").wait_for()
    return page.inner_text("#found")


def saved(page, button, folder):
    with page.expect_download() as waiting:
        page.click(button)
    waiting.value.save_as(path := Path(folder) / waiting.value.suggested_filename)
    return path


def said(page, words):
    """Wait until the bar at the foot says these words."""
    page.locator("#said", has_text=words).wait_for()


class RefusedError(Exception):
    pass


class Client:
    def __init__(self, address):
        self.address, self.host = address, urlsplit(address).netloc
        self.token = address.split("token=")[1]

    def sent(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.host)
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        return response, text

    def __call__(self, name, **given):
        key = f"Bearer {self.token}"
        response, text = self.sent("POST", f"/api/{name}", json.dumps(given), Authorization=key)
        if response.status != 200:
            raise RefusedError(f"{response.status} {text}")
        return json.loads(text)

    def code(self, place, code, was=None):
        (text,) = (t for t in self("sheet", place=place)["texts"] if t["place"] == place)
        return self("code", place=place, stamp=text["draw"], code=code, was=was)
