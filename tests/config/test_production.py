import httpx
import pytest

from tests.installations import status_of
from tests.servers.ports import unused_port
from tests.waiting import wait_until

PRODUCTION = {
    "SENDONCE_ENV": "production",
    "SENDONCE_SECRET_KEY": "a key for this test only " * 3,
    "SENDONCE_URL": "https://sendonce.example",
}


def test_production_passes_djangos_deployment_checks(installation):
    checked = installation.run("check", "--deploy", "--fail-level=WARNING", **PRODUCTION)
    assert checked.returncode == 0, checked.stderr


@pytest.mark.parametrize("missing", ["SENDONCE_SECRET_KEY", "SENDONCE_URL"])
@pytest.mark.parametrize("command", ["up", "web", "worker"])
def test_production_refuses_to_start_without_what_it_needs(installation, command, missing):
    refused = installation.run(command, **{**PRODUCTION, missing: ""})
    assert refused.returncode == 1 and missing in refused.stderr
    assert not installation.data_dir.exists()


def test_production_serves_its_own_name_over_https_and_probes_by_address(installation, db, database_url):
    port = unused_port()
    installation.start("web", "--port", port, "--processes=1", DATABASE_URL=database_url, **PRODUCTION)
    url = f"http://127.0.0.1:{port}"
    wait_until(lambda: status_of(f"{url}/healthz") == 200)

    def get(path, host="sendonce.example", scheme="https"):
        return httpx.get(url + path, headers={"Host": host, "X-Forwarded-Proto": scheme}, timeout=60)

    assert get("/accounts/login/", scheme="http").headers["Location"].startswith("https://sendonce.example/")
    assert get("/accounts/login/", host="other.example").status_code == 400
    login = get("/accounts/login/")
    assert "Secure" in login.headers["Set-Cookie"] and "max-age" in login.headers["Strict-Transport-Security"]
    assert get("/static/css/base.css").status_code == 200


def test_an_inline_script_does_not_run(page):
    response = page.goto("/accounts/login/")
    policy = response.headers["content-security-policy"]
    assert "script-src 'self';" in policy and "unsafe" not in policy

    other = page.context.new_page()  # The fixture's own page would fail the test for the blocked script.
    other.goto("/accounts/login/")
    other.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert other.evaluate("typeof ran") == "undefined"


def test_an_upload_past_every_limit_is_refused_before_it_is_read(api, web):
    huge = {"CONTENT_LENGTH": str(2**30)}
    assert api.post("imports/", **huge).json()["code"] == "too_large"
    assert web.post("/candidates/", **huge).status_code == 413
