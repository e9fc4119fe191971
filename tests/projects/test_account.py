from django.contrib.auth import get_user

from naturali.projects.services.keys import authenticate_key


def test_preferences_reach_every_page(owner, project):
    owner.client.post("/account", {"name": "Dana", "theme": "dark"})

    assert 'data-theme="dark" data-shortcuts="off"' in owner.client.get(f"/p/{project.id}/settings").text


def test_only_the_first_password_is_set_without_the_current_one(owner):
    def change(**data):
        return owner.client.post("/account/password", data).status_code

    assert change(password="first long password") == 302
    assert change(current="a wrong one", password="second long password") == 422
    assert change(current="first long password", password="second long password") == 302
    assert get_user(owner.client).check_password("second long password")


def test_an_account_key_is_shown_once_and_only_its_owner_revokes_it(owner, outsider):
    token = owner.client.post("/account/keys", {"name": "Laptop"}).context["token"]
    revoke = f"/account/keys/{authenticate_key(token).id}/delete"

    assert token not in owner.client.get("/account/keys").text
    assert outsider.client.post(revoke).status_code == 404
    owner.client.post(revoke)
    assert authenticate_key(token) is None


def test_the_start_page_opens_the_only_project_or_else_the_list(owner, project, outsider):
    assert owner.client.get("/")["Location"] == f"/p/{project.id}/"

    owner.client.post("/projects/new", {"name": "Second"})

    listed = owner.client.get("/", follow=True).context["page"]
    assert [(item.name, item.role) for item in listed] == [("Second", "owner"), ("Shop", "owner")]
