"""The list of what a batch may use of Python and its libraries, by module and name.

The use of anything else sends its episodes to plain objects.
"""

import functools
import sys
from typing import Any

PURE = {
    "numpy": """
        all allclose amax amin any append arange argmax argmin argpartition argsort around
        array_equal average bincount clip column_stack concatenate convolve copy corrcoef
        count_nonzero cov cross cumprod cumsum delete diag_indices diff digitize dot einsum
        empty eye flatnonzero full full_like geomspace hstack identity inner insert interp
        isclose isin kron linspace logspace matmul max mean median min nan_to_num nanmax nanmean
        nanmedian nanmin nanstd nansum nonzero ones outer partition percentile polyfit polyval
        prod ptp quantile repeat roll round searchsorted setdiff1d sort stack std sum take
        tensordot tile trace tril tril_indices triu triu_indices unique var vdot vstack where
        zeros""",
    "numpy.linalg": """
        cholesky cond det eig eigh eigvals eigvalsh inv lstsq matrix_power matrix_rank norm pinv
        qr slogdet solve svd""",
    "scipy.linalg": """
        cho_factor cho_solve cholesky eigh expm hadamard inv lstsq norm null_space orth pinv qr
        solve solve_triangular sqrtm svd""",
    "scipy.special": "log_softmax logsumexp softmax",
    "statistics": "fmean mean median pstdev pvariance stdev variance",
}
"""Functions that return new values and change nothing. All ufuncs and all of `math` do so too."""

VIEWS = {
    "numpy": """
        array asanyarray asarray ascontiguousarray atleast_1d atleast_2d diag diagonal
        expand_dims flip moveaxis ravel reshape squeeze swapaxes transpose""",
}
"""Functions that may return their first argument or a view of it."""

OF_SHAPE = {"numpy": "empty_like isscalar ndim ones_like shape size zeros_like"}
"""Functions whose answer depends only on the type and shape of their first argument."""

UNCHANGED = {
    "builtins": """
        abs bool dict divmod enumerate filter format frozenset iter len list map next object pow
        range repr reversed round set slice str super tuple vars zip NotImplemented""",
    "abc": "ABC",
    "bisect": "bisect bisect_left bisect_right insort insort_left insort_right",
    "collections": "Counter OrderedDict defaultdict deque",
    "copy": "copy deepcopy",
    "dataclasses": "replace _HAS_DEFAULT_FACTORY",
    "functools": "partial reduce",
    "heapq": "heapify heappop heappush heappushpop heapreplace",
    "itertools": """
        accumulate chain combinations count cycle islice pairwise permutations product repeat
        starmap zip_longest""",
    "operator": "add eq ge gt itemgetter le lt mul ne neg sub truediv",
    "types": "SimpleNamespace",
    "typing": "cast",
}
"""These reach their arguments only through Python's protocols, which the stand-ins serve."""

SPECIAL_NAMES = {"__init__", "__post_init__", "__call__", "__dict__", "__name__", "__setattr__"}
"""The attributes with two underscores that code may name. Others would look behind a stand-in."""


def name_in(table: dict[str, str], value: Any) -> str | None:
    """The full name under which the table lists this very object. It imports no module."""
    for module, names in table.items():
        if module in sys.modules and (name := _by_identity(module, names).get(id(value))):
            return f"{module}.{name}"
    return None


@functools.cache
def _by_identity(module: str, names: str) -> dict[int, str]:
    found = {name: getattr(sys.modules[module], name, None) for name in names.split()}
    return {id(value): name for name, value in found.items() if value is not None}
