"""The assignment problem, for tables that are mostly empty."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from hogdet.core.arrays import Floats, Ints


def best_pairs(rows: Ints, columns: Ints, worth: Floats) -> Ints:
    """The indices of the pairs that are worth most in all, with no row or column used twice.

    Each pair is listed once. Worth counts to a thousandth.
    """
    # Whole numbers keep rounding from sending the solver round in circles.
    worth = np.rint(1000 * worth)
    listed = np.flatnonzero(worth > 0)
    if not len(listed):
        return listed
    rows, columns = (np.unique(each[listed], return_inverse=True)[1] for each in (rows, columns))
    height, width = rows.max() + 1, columns.max() + 1
    # The solver leaves nothing unpaired, so each row and each column gets a stand-in. Those of a
    # pair that is made are left to each other. A square table is also solved in about linear time.
    down, across = np.arange(height), np.arange(width)
    places = np.hstack(
        [
            (rows, columns),
            (down, width + down),
            (height + across, across),
            (height + columns, width + rows),
        ]
    )
    costs = np.full(places.shape[1], worth.max() + 1)
    costs[: len(listed)] -= worth[listed]
    table = csr_array((costs, tuple(places.astype(np.int32))))
    chosen: Ints = listed[min_weight_full_bipartite_matching(table)[1][rows] == columns]
    return chosen
