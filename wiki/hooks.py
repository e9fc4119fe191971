"""How code above the wiki, such as plugins, hears of rules that come and go.

Both are sent inside the writing transaction, with `rule` and `actor`. A change of status sends neither.
"""

from django.dispatch import Signal

rule_added = Signal()
rule_removed = Signal()  # `rule` is still as it was
