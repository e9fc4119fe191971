"""Pieces of text as a binary tree, in which the same run of pieces is the same branch wherever it stands.

Adding, dropping or changing one piece makes new nodes only on the way from it to the root. That is why a history
that grows, slides or has a new first message shares nearly all of its nodes with the turn before.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from hashlib import blake2b
from typing import NamedTuple


class Node(NamedTuple):
    """A piece of text, or two nodes joined."""

    text: str = ""
    left: str | None = None
    right: str | None = None


class Stem(NamedTuple):
    """A tree before its branches are joined. More pieces can be added without the earlier ones at hand."""

    branches: Sequence[str] = ()
    ranks: Sequence[int] = ()
    last_leaf: int = 0


class Trees:
    """The nodes of one owner's values, by id. An id is a digest of the owner and the content, in hexadecimal."""

    def __init__(self, owner: str) -> None:
        self.nodes: dict[str, Node] = {}
        self._key = blake2b(owner.encode()).digest()

    def add(self, pieces: Sequence[str]) -> str | None:
        """Returns the id of the root, or None if there are no pieces."""
        return self.root_of(self.grow(Stem(), pieces))

    def root_of(self, stem: Stem) -> str | None:
        return reduce(self._join, stem.branches) if stem.branches else None

    def grow(self, stem: Stem, pieces: Sequence[str]) -> Stem:
        """Each leaf takes in the branches before it that rank no higher. Ranks are random, so trees are shallow."""
        branches, ranks, previous = list(stem.branches), list(stem.ranks), stem.last_leaf
        for leaf in map(self._leaf, pieces):
            # With its neighbour, so that a "yes" in every turn does not have one rank throughout.
            rank, previous = int(leaf, 16) ^ previous, int(leaf, 16)
            branch = leaf
            while ranks and ranks[-1] <= rank:
                ranks.pop()
                branch = self._join(branches.pop(), branch)
            branches.append(branch)
            ranks.append(rank)
        return Stem(branches, ranks, previous)

    def _leaf(self, text: str) -> str:
        return self._keep(f"text {text}", Node(text))

    def _join(self, left: str, right: str) -> str:
        return self._keep(f"join {left} {right}", Node("", left, right))

    def _keep(self, content: str, node: Node) -> str:
        id = blake2b(content.encode(), key=self._key, digest_size=16).hexdigest()
        self.nodes[id] = node
        return id


def text_under(root: str, nodes: Mapping[str, Node]) -> str:
    pieces, waiting = [], [root]
    while waiting:
        node = nodes[waiting.pop()]
        if node.left and node.right:
            waiting += [node.right, node.left]
        else:
            pieces.append(node.text)
    return "".join(pieces)
