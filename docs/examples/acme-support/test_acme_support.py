from acme_support import POLICY, plugin

from naturali.plugin.testing import Host


def test_a_member_teaches_the_agent_and_a_viewer_cannot(db):
    with Host(plugin) as host:
        host.add_agent("support.bot")
        assert host.route("POST", "teach", caller="viewer").status == 403
        assert host.route("POST", "teach", caller="member").body["mine"]
        assert POLICY in host.prompt("support.bot")
