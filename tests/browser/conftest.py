import pytest

from tests.browser.driver import Screen, serving


@pytest.fixture(scope="session")
def server(browser):
    with serving() as url:
        yield url


@pytest.fixture
def screen(browser, server):
    screen = Screen(browser, server)
    yield screen
    crashes = screen.page.get_by_test_id("stException").count()
    screen.context.close()
    assert (crashes, screen.outside) == (0, [])
