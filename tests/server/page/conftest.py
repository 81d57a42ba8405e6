"""The page, in one Chromium that all these tests share."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from server.hosting import hosted
from server.page.scripted_style import scripted_styles
from server.page.user import DESKTOP, PHONE, User, visit

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="package")
def scripted_url():
    with hosted(scripted_styles()) as address:
        yield address


@pytest.fixture
def page(browser, url):
    """With the tiny models."""
    with visit(browser, url, PHONE) as page:
        yield page


@pytest.fixture
def phone(browser, scripted_url):
    with visit(browser, scripted_url, PHONE) as page:
        yield User(page)


@pytest.fixture(params=["pointer on a phone", "keyboard on a desktop"])
def user(browser, scripted_url, request):
    with visit(browser, scripted_url, PHONE if "phone" in request.param else DESKTOP) as page:
        yield User(page, keyboard="keyboard" in request.param)
