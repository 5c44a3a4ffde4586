"""The web page in headless Chromium, for the tests, the benchmark and the README's picture."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

# Only a hang comes near this.
TIMEOUT_S = 60
WIDTH, HEIGHT = 1440, 810

# It talks to nothing but the page's server.
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*",
    "--no-first-run",
    "--no-proxy-server",
]


def program(name: str, package: str) -> str:
    if path := shutil.which(name):
        return path
    raise FileNotFoundError(f"{name} is missing; install {package}")


class Browser:
    """Each method that looks for something waits until it is there."""

    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium", "chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        # Its sandbox does not run as root.
        options.arguments.extend(FLAGS + ["--no-sandbox"] * (os.geteuid() == 0))
        service = Service(program("chromedriver", "chromium-driver"))
        self.driver = webdriver.Chrome(service=service, options=options)
        self.wait = WebDriverWait(self.driver, TIMEOUT_S, 0.05, [StaleElementReferenceException])
        self.resize(WIDTH, HEIGHT)

    def close(self) -> None:
        self.driver.quit()

    def resize(self, width: int, height: int) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def open(self, url: str) -> None:
        self.driver.get("about:blank")
        self.driver.get(url)
        self.find("#map .box")

    def all(self, selector: str) -> list[WebElement]:
        """What is there now."""
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector: str) -> WebElement:
        found: list[WebElement] = self.wait.until(lambda _: self.all(selector), f"no {selector}")
        return found[0]

    def gone(self, selector: str) -> None:
        self.wait.until(lambda _: not self.all(selector), f"{selector} is still there")

    def sees(self, selector: str, text: str) -> None:
        self.wait.until(lambda _: text in self.find(selector).text, f"no '{text}' in {selector}")

    def press(self, label: str) -> None:
        button = f"//button[.='{label}' and not(@aria-disabled)]"
        self.wait.until(lambda _: self.driver.find_element(By.XPATH, button), label).click()

    def pick(self, node: str) -> None:
        self.find(f'#map [data-name="{node}"]').click()

    def save(self, path: Path) -> None:
        path.write_bytes(self.driver.get_screenshot_as_png())
