"""The tree of hierarchical softmax."""

import dataclasses
import functools
from typing import Any

import numpy as np


@dataclasses.dataclass(frozen=True, eq=False)
class HuffmanTree:
    """A binary tree whose leaves are words. Inner node n owns row n of the output table.

    Attributes:
        children: int32 [V - 1, 2], indexed by node and code. The heavier child is the left one,
            with code 1. A child is a node's number, or `~id` for a word. The root is node 0.
    """

    children: np.ndarray

    @classmethod
    def from_counts(cls, counts: np.ndarray) -> "HuffmanTree":
        """Build the tree that gives the corpus its shortest paths."""
        order = np.argsort(-counts, kind="stable")
        # Merged nodes come out in rising weight, so two queues do the work of a heap.
        leaves = list(zip(np.maximum(counts[order], 1).tolist(), (~order).tolist(), strict=True))
        weights: list[int] = []
        children, next_node = [], 0
        for _ in range(len(counts) - 1):
            merged = 0
            for _code in 0, 1:
                if leaves and (next_node == len(weights) or leaves[-1][0] < weights[next_node]):
                    weight, child = leaves.pop()
                else:
                    weight, child = weights[next_node], next_node
                    next_node += 1
                children.append(child)
                merged += weight
            weights.append(merged)
        rising = np.array(children, np.int32).reshape(-1, 2)
        return cls(np.where(rising < 0, rising, len(rising) - 1 - rising)[::-1].copy())

    @classmethod
    def checked(cls, children: Any, words: int) -> "HuffmanTree":
        """Take a saved tree, which the engines will trust with memory addresses."""
        children = np.array(children, np.int32).reshape(-1, 2)
        expected = np.setdiff1d(np.arange(-words, words - 1), [0] if words > 1 else [-1])
        downward = (children < 0) | (children > np.arange(len(children))[:, None])
        if not (np.array_equal(np.sort(children, axis=None), expected) and downward.all()):
            raise ValueError("its tree does not hold each word once")
        return cls(children)

    def extended(self, new_ids: np.ndarray, counts: np.ndarray) -> tuple["HuffmanTree", np.ndarray]:
        """Return a tree for a larger vocabulary, and the old nodes' numbers in it.

        A new root chooses between the old tree, whole, and a tree of the new words. So each
        old node still makes the choice that it was trained for.

        Args:
            new_ids: Each old word's id in the new vocabulary.
            counts: The new vocabulary's.
        """
        added = np.setdiff1d(np.arange(len(counts)), new_ids)
        nodes = np.arange(len(self.children))
        if not added.size:
            return HuffmanTree(self._moved(new_ids, 0)[1]), nodes
        old_root, old = self._moved(new_ids, 1)
        new_root, new = HuffmanTree.from_counts(counts[added])._moved(added, 1 + len(old))
        new_is_heavier = counts[added].sum() > counts[new_ids].sum()
        root = [old_root, new_root] if new_is_heavier else [new_root, old_root]
        return HuffmanTree(np.concatenate([[root], old, new]).astype(np.int32)), nodes + 1

    def _moved(self, ids: np.ndarray, first_node: int) -> tuple[int, np.ndarray]:
        """Return the root and the children, with other word ids and node numbers."""
        leaves = ~ids[np.maximum(~self.children, 0)]
        children = np.where(self.children < 0, leaves, self.children + first_node)
        return first_node if len(children) else ~ids[0], children.astype(np.int32)

    @functools.cached_property
    def paths(self) -> np.ndarray:
        """int32 [V, depth]: each word's turns, leaf first, as 2 · node + code, then -1."""
        words = len(self.children) + 1
        # `~id` indexes from the end, so nodes and words share one array.
        turn_into = np.full(2 * words, -1, np.int32)
        turn_into[self.children.reshape(-1)] = np.arange(2 * (words - 1))
        turns = [turn_into[~np.arange(words)]]
        while (above := np.where(turns[-1] < 0, -1, turn_into[turns[-1] >> 1])).max() >= 0:
            turns.append(above)
        return np.stack(turns, axis=1)
