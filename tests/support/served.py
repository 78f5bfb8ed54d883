"""Starts `tdsim --serve` on loopback, and calls it as its pages do."""

import html
import os
import re
import subprocess
import sys
import tempfile
import time

import httpx
import psutil
from paths import ROOT

_WITH_RATION = """\
import sys
from tdsim.shell.cli import main
from tdsim.workbench import limits
limits.IN_CLASS = limits.Ration{}
sys.exit(main())
"""


class Server:
    """`ration` stands in for that of a class, so that a test can reach a limit quickly."""

    def __init__(self, *options, ration=None, cwd=ROOT):
        program = ["-c", _WITH_RATION.format(ration)] if ration else ["-m", "tdsim"]
        call = [sys.executable, *program, "--serve", "--port", "0", *map(str, options)]
        self._state = tempfile.TemporaryDirectory()  # or a test would add to your own progress
        env = os.environ | {"XDG_STATE_HOME": self._state.name}
        self.process = subprocess.Popen(
            call, stdout=subprocess.PIPE, encoding="utf-8", cwd=cwd, env=env
        )
        self.printed = ""
        for line in self.process.stdout:
            self.printed += line
            if "Ctrl-C" in line:
                break
        self.link, *others = re.findall(r"http://\S+", self.printed)
        self.teacher_link = others[0] if others else None
        self.root = self.link.partition("/?")[0]

    def workers(self):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=60)
        self._state.cleanup()

    def visitor(self, link=None):
        return Visitor(self.root, link or self.link)

    def student(self, name, code=""):
        (visitor := self.visitor()).join(name, code).raise_for_status()
        return visitor


class Visitor(httpx.Client):
    """One browser."""

    def __init__(self, root, link):
        super().__init__(base_url=root, timeout=300, trust_env=False, verify=False)
        self.get(link).raise_for_status()
        self._after = 0

    def join(self, name, code=""):
        return self.post("/api/join", json={"name": name, "code": code})

    def ask(self, job, **values):
        return self.post(f"/api/do/{job}", json=values)

    def do(self, job, **values):
        response = self.ask(job, **values)
        assert response.status_code == 200, response.text
        return response.json()

    def news(self):
        return self.get("/api/news").json()

    def new_cards(self):
        cards = self.get("/api/news", params={"after": self._after}).json()["cards"]
        self._after = cards[-1]["id"] if cards else self._after
        return cards

    def run(self, text, space="own", session=""):
        """The words that it adds to the transcript."""
        self.new_cards()
        self.do("run", space=space, session=session, text=text)
        return words("".join(card["html"] for card in self.new_cards()))


def words(markup):
    spaced = re.sub(r"</(td|th|p|pre|li|h\d)>", " ", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", spaced)).split())


def until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value
