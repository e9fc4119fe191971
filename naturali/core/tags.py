from collections.abc import Iterable
from typing import Any

from naturali.core.errors import Invalid

MAX_TAGS = 50
MAX_KEY_LENGTH = 128
MAX_VALUE_LENGTH = 256


def check_tags(tags: Any) -> dict[str, str]:
    """Tags that a caller may write: a flat map of strings, without the server's own keys."""
    if not isinstance(tags, dict) or not all(isinstance(value, str) for value in tags.values()):
        raise Invalid("tags must be an object whose values are strings.", field="tags")
    if len(tags) > MAX_TAGS:
        raise Invalid(f"tags may have {MAX_TAGS} keys at most.", field="tags")
    for key, value in tags.items():
        if not 0 < len(key) <= MAX_KEY_LENGTH or len(value) > MAX_VALUE_LENGTH:
            message = (
                f"A tag's key has 1 to {MAX_KEY_LENGTH} characters, its value at most {MAX_VALUE_LENGTH}."
            )
            raise Invalid(message, field="tags")
        if key.startswith("system."):
            raise Invalid(f"The tag key {key} is reserved.", code="RESERVED_TAG_KEY", field="tags")
    return tags


def parse_tag_filters(pairs: Iterable[str]) -> dict[str, str]:
    tags = {}
    for pair in pairs:
        key, colon, value = pair.partition(":")
        if not (key and colon):
            raise Invalid(f"Write the tag filter “{pair}” as key:value.", field="tags")
        tags[key] = value
    return tags
