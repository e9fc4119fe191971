"""Our own format: a list of rules in the API's shape. JSON is read as the YAML that it is."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import yaml

from naturali.core.errors import Invalid
from naturali.core.text import clean_json, shorten
from wiki.engine.spec import ReadScope
from wiki.engine.strict import SpecError, StrictModel
from wiki.kinds.fields import Name
from wiki.migrations._first_release import upgrade_rule
from wiki.parsing.pasted_names import read_names, tidy_names
from wiki.transfer.entries import USED, Entry, ListEntry, Skip, SpaceEntry, as_template, field_named
from wiki.transfer.yaml_types import with_types

FORMAT = 2  # the first release's exports name none
# An export opens and closes with these, as one that was cut off between two rules is still valid YAML.
_OPENING = '# This file is whole if it has its last line, "End of the rules".'
_CLOSING = "# End of the rules"
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+][0-9]+)?$")  # `12e3` is an id
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
# The parts of a case that hold any JSON, or a number or a flag. All its other parts are text.
_TYPED_IN_A_CASE = ("arguments", "result", "metadata", "counted", "parallel_calls", "earlier_turn")
# As in `!!int "2"`, which a program that quotes every value writes for 2.
_PLAIN_TAGS = [f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null", "timestamp")]
_HASH_IN_A_SENTENCE = re.compile(r" (#[^\s#].*)")
_MAX_VALUES = 250_000  # more than an export of the longest that is imported
_MARKS_OF_A_VALUE = (",", ":", "[", "{", "?", "- ", "-\n")
Section = Sequence[Mapping[str, Any]]
Item = Entry | SpaceEntry | ListEntry | Skip


class _Loader(yaml.SafeLoader):
    """Reads `yes`, `no`, `1001` and dates as the words that they are in a list of phrases."""

    yaml_implicit_resolvers: dict[Any, Any] = {}
    yaml_constructors = {
        tag: construct
        for tag, construct in yaml.SafeLoader.yaml_constructors.items()
        if tag is None or tag.endswith((":str", ":seq", ":map"))
    }

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            # A few aliases can stand for gigabytes.
            raise yaml.MarkedYAMLError(
                problem="aliases (*name) are not supported", problem_mark=self.get_mark()
            )
        event = self.current_event  # which check_event has read
        if isinstance(event, yaml.ScalarEvent) and event.tag in _PLAIN_TAGS:
            event.tag = event.style = None
        return super().compose_node(parent, index)

    def scan_tag(self) -> Any:
        """YAML would read `when: ! args.paid` as `args.paid`."""
        if self.prefix(2) != "!!":
            problem = "a value that begins with ! must be in quotes"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())
        return super().scan_tag()

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise yaml.MarkedYAMLError(problem="a key appears twice", problem_mark=node.start_mark)
        unquoted = {key.value for key, value in node.value if not getattr(value, "style", None)}
        nulls = {key for key in unquoted if mapping.get(key) in ("", "~", "null")}
        return {str(key): None if key in nulls else value for key, value in mapping.items()}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Several lines stay lines, for the sake of diffs."""
        style = None
        if re.search("[\u00a0\x85\u2028\u2029]", text) or _NUMBER.match(text) or text.lower() in _CONSTANTS:
            style = '"'
        elif "\n" in text:
            style = "|"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def write_yaml(rules: Section, spaces: Section = (), lists: Section = ()) -> str:
    """No line is folded, and a blank one parts the rules."""
    parts = [f"format: {FORMAT}\n{_OPENING}\n"]
    parts += [_dump({name: list(items)}) for name, items in (("spaces", spaces), ("lists", lists)) if items]
    parts += ["rules:\n" + "\n".join(_dump([rule]) for rule in rules) if rules else "rules: []\n"]
    return "\n".join([*parts, f"{_CLOSING}\n"])


def _dump(value: Any) -> str:
    text = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**9)
    # Escaped, or reading would take it for one that pasting has added. A text's last blank line ends no document.
    return text.replace("\u00a0", "\\_").removesuffix("...\n" if text.endswith("\n...\n") else "")


def load_value(text: str) -> Any:
    """Raises `yaml.YAMLError`."""
    _refuse_too_many_values(text)
    try:
        return with_types(clean_json(yaml.load(text, _Loader)))
    except (RecursionError, ValueError):
        raise yaml.YAMLError("it is nested too deeply") from None


def read_yaml(text: str, *, as_code: bool = False) -> Iterator[Item]:
    """`as_code` wants a list of rules: any stray text is a YAML document too."""
    _refuse_too_many_values(text)
    yield from _read_frame(text)
    try:
        documents = list(yaml.compose_all(_undo_pasting(text), _Loader))
        if as_code and not (documents and all(map(_is_a_list_of_rules, documents))):
            message = "The file must be YAML or JSON with a list under `rules:`, as an export is."
            raise Invalid(message, field="content")
        for document in documents:
            yield from _read_document(document)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise Invalid(_explain(error, text), field="content") from None


def _refuse_too_many_values(text: str) -> None:
    """Judged by their marks, since reading that many would take seconds."""
    if sum(map(text.count, _MARKS_OF_A_VALUE)) > _MAX_VALUES:
        raise Invalid(f"The file has more than about {_MAX_VALUES:,} values. Split it.", field="content")


def _read_frame(text: str) -> Iterator[Skip]:
    lines = {line.strip(): number for number, line in enumerate(text.split("\n"), 1)}
    if _OPENING in lines and _CLOSING not in lines:
        message = (
            f"The file seems to be cut off: it lacks its last line, “{_CLOSING}”. "
            f"If it is whole, add that line or remove line {lines[_OPENING]}."
        )
        raise Invalid(message, field="content")
    for number in filter(None, map(lines.get, (_OPENING, _CLOSING))):
        yield Skip(range(number, number + 1), USED)


def _is_a_list_of_rules(node: yaml.Node) -> bool:
    if isinstance(node, yaml.MappingNode):
        return any(key.value == "rules" and isinstance(value, yaml.SequenceNode) for key, value in node.value)
    return isinstance(node, yaml.SequenceNode)


def _undo_pasting(text: str) -> str:
    """Pasting from a chat or a web page adds a code fence, tabs, and no-break spaces after keys."""
    text = re.sub(r"(?m)^```\w*$", "", text).replace(":\u00a0", ": ")
    return re.sub(r"(?m)^[\t\u00a0]+", lambda indent: indent[0].expandtabs(2).replace("\u00a0", " "), text)


def _explain(error: Exception, text: str) -> str:
    mark = getattr(error, "problem_mark", None)
    place = f"Line {mark.line + 1}" if mark else "The file"
    problem = getattr(error, "problem", None) or getattr(error, "reason", "it is nested too deeply")
    message = f"{place} is not valid YAML: {problem}."
    if re.search(r"(?m)^ *\t", text):
        message += " Indent with spaces, not tabs."
    elif problem == "mapping values are not allowed here":
        message += " Check the indentation, and put a text that holds “: ” in quotes."
    return message


def _read_document(node: yaml.Node) -> Iterator[Item]:
    """A list of rules, an export or an API reply that holds one, or a single rule."""
    if isinstance(node, yaml.SequenceNode):
        yield from map(_entry, node.value)
    elif isinstance(node, yaml.MappingNode) and any(key.value in ("rules", "data") for key, _ in node.value):
        yield from _read_sections(node)
    elif node.value:
        yield _entry(node)


def _read_sections(node: yaml.MappingNode) -> Iterator[Item]:
    names_its_format = any(key.value == "format" and value.value != "1" for key, value in node.value)
    if len({str(key.value) for key, _ in node.value}) < len(node.value):
        raise yaml.MarkedYAMLError(problem="a section appears twice", problem_mark=node.start_mark)
    for key, value in node.value:
        section = range(_lines(key).start, _lines(value).stop)
        if key.value in ("rules", "data"):
            items = _read_document(value)
            if key.value == "rules" and not names_its_format:
                items = map(_from_first_release, items)
            yield from items
            yield Skip(_lines(key), USED)
        elif key.value == "format":
            if value.value not in ("1", str(FORMAT)):
                message = f"Line {section.start}: this version of Naturali reads the formats 1 and {FORMAT}."
                raise Invalid(message, field="content")
            yield Skip(_lines(key), USED)
        elif key.value == "spaces" and isinstance(value, yaml.SequenceNode):
            yield from map(_space, value.value)
            yield Skip(section, USED)
        elif key.value == "lists" and isinstance(value, yaml.SequenceNode):
            yield from map(_list, value.value)
            yield Skip(section, USED)
        else:
            yield Skip(section, "Stands outside the list of rules.")


def _from_first_release(item: Item) -> Item:
    """An exported rule becomes what the upgrade made of the stored one. One written by hand has no such id."""
    if not isinstance(item, Entry) or not str(item.fields.get("id")).startswith("page_"):
        return item
    return replace(item, fields=upgrade_rule(dict(item.fields), str(item.fields.get("action"))))


class _SpaceFields(StrictModel):
    name: Name
    type: Literal["wiki", "procedural"] | None = None
    scope: ReadScope | None = None
    agent: Name | None = None


def _space(node: yaml.Node) -> SpaceEntry:
    """One that cannot be read stops the import: without its scope, its rules might reach everybody."""
    try:
        value = _construct(node)
        space = _SpaceFields.read(value, "space")
    except SpecError as error:
        raise Invalid(f"Line {_lines(node).start}: {error.message}", field="content") from None
    return SpaceEntry(**space.given())


class _ListFields(StrictModel):
    title: Name
    names: list[str] | str = ""


def _list(node: yaml.Node) -> ListEntry:
    """One that cannot be read stops the import too, as its rules would not work without it."""
    try:
        named = _ListFields.read(_construct(node), "list")
        if isinstance(named.names, str):
            return ListEntry(named.title, read_names(named.names, named.title).names, _lines(node).start)
        return ListEntry(named.title, tidy_names(named.names), _lines(node).start)
    except (SpecError, Invalid) as error:
        raise Invalid(f"Line {_lines(node).start}: {error.message}", field="content") from None


def _construct(node: yaml.Node) -> Any:
    return with_types(clean_json(_Loader("").construct_document(node)))


def _lines(node: yaml.Node) -> range:
    """Counted from 1, where marks count from 0."""
    first = node.start_mark.line + 1
    end = _last_value(node).end_mark
    last = end.line + 1
    if end.column == 0:
        last -= 1  # it ended with the line before
    return range(first, max(first, last) + 1)


def _last_value(node: yaml.Node) -> yaml.Node:
    """A block's own end lies after the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and node.value and not node.flow_style:
        if isinstance(node, yaml.MappingNode):
            _key, node = node.value[-1]
        else:
            node = node.value[-1]
    return node


def _entry(node: yaml.Node) -> Entry | Skip:
    value = _construct(node)
    warnings = tuple(_warn_of_comments(node))
    if isinstance(value, str):
        return Entry(_lines(node), value, warnings=warnings)
    if not isinstance(value, dict):
        return Skip(_lines(node), "A rule is a sentence, or fields such as trigger and action.")
    if isinstance(value.get("cases"), list):
        value["cases"] = clean_json(
            _case_part(next(part for key, part in node.value if key.value == "cases"))
        )
    return replace(entry_from(_lines(node), value), warnings=warnings)


def _warn_of_comments(node: yaml.Node) -> Iterator[str]:
    """In `Never refund order #123 twice`, the sentence ends at "order"."""
    if isinstance(node, yaml.CollectionNode):
        for item in node.value:
            yield from _warn_of_comments(item[1] if isinstance(node, yaml.MappingNode) else item)
    elif isinstance(node, yaml.ScalarNode) and not node.style and " " in node.value:
        end = node.end_mark
        if lost := _HASH_IN_A_SENTENCE.match(end.buffer or "", end.pointer):
            comment = shorten(lost[1].rstrip("\0"), 60)
            yield f"On line {end.line + 1}, “{comment}” is read as a comment. To keep it, put the text in quotes."


def _case_part(node: yaml.Node, *, is_typed: bool = False) -> Any:
    """Where a case holds JSON, what is not in quotes is read as JSON reads it: `no` and `007` stay text."""
    if isinstance(node, yaml.SequenceNode):
        return [_case_part(item, is_typed=is_typed) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        return {
            key.value: _case_part(value, is_typed=is_typed or key.value in _TYPED_IN_A_CASE)
            for key, value in node.value
        }
    if getattr(node, "style", None):
        return node.value
    if not is_typed:
        return None if node.value in ("", "~", "null") else node.value
    return (
        json.loads(node.value)
        if _NUMBER.match(node.value)
        else _CONSTANTS.get(node.value.lower(), node.value)
    )


def entry_from(lines: range, values: Mapping[str, Any]) -> Entry:
    """Fields in the API's shape stay as they are. Where the trigger is in words, all words are parsed."""
    if isinstance(values.get("trigger"), dict):
        return Entry(lines, fields=values)
    words, fields = {}, {}
    for key, value in values.items():
        if isinstance(value, str) and (name := field_named(key)):
            words[name] = value
        else:
            fields[key] = value
    return Entry(lines, as_template(words), fields)
