"""Points into groups, by K-means or by cutting a tree."""

from typing import Literal

import numpy as np
lazy from scipy import sparse
lazy from scipy.cluster import hierarchy
lazy from scipy.spatial import Delaunay, KDTree
lazy from sklearn.cluster import AgglomerativeClustering, KMeans
lazy from threadpoolctl import threadpool_limits

from app.data.columns import Floats, Positions

Linkage = Literal["ward", "complete", "average", "single"]
# A tree without contiguity holds the distance between every pair.
MOST_IN_A_TREE = 5000
_STARTS = 10


def k_means(points: Floats, weights: Floats, count: int) -> Positions:
    """The best of several starts, which are the same every time."""
    # Made first, since a limit reaches only the libraries that are loaded.
    clustering = KMeans(count, n_init=_STARTS, random_state=0)
    # Threads add in no fixed order, which could move a level between the preview and the saved zones.
    with threadpool_limits(1, "openmp"):
        found = clustering.fit_predict(points, sample_weight=weights)
    return np.unique(found, return_inverse=True)[1]


def tree_of(points: Floats, linkage: Linkage, places: Floats | None = None) -> Floats:
    """SciPy's linkage matrix. With `places`, only groups that touch on the map can merge."""
    if places is None:
        return np.asarray(hierarchy.linkage(points, linkage))
    found = AgglomerativeClustering(
        1, linkage=linkage, connectivity=adjacency(places), compute_full_tree=True, compute_distances=True
    ).fit(points)
    sizes = [1] * len(points)
    for left, right in found.children_:
        sizes.append(sizes[left] + sizes[right])
    # Under the constraint a merge can be closer than an earlier one, and a tree cannot be drawn so.
    return np.column_stack([found.children_, np.maximum.accumulate(found.distances_), sizes[len(points) :]])


def cut(tree: Floats, count: int) -> Positions:
    """By the order of the merges, so that ties in height still give exactly `count` groups."""
    size = len(tree) + 1
    root = np.arange(2 * size - 1)
    for merge in reversed(range(size - count)):
        root[tree[merge, :2].astype(np.intp)] = root[size + merge]
    return np.unique(root[:size], return_inverse=True)[1]


def adjacency(places: Floats) -> sparse.csr_array:
    """Two places touch if the areas nearest to each share a border."""
    # Joggling keeps places that coincide, or that lie on one line.
    starts, others = Delaunay(places - places.mean(axis=0), qhull_options="QJ").vertex_neighbor_vertices
    return sparse.csr_array((np.ones(len(others)), others, starts), shape=(len(places), len(places)))


def centres_of(points: Floats, weights: Floats, groups: Positions) -> Floats:
    totals = [np.bincount(groups, weights * column) for column in points.T]
    return np.asarray(np.column_stack(totals) / np.bincount(groups, weights)[:, None])


def nearest(known: Floats, wanted: Floats) -> Positions:
    return np.asarray(KDTree(known).query(wanted)[1], dtype=np.intp)
