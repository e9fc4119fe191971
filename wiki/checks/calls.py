from collections.abc import Sequence
from typing import Literal

from wiki.engine.tool_names import names_tool
from wiki.engine.wording import describe_tools
from wiki.kinds.check import FinishedTurn, Outcome, TurnCheck
from wiki.kinds.fields import Tools
from wiki.kinds.inputs import CHECKED_TOOLS, Choice
from wiki.kinds.kind import Json
from wiki.parsing.quoting import any_name, find
from wiki.parsing.toolbox import Toolbox

_LINE = r"^(?:the )?agent (?P<calls>calls .+?)(?: in (?:this|the) (?P<within>turn|conversation))?$"


class Calls(TurnCheck):
    """The agent called one of the tools."""

    tools: Tools
    within: Literal["conversation", "turn"] = "conversation"

    type = "calls"
    label = "The agent called a tool"
    menu_order = 70
    inputs = {
        "tools": CHECKED_TOOLS,
        "within": Choice("Within", {"conversation": "The conversation", "turn": "This turn"}, half=True),
    }
    samples = [{"tools": ["hand_off"]}, {"tools": ["lookup_*", "find_order"], "within": "turn"}]

    def judge(self, turn: FinishedTurn) -> Outcome:
        for call in turn.calls:
            counts = call.this_turn or self.within == "conversation"
            if counts and names_tool(self.tools, call.name):
                return Outcome(True, f"{call.name} was called in this {self.within}.")
        return Outcome(False, f"No call to {describe_tools(self.tools)} was made in this {self.within}.")

    def describe(self) -> str:
        return f"The agent must call {describe_tools(self.tools)} in this {self.within}."

    def write_line(self) -> str:
        return f"the agent calls {any_name(self.tools)} in this {self.within}"

    @classmethod
    def read_line(cls, line: str, toolbox: Toolbox, tools: Sequence[str]) -> Json | None:
        found = find(_LINE, line)
        if not found or not (names := toolbox.named(found["calls"])):
            return None
        return cls.draft(tools=names, within=found["within"].lower() or "conversation")
