"""Headless Firefox, driven by WebDriver BiDi, which it speaks itself. Debian 12 has no geckodriver."""
import base64
import json
import os
import subprocess
import tempfile
from pathlib import Path

from browser import PATIENCE, Browser, wait_until
from web_socket import WebSocket

# Under remote control it turns off updates, telemetry and most else by itself.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "ui.systemUsesDarkTheme": 0,
}
KEYS = {"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue006", "Control": "\ue009", "Escape": "\ue00c",
        "ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}


class Firefox(Browser):
    def __init__(self):
        super().__init__()
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        profile = Path(self.profile.name)
        (profile / "user.js").write_text("".join(f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()))
        environment = {**os.environ, "HOME": str(profile), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1", "MOZ_CRASHREPORTER_DISABLE": "1"}
        self.process = subprocess.Popen(["firefox-esr", "--headless", "--no-remote", "--profile", profile,
                                         "--remote-debugging-port", "0", "about:blank"],
                                        env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            self.connect(profile / "WebDriverBiDiServer.json")
        except BaseException:
            self.process.kill()
            raise

    def connect(self, announcement):
        def port():
            assert self.process.poll() is None, "Firefox has ended"
            try:
                return json.loads(announcement.read_text())["ws_port"]
            except (FileNotFoundError, json.JSONDecodeError):
                return None

        self.socket = WebSocket(wait_until(port, "Firefox listens"), "/session", PATIENCE)
        self.call("session.new", capabilities={})
        # The first tab has the keyboard's focus in its address bar.
        self.context = self.call("browsingContext.create", type="tab")["context"]
        self.call("session.subscribe", contexts=[self.context],
                  events=["log.entryAdded", "browsingContext.userPromptOpened", "network.beforeRequestSent"])

    def close(self):
        self.socket.close()
        self.process.kill()  # Its own processes follow it, and its profile is of no further use.
        self.process.wait(PATIENCE)
        self.profile.cleanup()

    def send(self, message):
        self.socket.send(json.dumps(message))

    def receive(self):
        return json.loads(self.socket.receive())

    def load(self, url):
        self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def reload(self):
        self.call("browsingContext.reload", context=self.context, wait="complete")

    def value(self, expression):
        answer = self.call("script.evaluate", expression=f"Promise.resolve({expression}).then(value => JSON.stringify(value ?? null))",
                           target={"context": self.context}, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def perform(self, device, actions):
        self.call("input.performActions", context=self.context, actions=[{"type": device, "id": device, "actions": actions}])

    def click_at(self, x, y):
        self.perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, {"type": "pointerDown", "button": 0},
                                 {"type": "pointerUp", "button": 0}])

    def press(self, *keys):
        self.perform("key", [{"type": kind, "value": KEYS.get(key, key)} for key in keys for kind in ("keyDown", "keyUp")])

    def paste(self):
        self.perform("key", [{"type": kind, "value": key} for kind in ("keyDown", "keyUp") for key in (KEYS["Control"], "v")])

    def resize(self, width, height):
        self.call("browsingContext.setViewport", context=self.context, viewport={"width": width, "height": height})

    def screenshot(self):
        return base64.b64decode(self.call("browsingContext.captureScreenshot", context=self.context)["data"])

    def complaints(self):
        return self.seen("log.entryAdded", "browsingContext.userPromptOpened")

    def requests(self):
        return [event["request"]["url"] for event in self.seen("network.beforeRequestSent")]
