"""A long conversation through each real door, and the bytes that the database holds."""

import json
from collections import Counter
from random import Random

from django.db import connection

from naturali.turns.messages import tool_definition
from naturali.turns.models import Generation, Part, Step, Transcript

VOCABULARY = """
    parcel order refund delivery address invoice courier warranty payment receipt Tuesday please would could
    the my your has not been sent arrived changed checked again today with from for this that
"""
WORDS = VOCABULARY.split()


def prose(seed, length, *, sentence_words=20):
    """Sentences that no other seed gives."""
    dice, text = Random(seed), ""
    while len(text) < length:
        text += " ".join(dice.choices(WORDS, k=sentence_words)).capitalize() + ". "
    return text[: length - 1] + "."


def said(role, content):
    return {"role": role, "content": content}


SYSTEM_PROMPT = said("system", prose("system", 2000))
TOOLS = [
    tool_definition(
        f"handle_{word}_request",
        prose(word, 200),
        {"type": "object", "properties": {"id": {"type": "string", "description": prose(f"{word} id", 80)}}},
    )
    for word in WORDS[:10]
]


def exchanges(count, *, question=100, answer=1300):
    """A question and its answer for each turn, with these many characters."""
    return [(prose(f"q{number}", question), prose(f"a{number}", answer)) for number in range(count)]


def text_size(pairs):
    """Of the whole conversation, with its system prompt and its tools counted once."""
    spoken = sum(len(question) + len(answer) for question, answer in pairs)
    return spoken + len(SYSTEM_PROMPT["content"]) + len(json.dumps(TOOLS))


def whole_history(history):
    return [SYSTEM_PROMPT, *history]


class Doors:
    """Each method holds one conversation. `prompt` turns the history into the messages that the client sends."""

    def __init__(self, api, agent, model):
        self.api, self.agent, self.model = api, agent, model

    def turns_api(self, pairs, *, conversation=None, end_user=None, prompt=whole_history):
        body = {
            "agent_id": self.agent.id,
            "tools": TOOLS,
            "conversation_id": conversation,
            "end_user": end_user,
        }
        for history, answer in _histories(pairs):
            turn = self.api.post("turns", body | {"messages": prompt(history)})
            self.api.post(f"turns/{turn['id']}/complete", {"messages": [said("assistant", answer)]})

    def gateway(self, pairs, *, conversation=None, end_user=None, prompt=whole_history):
        path = f"agents/{self.agent.id}/openai/chat/completions"
        headers = {"Naturali-Conversation": conversation or ""}
        for history, answer in _histories(pairs):
            self.model.say(answer)
            self.api.post(
                path, {"messages": prompt(history), "tools": TOOLS, "user": end_user}, headers=headers
            )

    def hosted(self, pairs, *, conversation=None, end_user=None):
        if conversation:
            self._hosted_conversation(pairs, end_user)
            return
        for history, answer in _histories(pairs):
            self.model.say(answer)
            self.api.post(
                f"agents/{self.agent.id}/generate?wait=true", {"messages": history, "end_user": end_user}
            )

    def imported(self, pairs, *, conversation, end_user=None):
        *_, (history, answer) = _histories(pairs)
        messages = [*whole_history(history), said("assistant", answer)]
        log = {"id": conversation, "messages": messages, "tools": TOOLS, "end_user": end_user}
        self.api.post("conversations/import", {"agent_id": self.agent.id, "conversations": [log]})

    def equip_hosted_agent(self):
        """With the system prompt and the tools that the other doors' clients send."""
        tools = [self.api.post("tools", {**tool["function"], "type": "client"}) for tool in TOOLS]
        bindings = [{"tool_id": tool["id"]} for tool in tools]
        fields = {"instructions": SYSTEM_PROMPT["content"], "tool_bindings": bindings}
        self.api.patch(f"agents/{self.agent.id}", fields)

    def _hosted_conversation(self, pairs, end_user):
        path = f"conversations/{self.api.post('conversations', {'end_user': end_user})['id']}"
        for question, answer in pairs:
            self.model.say(answer)
            self.api.post(f"{path}/messages", {"role": "user", "message": question})
            self.api.post(f"{path}/generate?wait=true", {"agent_id": self.agent.id})


def _histories(pairs):
    history = []
    for question, answer in pairs:
        yield [*history, said("user", question)], answer
        history += [said("user", question), said("assistant", answer)]


def bytes_by_table():
    """Every value in every table, before any compression. A number or a time counts 8 bytes."""
    sizes = Counter()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            sizes[table] = sum(_size(value) for row in cursor.fetchall() for value in row)
    return sizes


def _size(value):
    if value is None:
        return 0
    if isinstance(value, str):
        return len(value.encode())
    if isinstance(value, bytes | memoryview):
        return len(value)
    return len(value.bytes) if hasattr(value, "bytes") else 8  # PostgreSQL has a type for UUIDs


def parts_of(*turns):
    """The ids of the parts that these turns reach, found without the code under test."""
    ids = [turn.pk for turn in turns]
    rows = [
        *Transcript.objects.filter(pk__in=ids).values(),
        *Step.objects.filter(generation__in=ids).values(),
    ]
    waiting = [value for row in rows for name, value in row.items() if name.endswith("_part_id")]
    halves = {id: (left, right) for id, left, right in Part.objects.values_list("id", "left", "right")}
    reached = set()
    while waiting:
        if (id := waiting.pop()) and id not in reached:
            reached.add(id)
            waiting += halves[id]
    return reached


def orphans():
    return set(Part.objects.values_list("id", flat=True)) - parts_of(*Generation.objects.all())


def copies_of(words):
    return Part.objects.filter(text__contains=words).count()
