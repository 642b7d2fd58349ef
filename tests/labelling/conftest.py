import os
import shutil
import threading
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
from labelling_browsers import Tab, running_firefox
from labelling_fakes import Fits, write_picture

from hogdet.labelling import guard, learner, project
from hogdet.labelling.server import Server


@pytest.fixture
def folder(tmp_path):
    """Five pictures that look alike, though no two have the same pixels."""
    for number, name in enumerate("abcde"):
        write_picture(tmp_path / "photos" / f"{name}.png", (0.96, 0.9, 0.8, 0.3 - number / 100))
    return tmp_path / "photos"


@pytest.fixture
def fits():
    return Fits()


@pytest.fixture
def serving(fits, monkeypatch, tmp_path_factory):
    """A real server on a free port, with the fake learners."""
    home = tmp_path_factory.mktemp("state")
    monkeypatch.setattr(guard, "user_state_path", lambda *_, **__: home)
    monkeypatch.setattr(learner, "QUIET_SECONDS", 0.02)
    monkeypatch.setattr(project, "WATCH_SECONDS", 0.1)

    @contextmanager
    def serving(source, like=None):
        """`like` is an earlier address, whose port is used again."""
        opened = project.Project(source, make_learner=fits.learner)
        server = Server(opened, urlsplit(like).port if like else 0)
        thread = threading.Thread(target=server.serve_project)
        thread.start()
        try:
            yield server.address
        finally:
            server.should_exit = True
            thread.join()

    return serving


@pytest.fixture
def serve(serving):
    with ExitStack() as stack:
        yield lambda source: stack.enter_context(serving(source))


def installed(*names):
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on the PATH")
    return program


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    program = installed("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = installed("firefox-esr", "firefox")
    with running_firefox(program, tmp_path_factory.mktemp("firefox")) as browser:
        yield browser


@pytest.fixture
def visit(request):
    """Opens a tab, in Chromium unless the test is given "firefox". No script may fail."""
    if getattr(request, "param", None) == "firefox":
        browser = request.getfixturevalue("firefox")
        profile = browser.send("browser.createUserContext")["userContext"]
        browser.errors.clear()
        yield lambda address: Tab(browser.new_page(profile), address)
        assert not browser.errors
        browser.send("browser.removeUserContext", userContext=profile)
        return
    clipboard = ["clipboard-read", "clipboard-write"]
    context = request.getfixturevalue("chromium").new_context(permissions=clipboard)
    errors, hosts = [], set()
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("dialog", lambda dialog: dialog.accept())
    context.on("request", lambda sent: hosts.add(urlsplit(sent.url.removeprefix("blob:")).hostname))
    yield lambda address: Tab(context.new_page(), address)
    context.close()
    assert not errors
    assert hosts == {"127.0.0.1"}
