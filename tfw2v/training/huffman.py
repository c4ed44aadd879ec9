"""The tree of hierarchical softmax."""

import dataclasses

import numpy as np


@dataclasses.dataclass(frozen=True, eq=False)
class HuffmanTree:
    """A binary tree whose leaves are words. Inner node n owns row n of the output table.

    Attributes:
        children: int32 [V - 1, 2], indexed by node and code. The heavier child is the left one,
            with code 1. A child is a node's number, or `~id` for a word. Nodes go by falling weight.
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

    def paths(self) -> np.ndarray:
        """Return int32 [V, depth]: each word's turns, leaf first, as 2 · node + code, then -1."""
        words = len(self.children) + 1
        # `~id` indexes from the end, so nodes and words share one array.
        turn_into = np.full(2 * words, -1, np.int32)
        turn_into[self.children.reshape(-1)] = np.arange(2 * (words - 1))
        turns = [turn_into[~np.arange(words)]]
        while (above := np.where(turns[-1] < 0, -1, turn_into[turns[-1] >> 1])).max() >= 0:
            turns.append(above)
        return np.stack(turns, axis=1)
