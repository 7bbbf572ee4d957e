"""The one-to-one pairing with the highest total score."""

from collections import defaultdict
from collections.abc import Mapping
from heapq import heappop, heappush

Pair = tuple[int, int]


def best_pairing(gains: Mapping[Pair, float]) -> list[Pair]:
    """Choose (row, column) pairs, no row or column twice, whose gains have the highest sum.

    This is the Hungarian method by shortest augmenting paths. It visits only the pairs given,
    so wide tables with few plausible pairs stay cheap.
    """
    costs: dict[int, dict[int, float]] = defaultdict(dict)
    for (row, column), gain in sorted(gains.items()):
        if gain > 0:
            costs[row][column] = -gain
            costs[row][-1 - row] = 0.0  # a column of the row's own, which stands for "unpaired"
    prices: dict[int, float] = defaultdict(float)
    owners: dict[int, int] = {}
    for row in costs:
        _augment(row, costs, prices, owners)
    return sorted((row, column) for column, row in owners.items() if column >= 0)


def _augment(
    start: int,
    costs: Mapping[int, Mapping[int, float]],
    prices: dict[int, float],
    owners: dict[int, int],
) -> None:
    """Give `start` a column, moving other rows along the cheapest chain that ends at a free one."""
    queue: list[tuple[float, int, int, int | None]] = []
    reached: dict[int, tuple[float, int, int | None]] = {}
    row, offset = start, 0.0
    column: int | None = None
    while True:
        for other, cost in costs[row].items():
            if other not in reached:
                heappush(queue, (offset + cost - prices[other], other, row, column))
        while queue[0][1] in reached:
            heappop(queue)
        distance, column, taker, given_up = heappop(queue)
        reached[column] = (distance, taker, given_up)
        if column not in owners:
            break
        row = owners[column]
        offset = distance - costs[row][column] + prices[column]
    for other, (own_distance, _, _) in reached.items():
        prices[other] += own_distance - distance
    while column is not None:
        _, owners[column], column = reached[column]
