from memory.services.documents import index_document, remove_document
from wiki.models import Page


def sync_index(page: Page) -> None:
    """Let agents recall a current note or document, within its space's scope."""
    if page.status != Page.Status.ACTIVE or page.space is None:
        remove_document(project_id=page.project_id, page_id=page.id)
        return
    index_document(
        project_id=page.project_id,
        page_id=page.id,
        title=page.title,
        body=page.body,
        tenant=page.space.tenant,
        end_user=page.space.end_user,
        agent_id=page.space.agent_id,
        agent_role=page.space.role,
    )
