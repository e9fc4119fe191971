from memory.api.conflicts import MemoryConflictApi
from memory.api.memories import MemoryApi
from memory.api.rules import MemoryRuleApi
from memory.api.search import KnowledgeApi
from memory.api.stores import MemoryStoreApi
from memory.api.undo import UndoApi
from naturali.api.views import route

urlpatterns = [
    *MemoryStoreApi.routes("memory-stores", put=True),
    route("memory-stores/<memory_store_id>/assertions", MemoryStoreApi, get="assertions"),
    route("memory-stores/<memory_store_id>/export", MemoryStoreApi, get="export"),
    route("memory-stores/<memory_store_id>/import", MemoryStoreApi, post="load"),
    *MemoryApi.routes("memories", put=True),
    route("memories/<memory_id>/retract", MemoryApi, post="retract"),
    route("memories/<memory_id>/assertions", MemoryApi, get="assertions"),
    *MemoryConflictApi.routes("memory-conflicts", omit=["create", "update", "destroy"]),
    route("memory-conflicts/<memory_conflict_id>/resolve", MemoryConflictApi, post="resolve"),
    route("memory-conflicts/<memory_conflict_id>/reopen", MemoryConflictApi, post="reopen"),
    *MemoryRuleApi.routes("memory-rules"),
    route("memory-rules/<memory_rule_id>/runs", MemoryRuleApi, get="runs"),
    route("memory-rules/<memory_rule_id>/retry", MemoryRuleApi, post="retry"),
    route("memory-rules/<memory_rule_id>/dry-run", MemoryRuleApi, post="dry_run"),
    route("memory-rules/<memory_rule_id>/undo", UndoApi, post="rule"),
    route("generations/<generation_id>/undo-memories", UndoApi, post="turn"),
    route("knowledge/search", KnowledgeApi, post="search"),
]
