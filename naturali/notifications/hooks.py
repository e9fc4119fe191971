from naturali.core.erasure import Erasure
from naturali.core.hooks import Hooks
from naturali.notifications.services import announcing


class NotificationsHooks(Hooks):
    def erase_end_user(self, erasure: Erasure) -> None:
        about_ids = erasure.turn_ids | erasure.approval_ids | erasure.signal_ids
        announcing.erase_end_user(**erasure.owner, about_ids=about_ids)
