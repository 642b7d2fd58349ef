"""Greedy suppression with box voting."""

import numpy as np

from hogdet.arrays import Boxes, Floats, Ints
from hogdet.runtime.vectors import (
    Array,
    Value,
    Variable,
    constant,
    kernel,
    loop,
    maximum,
    minimum,
    when,
    where,
)

WAITING, KEPT, REMOVED = range(3)
VOTING_OVERLAP = 0.55
VOTING_TEMPERATURE = 0.25  # A box that scores this much less has 1/e of the vote.


def suppress(
    boxes: Boxes, scores: Floats, class_id: Ints, overlap: float, cover: float
) -> tuple[Ints, Boxes]:
    """The indices of the boxes that no better box removes, best first, and their voted boxes.

    A box removes those that it overlaps by more than `overlap` (intersection over union), and
    those of its class that share more than `cover` of the smaller one's area. The ones that
    agree with it closely pull it towards themselves.
    """
    if len(boxes) == 0:
        return np.zeros(0, int), np.zeros((0, 4))
    # Sorted left to right, a box need only meet those within a width of its middle.
    middles = boxes[:, 0] + boxes[:, 2]
    across = np.lexsort((boxes[:, 1], middles))
    table = np.empty((len(boxes), 6))
    table[:, :4], table[:, 4], table[:, 5] = boxes[across], scores[across], class_id[across]
    middles, reach = middles[across], 2 * (table[:, 2] - table[:, 0])
    starts, stops = middles.searchsorted(middles - reach), middles.searchsorted(middles + reach)
    kept, voted = np.empty(len(boxes), np.int64), np.empty((len(boxes), 4))
    count = _suppress(
        table,
        np.argsort(-table[:, 4], kind="stable"),
        starts,
        stops,
        np.zeros(len(boxes), np.int64),
        float(overlap),
        float(cover),
        kept,
        voted,
    )
    return across[kept[:count]], voted[:count]


@kernel
def _suppress(
    table: Array,
    order: Array,
    starts: Array,
    stops: Array,
    states: Array,
    overlap: Value,
    cover: Value,
    kept: Array,
    voted: Array,
) -> Value:
    def area(box: Value) -> Value:
        return (box[2] - box[0]) * (box[3] - box[1])

    def compare(first: Value, second: Value) -> tuple[Value, Value]:
        """Whether two boxes clash, and whether they agree closely."""
        box, other = (table.load(index, 0, lanes=4) for index in (first, second))
        sides = maximum(minimum(box, other)[2:] - maximum(box, other)[:2], 0)
        shared = sides[0] * sides[1]
        union = area(box) + area(other) - shared
        same_class = table[first, 5].equals(table[second, 5])
        within = same_class & (shared > cover * minimum(area(box), area(other)))
        return (shared > overlap * union) | within, shared > VOTING_OVERLAP * union

    count = Variable(constant(0, np.int64))
    for rank in loop(order.shape[0]):
        best = order[rank]
        with when(states[best].equals(WAITING)):
            # A better box that is much smaller did not look far enough to see this one.
            for index in loop(starts[best], stops[best]):
                with when(states[index].equals(KEPT)), when(compare(best, index)[0]):
                    states[best] = constant(REMOVED, np.int64)
        with when(states[best].equals(WAITING)):
            states[best] = constant(KEPT, np.int64)
            weighted = Variable(table.load(best, 0, lanes=4))
            weights = Variable(constant(1, np.float64))
            for index in loop(starts[best], stops[best]):
                with when(states[index].equals(WAITING)):
                    clash, agree = compare(best, index)
                    states[index] = where(clash, REMOVED, WAITING)
                    with when(clash & agree):
                        # (1 + x/4)^-4 stands in for exp(-x).
                        base = 1 + (table[best, 4] - table[index, 4]) / (4 * VOTING_TEMPERATURE)
                        weight = 1 / (base * base * base * base)
                        weighted.value += table.load(index, 0, lanes=4) * weight
                        weights.value += weight
            kept[count.value] = best
            voted[count.value, 0] = weighted.value / weights.value
            count.value += 1
    return count.value
