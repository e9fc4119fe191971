import pytest

from wiki.services import pages, rules, spaces


@pytest.fixture
def space(api):
    return api.post("spaces", {"name": "Policies"})


@pytest.fixture
def note(api, space):
    return api.post("pages", {"space_id": space["id"], "title": "Returns", "body": "Within thirty days."})


@pytest.fixture
def visit(owner):
    def visit(path, data=None, person=owner):
        url = f"/p/{owner.project.id}/{path}"
        return person.client.get(url) if data is None else person.client.post(url, data, follow=True)

    return visit


def recalled(api, query, **owner):
    results = api.post("knowledge/search", {"query": query, "include_documents": True, **owner})["results"]
    return [result["page_id"] for result in results]


def test_search_and_recall_follow_a_page_through_its_life(api, note):
    assert recalled(api, "thirty") == [note["id"]]
    successor = api.post(f"pages/{note['id']}/supersede", {"body": "Within thirty working days."})
    assert (successor["title"], successor["space_id"]) == ("Returns", note["space_id"])
    assert (
        recalled(api, "thirty")
        == [page["id"] for page in api.get("pages?q=thirty")["data"]]
        == [successor["id"]]
    )
    api.delete(f"pages/{successor['id']}")
    assert recalled(api, "thirty") == []


def test_a_spaces_scope_covers_its_notes_and_its_new_rules(api, space, note):
    api.patch(f"spaces/{space['id']}", {"scope": {"tenant": "acme"}})
    assert (recalled(api, "thirty"), recalled(api, "thirty", tenant="acme")) == ([], [note["id"]])
    rule = api.post("pages", {"space_id": space["id"], "type": "rule", "body": "Always be brief."})
    assert api.get(f"rules/{rule['id']}")["scope"] == {"tenant": "acme"}
    assert recalled(api, "brief", tenant="acme").count(rule["id"]) == 0


def test_bad_writes_are_refused_and_lose_nothing(api, outsider, viewer, space, note):
    url = f"pages/{note['id']}"
    assert api.delete(f"spaces/{space['id']}", expect=409)["error"]["code"] == "SPACE_HAS_DEPENDENTS"
    api.patch(url, {"type": "rule"}, expect=400)
    api.patch(url, {"space_id": outsider.api.post("spaces", {"name": "Theirs"})["id"]}, expect=400)
    api.post(f"{url}/supersede", expect=400)
    api.post(f"{url}/restore", {"version": 10**30}, expect=404)
    api.post("spaces", {"name": "Everywhere", "scope": {"global": True}}, expect=403)
    viewer.api.patch(url, {"body": "Mine"}, expect=403)
    outsider.api.get(url, expect=404)
    assert api.get(url) == note


def test_markdown_is_rendered_and_html_stays_text(api, visit, note):
    api.patch(f"pages/{note['id']}", {"body": "**Bold** <script>alert(1)</script> [x](javascript:alert(1))"})
    html = visit(f"wiki/pages/{note['id']}").text
    assert "<strong>Bold</strong> &lt;script&gt;" in html
    assert 'href="javascript' not in html


def test_two_editors_get_a_conflict_with_their_text_kept(api, visit, note):
    path = f"wiki/pages/{note['id']}/edit"
    mine = {"title": "Returns", "body": "Mine.", "space_id": note["space_id"], "type": "note"}
    api.patch(f"pages/{note['id']}", {"body": "Theirs."})
    conflict = visit(path, mine | {"expected_version": 1})
    assert conflict.status_code == 409
    assert all(
        part in conflict.text for part in ("<ins>Theirs.</ins>", "Mine.</textarea>", 'version" value="2"')
    )
    assert api.get(f"pages/{note['id']}")["body"] == "Theirs."
    assert "Mine." in visit(path, mine | {"expected_version": 2}).text


def test_history_shows_diffs_and_restores(api, visit, note):
    api.patch(f"pages/{note['id']}", {"body": "Within sixty days."})
    history = f"wiki/pages/{note['id']}/history"
    assert "<del>Within thirty days.</del><ins>Within sixty days.</ins>" in visit(history).text
    assert visit(f"{history}/1/restore", {"expected_version": 1}).status_code == 409
    assert "Within thirty days." in visit(f"{history}/1/restore", {"expected_version": 2}).text


def test_spaces_and_pages_are_made_found_and_deleted_in_the_browser(visit):
    space = visit("wiki/spaces/new", {"name": "Help", "type": "wiki"}).context["space"]
    fields = {"title": "Größen", "body": "Ärmel: 60 cm", "space_id": space.pk, "type": "document"}
    note = visit(f"wiki/spaces/{space.pk}/pages/new", fields).context["note"]
    assert "Ärmel: 60 cm" in visit("wiki?q=ärmel").text
    assert "No page matches" in visit("wiki?q=%25").text
    assert "still holds 1 page" in visit(f"wiki/spaces/{space.pk}/delete", {}).text
    visit(f"wiki/pages/{note.pk}/delete", {})
    assert "No spaces yet" in visit(f"wiki/spaces/{space.pk}/delete", {}).text


def test_a_rules_page_shows_its_firings_and_retires_it(api, visit, viewer, play):
    id = api.post("rules", {"text": 'Trigger: user mentions "refund"\nAction: Say sorry.'})["id"]
    trace_id = play("A refund, please").reply().trace_id
    assert trace_id in visit(f"rules/{id}").text
    assert "Deactivate" not in visit(f"rules/{id}", person=viewer).text
    assert "Activate" in visit(f"rules/{id}/status", {"status": "inactive"}).text
    assert "Say sorry." not in visit("rules").text
    assert "Say sorry." in visit("rules?status=inactive&trigger=keyword&source=manual&q=sorry").text
    visit(f"rules/{id}/delete", {})
    assert "This rule was deleted" in visit(f"rules/{id}").text


def test_lists_take_as_many_queries_for_50_rows_as_for_2(
    owner, actor, agent, space, note, count_queries, play, visit, run_jobs
):
    def add(numbers):
        for n in numbers:
            rule = {"trigger": {"type": "always"}, "action": f"Say {n}.", "scope": {"agent_id": agent.id}}
            rules.create_rule(actor=actor, fields=rule | {"space_id": space["id"]})
            spaces.create_space(actor=actor, fields={"name": f"Space {n}"})
            pages.update_page(actor=actor, page_id=note["id"], fields={"body": f"Day {n}"})

    def counts():
        visit("rules/backtest", {})
        run_jobs()
        paths = [
            "rules",
            "rules/backtest",
            "wiki",
            f"wiki/spaces/{space['id']}",
            f"wiki/pages/{note['id']}/history",
        ]
        return [count_queries(owner, f"/p/{actor.project_id}/{path}") for path in paths]

    play("Hello").reply()
    add(range(2))
    few = counts()
    add(range(2, 50))
    assert counts() == few


def test_a_deleted_agents_space_does_not_fall_open_to_every_agent(api, visit, agent):
    space = api.post("spaces", {"name": "Private", "scope": {"agent_id": agent.id}})
    api.delete(f"agents/{agent.id}")
    assert f'value="{agent.id}" selected' in visit(f"wiki/spaces/{space['id']}/edit").text
