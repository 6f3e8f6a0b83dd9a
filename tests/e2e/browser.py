"""Opens wallpath's pages in headless Chromium."""
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import Json
from selenium.webdriver import ActionChains, Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.remote.webelement import WebElement

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--window-size=1280,1000"]

COUNT_PIXELS = """
const [colour, done] = arguments, canvas = document.querySelector("canvas");
const wanted = getComputedStyle(canvas).getPropertyValue(`--${colour}`).trim().slice(1);
requestAnimationFrame(() => requestAnimationFrame(() => {
  const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  const words = new DataView(pixels.buffer);
  let count = 0;
  for (let at = 0; at < pixels.length; at += 4)
    count += words.getUint32(at) === parseInt(`${wanted}ff`, 16);
  done(count);
}));
"""


def page_data(path: str) -> Json:
    """The data that a page holds."""
    found = re.search(r'id="data">(.*?)</script>', Path(path).read_text(encoding="utf-8"))
    assert found
    data: Json = json.loads(found[1])
    return data


class Browser:
    def __init__(self, driver: Chrome) -> None:
        self.driver = driver

    def open(self, path: str, scheme: str = "light") -> None:
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.driver.get(Path(path).resolve().as_uri())

    def script(self, source: str, *arguments: object) -> Any:
        return self.driver.execute_script(source, *arguments)  # type: ignore[no-untyped-call]

    def all(self, selector: str) -> list[WebElement]:
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector: str) -> list[str]:
        return list(self.script("return [...document.querySelectorAll(arguments[0])]"
                                ".map((element) => element.textContent)", selector))

    def text(self, selector: str) -> str:
        return self.texts(selector)[0]

    def find(self, selector: str, words: str = "") -> WebElement:
        """The first such element that holds the words, scrolled into sight."""
        found = [words in text for text in self.texts(selector)]
        assert any(found), f"no {selector} with '{words}'"
        element = self.all(selector)[found.index(True)]
        self.script("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def actions(self) -> Any:
        return ActionChains(self.driver, duration=0)  # type: ignore[no-untyped-call]

    def press(self, *keys: str) -> None:
        self.actions().send_keys(*keys).perform()

    def pixels(self, colour: str) -> int:
        """How many of the timeline's pixels have a colour of colours.css."""
        return int(self.driver.execute_async_script(COUNT_PIXELS, colour))

    def complaints(self) -> list[str]:
        """Errors in scripts, and whatever the content security policy refused, since last asked."""
        entries = self.driver.get_log("browser")  # type: ignore[no-untyped-call]
        return [entry["message"] for entry in entries if entry["level"] == "SEVERE"]


@contextmanager
def chromium() -> Iterator[Browser]:
    options = ChromeOptions()
    options.binary_location = shutil.which("chromium") or "chromium"
    # Chromium refuses to start its sandbox as root.
    options.arguments.extend(FLAGS + ["--no-sandbox"] * (os.geteuid() == 0))
    driver = Chrome(service=Service(shutil.which("chromedriver") or "chromedriver"),
                    options=options)
    try:
        yield Browser(driver)
    finally:
        driver.quit()
