"""Roads as a graph of straight edges, on which places are found and distances walked."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from fishbone.errors import FishBoneError
from fishbone.geo.features import Features
from fishbone.geo.noding import components, feet, linework, noded, numbered, segments
from fishbone.geo.plane import Plane
from fishbone.geo.shapes import XY_TOLERANCE
from fishbone.geo.snapping import matched

MAX_TOLERANCE = 100  # metres
TIGHT, LOOSE = 0.1, 1.0
MATTERS = 0.02  # the share by which an answer must change for the loose tolerance to be used


class Roads:
    """The roads, joined wherever they cross or an end comes within `tolerance` metres of one. All go both ways.

    Each of `places`, points in the roads' own coordinates, has a node in `doors`: the nearest point of any road,
    `approach` metres away. `nodes`, `spots` and all shapes that are given back are on `plane`.
    """

    def __init__(self, roads: Features, places: np.ndarray, tolerance: float) -> None:
        from scipy.sparse import csr_array

        if not 0 <= tolerance <= MAX_TOLERANCE:
            raise FishBoneError("bad_argument", f"连通容差须在 0 到 {MAX_TOLERANCE} 米之间。请改正后重试，如 1米。")
        self.features, self.plane, self.tolerance = roads, Plane(roads), tolerance
        lines, owners = linework(self.plane.flatten(shapely.force_2d(roads.shapes), keep_course=True))
        self.lines, self.owners = lines[shapely.length(lines) > 0], owners[shapely.length(lines) > 0]
        if not len(self.lines):
            raise FishBoneError("bad_argument", f"「{roads.name}」里没有道路线。请换一个图层。")
        points, line = matched(self.lines, XY_TOLERANCE)  # or a road that was drawn twice would count twice
        pieces = segments(noded(shapely.linestrings(points, indices=line), max(tolerance, XY_TOLERANCE), XY_TOLERANCE))[
            0
        ]
        self.spots = shapely.get_coordinates(self.plane.flatten(places))
        nearest = shapely.STRtree(shapely.linestrings(pieces)).query_nearest(
            shapely.points(self.spots), all_matches=False
        )[1]
        doors, share = feet(self.spots, pieces[nearest])
        self.approach = self.plane.metres(self.spots, doors)

        # Each piece is broken at the doors on it.
        count = len(pieces)
        piece = np.r_[np.arange(count), nearest, np.arange(count)]
        order = np.lexsort((np.r_[np.zeros(count), share, np.ones(count)], piece))
        self.nodes, node = numbered(np.r_[pieces[:, 0], doors, pieces[:, 1]])
        self.doors = node[count : count + len(doors)]
        ends = np.sort(np.column_stack([node[order[:-1]], node[order[1:]]])[np.diff(piece[order]) == 0], axis=1)
        self.edges = np.unique(ends[ends[:, 0] != ends[:, 1]], axis=0)
        self.metres = self.plane.metres(*self.nodes[self.edges.T])
        both_ways = np.r_[self.edges, self.edges[:, ::-1]]
        self._graph = csr_array((np.tile(self.metres, 2), tuple(both_ways.T)), (len(self.nodes),) * 2)
        self.island = components(self.edges[:, 0], self.edges[:, 1], len(self.nodes))
        self.island_count = int(self.island.max()) + 1

    @cached_property
    def index(self) -> shapely.STRtree:
        """Of the edges."""
        return shapely.STRtree(shapely.linestrings(self.nodes[self.edges]))

    def path(self, start: int, end: int) -> tuple[np.ndarray, float]:
        """The x and y along the shortest way between two connected nodes, and its length."""
        from scipy.sparse.csgraph import dijkstra

        metres, previous = dijkstra(self._graph, indices=end, return_predecessors=True)
        way = [start]
        while way[-1] != end:
            way.append(previous[way[-1]])
        return self.nodes[way], float(metres[start])

    def distances(self, start: int, limit: float) -> np.ndarray:
        """Metres to each node; infinite beyond `limit`."""
        from scipy.sparse.csgraph import dijkstra

        return dijkstra(self._graph, indices=start, limit=limit)

    def within(
        self, edges: np.ndarray, distances: np.ndarray, limit: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What can be reached of these edges: straight pieces as x and y, the edge of each, and its length."""
        metres = self.metres[edges]
        ahead, behind = np.clip((limit - distances[self.edges[edges].T]) / metres, 0, 1)
        whole = ahead + behind >= 1
        one, other = self.nodes[self.edges[edges].T]
        pieces = np.r_[
            np.stack([one, np.where(whole[:, None], other, one + ahead[:, None] * (other - one))], axis=1),
            np.stack([other + behind[:, None] * (one - other), other], axis=1),
        ]
        lengths = np.r_[np.where(whole, 1, ahead), np.where(whole, 0, behind)] * np.tile(metres, 2)
        real = (pieces[:, 0] != pieces[:, 1]).any(axis=1) & (lengths > 0)
        return pieces[real], np.tile(edges, 2)[real], lengths[real]

    @cached_property
    def rows(self) -> np.ndarray:
        """For each edge, the position of the road that it is part of. A link counts with the nearest road."""
        pieces, line = segments(self.lines)
        middles = shapely.points(self.nodes[self.edges].mean(axis=1))
        return self.owners[
            line[shapely.STRtree(shapely.linestrings(pieces)).query_nearest(middles, all_matches=False)[1]]
        ]

    def gap(self, one: int, other: int) -> tuple[float, shapely.Point]:
        """How near the islands of two nodes come to each other, and where, in the roads' own coordinates."""
        ours, theirs = (
            self.index.geometries[self.island[self.edges[:, 0]] == self.island[node]] for node in (one, other)
        )
        pairs, apart = shapely.STRtree(theirs).query_nearest(ours, return_distance=True, all_matches=False)
        near, far = pairs[:, apart.argmin()]
        link = shapely.shortest_line(ours[near], theirs[far])
        return float(apart.min()), self.plane.restore(np.array([link.centroid]))[0]


def connect(features: Features, places: np.ndarray, tolerance: float | None, answer: Callable[[Roads], Any]) -> Roads:
    """The net at this tolerance. Given none, the roads are taken as drawn unless small gaps change the `answer`."""
    if tolerance is not None:
        return Roads(features, places, tolerance)
    tight, loose = Roads(features, places, TIGHT), Roads(features, places, LOOSE)
    is_alike = len(tight.edges) == len(loose.edges) or np.allclose(answer(tight), answer(loose), MATTERS)
    return tight if is_alike else loose
