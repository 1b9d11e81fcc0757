import pytest

from tests.providers.mailing import ADDRESS


def test_an_account_is_created_tested_and_changed_and_its_secret_is_never_returned(api, serve):
    server = serve("smtp", security="tls", password="hunter2")
    created = api.post("accounts/", {"provider": "smtp", "address": ADDRESS, "settings": server.settings})
    account, url = created.json(), f"accounts/{created.json()['id']}/"
    assert (created.status_code, account["max_concurrent"], account["daily_limit"]) == (201, 3, 500)
    assert (api.post(f"{url}test/").status_code, account["read_at"]) == (200, None)
    changed = api.patch(url, {"settings": {"username": "rota"}, "daily_limit": None})
    assert (changed.json()["address"], changed.json()["daily_limit"]) == (ADDRESS, None)
    failed = api.post(f"{url}test/")
    assert (failed.status_code, failed.json()["code"]) == (409, "login_failed")
    assert not any("hunter2" in reply.text for reply in (created, changed, failed, api.get("accounts/")))
    assert [api.post(f"{url}{step}/").json()["paused"] for step in ("pause", "resume")] == [True, False]
    assert api.post(f"{url}disconnect/").json()["status"] == "disconnected"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"provider": "pigeon"}, "must be one of"),
        ({"address": "rita"}, "not a valid email address"),
        ({"address": ""}, "Enter an email address"),
        ({"name": "Rita\nBcc: x"}, "line break"),
        ({"settings": {}}, "API key: This field is required"),
        ({"settings": {"api_key": "re_1", "webhook_secret": "x"}}, "starts with whsec_"),
        ({"max_concurrent": 0}, "max_concurrent"),
    ],
)
def test_bad_input_is_a_400_that_names_the_cause(api, change, words):
    body = {"provider": "resend", "address": ADDRESS, "settings": {"api_key": "re_1"}, **change}
    reply = api.post("accounts/", body)
    assert (reply.status_code, api.get("accounts/").json()["results"]) == (400, [])
    assert words in reply.text
