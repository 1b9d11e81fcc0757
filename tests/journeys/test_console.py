from playwright.sync_api import expect

from tests.browser import assert_accessible
from tests.factories import new_application, queued
from tests.people import new_member, new_user
from tests.waiting import wait_for_state
from tests.working import now


def test_ops_resolve_a_send_whose_acknowledgement_was_lost(owner, smtp, mailbox, cluster, new_page):
    smtp.fail("hang_up")
    application = queued(owner, new_application(owner, mailbox))
    wait_for_state(application.job, "needs_verification")
    (mail,) = smtp.received

    page = new_page(new_member("ops"))
    page.goto("/admin/")
    assert_accessible(page)
    page.get_by_role("link", name="1 to verify").click()
    assert_accessible(page)
    page.get_by_role("link", name="Zoë Sample for Engineer").click()
    expect(page.get_by_text(mail.message["Message-ID"], exact=True)).to_be_visible()
    assert_accessible(page)

    page.get_by_label("Evidence").fill("It is in the mail server's log")
    page.get_by_role("button", name="Sent", exact=True).click()
    expect(page.get_by_text("Nothing to verify")).to_be_visible()
    assert (now(application.job).state, len(smtp.received)) == ("done", 1)

    page.goto("/admin/ledger/job/")
    assert_accessible(page)
    operator = new_page(new_user(is_superuser=True))
    operator.goto("/admin/")
    operator.get_by_label("Reason for entering Test Agency").fill("They asked for help")
    operator.get_by_role("button", name="Enter").click()
    expect(operator.get_by_role("button", name="Leave this workspace")).to_be_visible()
    assert_accessible(operator)
