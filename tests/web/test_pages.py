import pytest

HTMX = {"HX-Request": "true"}


def test_a_visitor_signs_in_and_is_brought_back(client, project):
    response = client.get(f"/p/{project.id}/settings")

    assert response["Location"] == f"/sign-in?next=/p/{project.id}/settings"


def test_an_expired_login_under_htmx_returns_to_the_open_page_not_the_fragment(client, project):
    response = client.get(
        f"/p/{project.id}/settings/keys", headers=HTMX | {"HX-Current-URL": "http://testserver/open?a=1"}
    )

    assert (response.status_code, response["HX-Redirect"]) == (401, "/sign-in?next=/open%3Fa%3D1")


def test_an_outsider_cannot_tell_the_project_from_a_missing_one(outsider, project):
    real, missing = (outsider.client.get(f"/p/{id}/settings") for id in (project.id, "proj_none"))

    assert (real.status_code, missing.status_code) == (404, 404)
    assert project.name not in real.text


@pytest.mark.parametrize(("headers", "content_type"), [({}, "text/html"), (HTMX, "text/plain")])
def test_too_low_a_role_is_told_whom_to_ask(member, project, headers, content_type):
    response = member.client.get(f"/p/{project.id}/settings/keys", headers=headers)

    assert response.status_code == 403
    assert response["Content-Type"].startswith(content_type)
    assert "ask an admin" in response.text


def test_pages_forbid_inline_code_and_vary_by_htmx(owner, project):
    response = owner.client.get(f"/p/{project.id}/settings")

    assert response["Content-Security-Policy"].startswith("default-src 'self';")
    assert "HX-Request" in response["Vary"]


@pytest.mark.parametrize("path", ["settings/audit?q=a%00", "settings/secrets/a%00"])
def test_a_nul_in_the_address_is_refused(owner, project, path):
    assert owner.client.get(f"/p/{project.id}/{path}").status_code == 400


def test_an_unknown_address_gets_our_own_page(client, db):
    response = client.get("/nowhere")

    assert response.status_code == 404
    assert "There is no page at this address." in response.text


def test_a_demo_project_is_labelled_as_sample_data(owner, project):
    assert "sample data" not in owner.client.get(f"/p/{project.id}/settings").text
    project.is_demo = True
    project.save()

    assert "sample data" in owner.client.get(f"/p/{project.id}/settings").text
