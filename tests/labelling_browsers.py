"""A tab of the labelling page, in Chromium or Firefox, used with the mouse and the keys.

Playwright drives Chromium. It needs a Firefox of its own, so the system's is driven through
WebDriver BiDi, with as much of Playwright's interface as `Tab` uses.
"""

import json
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace

from labelling_fakes import SIZE
from websockets.sync.client import connect

PATIENCE_SECONDS = 30
QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.update.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "toolkit.telemetry.enabled": False,
}
WEBDRIVER_KEYS = {
    **{"Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008", "Control": "\ue009", "Alt": "\ue00a"},
    **{"Escape": "\ue00c", "ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014"},
    **{"ArrowDown": "\ue015", "Delete": "\ue017"},
}


def eventually(get, expected=True):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (found := get()) != expected and time.monotonic() < deadline:
        time.sleep(0.03)
    assert found == expected, f"{found!r} is not {expected!r}"


class Tab:
    """Points are in the picture's pixels."""

    def __init__(self, page, address):
        self.page = page
        page.goto(address)
        self.settle()

    def each(self, selector, value):
        found = f"[...document.querySelectorAll({json.dumps(selector)})].map((node) => {value})"
        return self.page.evaluate(f"new Promise(requestAnimationFrame).then(() => {found})")

    def text(self, selector):
        return "|".join(self.each(selector, "node.checkVisibility() ? node.textContent : ''"))

    def shows(self, selector, text):
        eventually(lambda: text if text in (found := self.text(selector)) else found, text)

    def has(self, **counts):
        """Waits for so many boxes of each kind."""
        eventually(lambda: {k: len(self.each(f"#overlay .{k}", "0")) for k in counts}, counts)

    def settle(self):
        """Waits until the picture is there, and the model has had its look."""
        eventually(lambda: self.each("#standing:not([hidden]), #hint:not(.busy)", "0"), [0, 0])

    def place_of(self, selector):
        return self.each(selector, "node.getBoundingClientRect().toJSON()")[0]

    def at(self, x, y):
        picture = self.place_of("#picture")
        scale = picture["width"] / SIZE[0]
        return picture["x"] + x * scale, picture["y"] + y * scale

    def point(self, x, y):
        self.page.mouse.move(*self.at(x, y))

    def drag(self, x0, y0, x1, y1, button="left"):
        self.drag_on_screen(self.at(x0, y0), self.at(x1, y1), button)

    def drag_on_screen(self, start, end, button="left"):
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*end)
        self.page.mouse.up(button=button)

    def click(self, x, y, button="left"):
        self.drag(x, y, x, y, button)

    def use(self, selector):
        place = self.place_of(selector)
        middle = place["x"] + place["width"] / 2, place["y"] + place["height"] / 2
        self.drag_on_screen(middle, middle)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, count(), []
        prompts = {"unhandledPromptBehavior": {"default": "accept", "beforeUnload": "accept"}}
        self.send("session.new", capabilities={"alwaysMatch": prompts})
        self.send("session.subscribe", events=["log.entryAdded"])

    def send(self, method, **params):
        own = next(self._ids)
        self._socket.send(json.dumps({"id": own, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(PATIENCE_SECONDS))).get("id") != own:
            if message.get("params", {}).get("type") == "javascript":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def new_page(self, profile):
        made = self.send("browsingContext.create", type="window", userContext=profile)
        return FirefoxPage(self, made["context"])


class FirefoxPage:
    def __init__(self, browser, context):
        self._send = lambda method, **params: browser.send(method, context=context, **params)
        self._browser, self._context = browser, context
        self._send("browsingContext.setViewport", viewport={"width": 1280, "height": 720})
        self.keyboard = SimpleNamespace(press=self._press)
        self.mouse = SimpleNamespace(
            move=lambda x, y: self._point(type="pointerMove", x=x, y=y),
            down=lambda button: self._point(type="pointerDown", button=2 * (button == "right")),
            up=lambda button: self._point(type="pointerUp", button=2 * (button == "right")),
        )

    def goto(self, url):
        self._send("browsingContext.navigate", url=url, wait="complete")

    def reload(self):
        self._send("browsingContext.reload", wait="complete")

    def close(self):
        self._send("browsingContext.close")

    def bring_to_front(self):
        self._send("browsingContext.activate")

    def evaluate(self, code):
        as_text = f"Promise.resolve({code}).then((value) => JSON.stringify(value ?? null))"
        answer = self._browser.send(
            "script.evaluate",
            expression=as_text,
            target={"context": self._context},
            awaitPromise=True,
        )
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def _point(self, **action):
        self._act("pointer", [action])

    def _press(self, chord):
        keys = [WEBDRIVER_KEYS.get(key, key) for key in (chord.split("+") if chord != "+" else "+")]
        downs = [{"type": "keyDown", "value": key} for key in keys]
        self._act("key", downs + [{"type": "keyUp", "value": key} for key in keys[::-1]])

    def _act(self, kind, actions):
        self._send("input.performActions", actions=[{"type": kind, "id": kind, "actions": actions}])


@contextmanager
def running_firefox(program, profile):
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in QUIET_FIREFOX.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            file = profile / "WebDriverBiDiServer.json"
            eventually(lambda: file.exists() and file.read_text().strip().endswith("}"))
            port = json.loads(file.read_text())["ws_port"]
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
