from django.db import transaction

from naturali.core.actor import Actor, Can
from naturali.projects.services import projects
from wiki.services.upkeep import release_global_rules


@transaction.atomic
def delete_project(*, actor: Actor) -> None:
    """With its global rules, which other projects are following."""
    actor.require(Can.OWN)
    release_global_rules(actor=actor)
    projects.delete_project(actor=actor)
