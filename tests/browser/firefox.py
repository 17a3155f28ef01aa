"""A stock Firefox, driven by its own Marionette protocol. Playwright needs a patched build."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

PATIENCE_SECONDS = 60
CONTROL, ENTER, RIGHT = "\ue009", "\ue007", "\ue014"


def eventually(read, expected):
    """Waits until `read()` gives what is expected."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (found := read()) != expected:
        assert time.monotonic() < deadline, f"{found!r} never became {expected!r}"
        time.sleep(0.05)


@contextmanager
def running_firefox(profile):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    assert path, "The browser tests need firefox on PATH. `make firefox` installs it."
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')
    port = profile / "MarionetteActivePort"
    command = [path, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: port.exists() and port.read_text().strip().isdigit(), True)
            address = ("127.0.0.1", int(port.read_text()))
            with socket.create_connection(address, 2 * PATIENCE_SECONDS) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()  # its greeting
        self.send("NewSession")
        self.send("SetTimeouts", implicit=PATIENCE_SECONDS * 1000)
        self.send("SetWindowRect", width=1366, height=850)

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result.get("value", result) if isinstance(result, dict) else result

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(one => one.textContent)"
        return self.send("ExecuteScript", script=script, args=[selector])

    def click(self, text):
        """The first button that holds this text."""
        found = self.send("FindElement", using="xpath", value=f'//button[contains(., "{text}")]')
        self.send("ElementClick", id=next(iter(found.values())))

    def press(self, label, *chords):
        """In the element with this label. The keys of one chord are held down together."""
        element = self.send("FindElement", using="css selector", value=f'[aria-label="{label}"]')
        self.send("ExecuteScript", script="arguments[0].focus()", args=[element])
        actions = [
            {"type": stroke, "value": key}
            for chord in chords
            for stroke in ("keyDown", "keyUp")
            for key in chord
        ]
        self.send("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def write(self, program):
        self.press("Program text", CONTROL + "a", *program.replace("\n", ENTER))

    def shows(self, program):
        eventually(lambda: self.texts(".cm-line"), program.split("\n"))
        eventually(lambda: len(self.texts(".stage[data-settled=true]")), 1)

    def says(self, selector, text):
        eventually(lambda: text in " ".join(self.texts(selector)), True)

    def switch_to(self, tab):
        self.send("SwitchToWindow", handle=tab)
