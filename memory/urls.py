from django.urls import path

from memory.views import conflicts, ledger, memories, rules, stores, transfer

app_name = "memory"
urlpatterns = [
    path("memory", stores.show_stores, name="stores"),
    path("memory/stores/new", stores.new_store, name="store-new"),
    path("memory/stores/<store_id>", memories.show_memories, name="store"),
    path("memory/stores/<store_id>/settings", stores.edit_store, name="store-edit"),
    path("memory/stores/<store_id>/delete", stores.delete_store, name="store-delete"),
    path("memory/stores/<store_id>/export", transfer.export_store, name="store-export"),
    path("memory/stores/<store_id>/import", transfer.import_store, name="store-import"),
    path("memory/stores/<store_id>/ledger", ledger.show_ledger, name="ledger"),
    path("memory/stores/<store_id>/conflicts", conflicts.show_conflicts, name="store-conflicts"),
    path("memory/stores/<store_id>/memories/new", memories.new_memory, name="memory-new"),
    path("memory/stores/<store_id>/rules", rules.show_feeds, name="rules"),
    path("memory/stores/<store_id>/rules/new", rules.new_rule, name="rule-new"),
    path("memory/memories/<memory_id>", memories.show_memory, name="memory"),
    path("memory/memories/<memory_id>/edit", memories.edit_memory, name="memory-edit"),
    path("memory/memories/<memory_id>/retract", memories.retract_memory, name="memory-retract"),
    path("memory/memories/<memory_id>/delete", memories.delete_memory, name="memory-delete"),
    path("memory/rules/<rule_id>", rules.show_rule, name="rule"),
    path("memory/rules/<rule_id>/edit", rules.edit_rule, name="rule-edit"),
    path("memory/rules/<rule_id>/switch", rules.switch_rule, name="rule-switch"),
    path("memory/rules/<rule_id>/retry", rules.retry_rule, name="rule-retry"),
    path("memory/rules/<rule_id>/undo", ledger.undo_rule, name="rule-undo"),
    path("memory/rules/<rule_id>/delete", rules.delete_rule, name="rule-delete"),
    path("memory/turns/<generation_id>/undo", ledger.undo_turn, name="turn-undo"),
    path("memory/conflicts", conflicts.show_conflicts, name="conflicts"),
    path("memory/conflicts/<conflict_id>/resolve", conflicts.resolve_conflict, name="conflict-resolve"),
    path("memory/conflicts/<conflict_id>/reopen", conflicts.reopen_conflict, name="conflict-reopen"),
]
