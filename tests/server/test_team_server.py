"""Chromium, through nginx with the shipped configuration, to two replicas on one PostgreSQL."""

import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from epidash.project.archive import project_file, read_project
from epidash.project.record import example_project
from tests.browser.driver import Screen, free_port, running, serving
from tests.server.parts import deployed_site, nginx, provider, team_settings
from tests.support import ROOT

ANA, BEN, NEW = (f"{name}@health.example" for name in ("ana", "ben", "unverified"))
CAI, DEE = "cai@health.example", "dee@health.example"
OUTSIDER = "eve@elsewhere.example"
ESTIMATE = "2.01 (1.51"


class Replica(ExitStack):
    """Closing it stops it."""

    def __init__(self):
        super().__init__()
        self.port = free_port()

    def start(self, env):
        command = [sys.executable, "-m", "epidash", "--no-browser", "--port", str(self.port)]
        return self.enter_context(running(command, self.port, env=env))


@pytest.fixture(scope="module")
def replicas():
    """In the order in which `stay_on` numbers them."""
    with Replica() as one, Replica() as other:
        yield sorted([one, other], key=lambda replica: str(replica.port))


@pytest.fixture(scope="module")
def settings(browser, replicas, new_postgres_database, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    with ExitStack() as parts:
        people = {a: {"email": a, "email_verified": a != NEW} for a in (ANA, BEN, OUTSIDER, NEW)}
        people |= {
            "cai": {"email": CAI, "xms_edov": True},
            "next cai": {"email": CAI, "xms_edov": True},
            DEE: {"email": DEE, "email_verified": True},
        }
        env = team_settings(f"https://127.0.0.1:{port}", parts.enter_context(provider(people)))
        env["EPIDASH_DATABASE_URL"] = new_postgres_database()
        urls = [replica.start(env) for replica in replicas]
        parts.enter_context(nginx(folder, port, deployed_site(folder, port, urls)))
        yield env


class Visitor(Screen):
    def stay_on(self, replica):
        """Find a value of nginx's cookie that leads to the first or the second replica."""
        routes = {}
        for route in map(str, range(40)):
            headers = {"cookie": f"epidash_replica={route}"}
            answer = self.context.request.get(f"{self.url}/_stcore/health", headers=headers)
            routes[answer.headers["x-replica"]] = route
        value = routes[sorted(routes)[replica]]
        assert len(routes) == 2
        self.context.add_cookies([{"name": "epidash_replica", "value": value, "url": self.url}])

    def meets_the_gate(self, address):
        self.page.goto(address)
        self.page.get_by_role("button", name="Sign in").wait_for()
        assert self.settle().page.locator(".bar, .sentence, .welcome").count() == 0
        return self

    def sign_in(self, person, address=None):
        self.meets_the_gate(address or self.url).page.get_by_role("button", name="Sign in").click()
        self.page.get_by_role("button", name=person, exact=True).click()
        self.page.wait_for_url(f"{self.url}/**")
        return self

    def double_click(self, label):
        self.page.get_by_role("button", name=label).dblclick(delay=60)
        return self.settle()

    def only_link(self):
        return self.page.get_by_test_id("stCode").locator("visible=true").inner_text().strip()


@pytest.fixture
def visitor(browser, settings):
    with ExitStack() as contexts:

        def arrive(replica=0):
            new = Visitor(browser, settings["EPIDASH_URL"])
            contexts.callback(new.context.close)
            new.stay_on(replica)
            return new

        yield arrive


def test_cold_replicas_give_a_signed_out_visitor_nothing(visitor):
    first, second = visitor(0), visitor(1)
    second.meets_the_gate(f"{second.url}/projects")
    for page in sorted((ROOT / "pages").glob("*.py"), reverse=True):
        first.meets_the_gate(f"{first.url}/{page.stem}")


@pytest.mark.parametrize(("person", "reason"), [(OUTSIDER, "may not use"), (NEW, "not verified")])
def test_signing_in_is_not_enough(person, reason, visitor):
    refused = visitor().sign_in(person).reads(reason)
    assert refused.page.locator(".bar").count() == 0


def test_upload_fit_publish_share_and_revoke(visitor, settings, tmp_path):
    path, example = tmp_path / "upload.epidash", example_project("heart-disease")
    private = replace(example.data, name="private.csv", public=False)
    path.write_bytes(project_file(example.replace(data=private), "private.csv"))
    ana, ben, nobody = visitor(0), visitor(1), visitor(0)

    ana.sign_in(ANA).reads("From your data").settle().go("Projects").upload(path)
    ana.reads("“private.csv” is open").go("Fit").reads(ESTIMATE)
    ana.go("Projects").reads(f"Signed in as {ANA}")
    project = ana.page.url
    with ana.page.expect_download() as started:
        ana.click("Download this project")
    download = started.value
    assert len(read_project(download.path()).data.frame) == 3154
    briefing = ana.tab("Publish").double_click("Publish the briefing").only_link()

    ben.sign_in(BEN, briefing)
    expect(ben.page.locator("body")).to_contain_text(ESTIMATE)
    assert ben.page.url == briefing
    ben.page.goto(project)
    ben.reads("You have no project at that address")
    assert "private.csv" not in ben.page.content()

    nobody.meets_the_gate(briefing).meets_the_gate(project)
    ben.stay_on(0)
    for other in (ben, nobody):
        assert other.context.request.get(download.url).status == 403

    ana.click("Revoke")
    assert ben.page.goto(briefing).status == 404

    ana.tab("Share").reads("Sharing includes the data")
    ana.page.get_by_label("Colleagues' e-mail addresses").fill(BEN)
    offer = ana.double_click("Share a copy, with the data").only_link()
    ben = visitor(1).sign_in(BEN, offer).reads(f"{ANA} has shared “private.csv”")
    ben.double_click("Take my copy").reads("You have 1 project,")
    ben.go("Fit").reads(ESTIMATE).reads("private.csv")
    ana.click("Revoke").reads("had already taken a copy").reads(f"Who holds a copy{BEN}")

    ana.stay_on(1)
    ana.visit("fit").reads("private.csv").reads(ESTIMATE)

    command = [sys.executable, "-m", "epidash", "audit"]
    log = subprocess.check_output(command, cwd=ROOT, env=settings, text=True).splitlines()
    assert [line.split(",")[1:3] for line in log[1:]] == [
        [ANA, "downloaded data"],
        [ANA, "published"],
        [BEN, "read"],
        [ANA, "revoked"],
        [ANA, "shared"],
        [BEN, "took a copy"],
    ]
    assert "private" not in "".join(log)


def test_signing_out_ends_a_sign_in_elsewhere_too(visitor):
    here, there = (visitor(replica).sign_in(BEN).reads("From your data") for replica in (0, 1))
    with there.go("Projects").page.expect_download() as started:
        there.click("Download this project")
    assert there.context.request.get(started.value.url).status == 200
    here.go("Projects").page.get_by_role("button", name="Sign out").click()
    here.page.wait_for_url("**/end_session?**")
    assert there.context.request.get(started.value.url).status == 403
    there.reads("You have signed out")  # With no click.
    assert there.page.locator(".bar").count() == 0


@pytest.mark.validation
def test_sign_in_and_sharing_go_on_through_a_failover(visitor, replicas, settings):
    cai, dee, newcomer = (visitor(0) for _ in range(3))
    cai.sign_in("cai").reads("From your data").settle().go("Briefing")
    cai.page.get_by_label("Recommendation").fill("Fund a trial.")
    cai.click("Your text").reads("RecommendationFund a trial.")
    cai.go("Projects").tab("Share").page.get_by_label("Colleagues' e-mail addresses").fill(DEE)
    offer = cai.click("Share a copy, with the data").only_link()
    dee.meets_the_gate(offer).page.get_by_role("button", name="Sign in").click()
    at_the_provider = dee.page.get_by_role("button", name=DEE)
    at_the_provider.wait_for()

    replicas[0].close()
    try:
        at_the_provider.click()
        dee.reads(f"{CAI} has shared").settle().click("Take my copy")
        dee.go("Briefing").reads("RecommendationFund a trial.")
        with cai.page.expect_download() as started:
            cai.click("Download this project")
        assert read_project(started.value.path()).briefing.recommendation == "Fund a trial."
        cai.reads(f"Who holds a copy{DEE}")
        newcomer.sign_in("next cai", cai.page.url).reads("You have no project at that address")
        newcomer.reads("Another account used this address before")
    finally:
        replicas[0].start(settings)


@contextmanager
def proxied_without_sign_in(folder, rewrites_origin):
    port = free_port()
    with serving() as local:
        headers = {"Upgrade": "$http_upgrade", "Connection": "upgrade"}
        headers |= {"Origin": local} if rewrites_origin else {}
        passed = "".join(f"proxy_set_header {name} {value};" for name, value in headers.items())
        location = f"location / {{ proxy_pass {local}; proxy_http_version 1.1; {passed} }}"
        with nginx(folder, port, f"server {{ listen 127.0.0.1:{port}; {location} }}"):
            yield port


def test_a_bare_proxy_cannot_connect_to_a_server_without_sign_in(tmp_path):
    with proxied_without_sign_in(tmp_path, rewrites_origin=False) as port:
        origin = "https://epidash.health.example"
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://127.0.0.1:{port}/_stcore/stream", origin=origin, proxy=None)


def test_a_proxy_that_hides_every_trace_still_shows_no_local_project(browser, tmp_path):
    with proxied_without_sign_in(tmp_path, rewrites_origin=True) as port:
        page = browser.new_page()
        page.goto(f"http://team.localhost:{port}/projects")  # Chromium keeps this on loopback.
        expect(page.get_by_test_id("stMain")).to_contain_text("only the computer that it runs on")
        assert page.locator(".bar").count() == 0
        page.close()


@pytest.mark.validation
def test_a_reload_and_a_restart_return_each_tab_to_its_own_work(browser, tmp_path):
    port, env = free_port(), {"EPIDASH_DATA_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "epidash", "--no-browser", "--port", str(port)]
    path = tmp_path / "other.csv"
    path.write_bytes((ROOT / "data" / "birth-weight.csv").read_bytes())
    with running(command, port, env=env) as url:
        first = Screen(browser, url).visit("fit").choose("Exposure", "Smoking")
        second = Screen(browser, url).visit().click("Heart disease (WCGS)")
        second.reads("Adjust for").go("Data").reads("by smoking")
        second.page.reload()
        second.reads("by smoking").settle().upload(path)
        expect(second.page).not_to_have_url(re.compile(urlsplit(first.page.url).query))
        first.page.reload()
        first.reads("by smoking").settle()
    with running(command, port, env=env):
        for screen, name in ((first, "Heart disease (WCGS)"), (second, "other.csv")):
            screen.page.reload()
            screen.reads(name).settle().go("Projects").reads(f"“{name}” is open")
            screen.reads("You have 2 projects")
        first.reads("by smoking")
        for screen in (first, second):
            screen.context.close()
