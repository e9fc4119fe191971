import re
from collections import Counter
from datetime import timedelta

import time_machine
from django.test import Client
from django.utils import timezone

from approvals.models import Approval
from memory.models import Assertion, MemoryRuleRun
from naturali.demo.seed import ensure_demo
from naturali.projects.models import Project
from naturali.turns.models import Generation
from wiki.models import Firing, ProceduralRule, Signal


def waiting_calls():
    return Approval.objects.filter(origin="tool_call").waiting().count()


def test_the_story_plays_out_as_the_tour_tells_it_and_stays_fresh(live_server, transactional_db):
    owner = ensure_demo(live_server.url)
    assert waiting_calls() == 4
    assert Approval.objects.filter(origin="rule_proposal").waiting().count() == 2
    assert ProceduralRule.objects.get(source__startswith="approval:").check_json["type"] == "called_before"
    assert (
        min(Counter(Firing.objects.values_list("verdict", flat=True))[v] for v in ("followed", "ignored")) > 5
    )
    assert {"ignored", "never_fires"} <= set(Signal.objects.values_list("kind", flat=True))
    assert {"created", "superseded"} <= set(Assertion.objects.values_list("outcome", flat=True))
    assert set(MemoryRuleRun.objects.values_list("error", flat=True)) == {""}

    client = Client()
    client.force_login(owner)
    tour = client.get(f"/p/{Project.objects.get().id}/tour").text
    assert "sample data" in tour
    links = set(re.findall(r'<a[^>]* href="(/[^"]*)"', tour))
    assert len(links) > 20
    assert {
        link: status for link in links if (status := client.get(link, follow=True).status_code) != 200
    } == {}

    turns = Generation.objects.count()
    ensure_demo(live_server.url)
    assert Generation.objects.count() == turns
    with time_machine.travel(timezone.now() + timedelta(days=3)):
        assert waiting_calls() == 0
        ensure_demo(live_server.url)
        assert waiting_calls() == 4
