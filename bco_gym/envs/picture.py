"""A picture of one round: K, the centre, the queries, the loss's minimiser and the leader."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bco_gym.arrays import Array, take
from bco_gym.domains import Domain
from bco_gym.errors import one_of
from bco_gym.game.match import Match

METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 12}
SIZE = 400
_OVERSAMPLING = 2
_COLOURS = {"centre": "#0072b2", "queries": "#56b4e9", "minimiser": "#d55e00", "leader": "#009e73"}


def render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, METADATA["render_modes"])


@dataclass(frozen=True)
class Scene:
    caption: str
    center: Array
    queries: Sequence[Array] = ()
    minimiser: Array | None = None
    leader: Array | None = None


def scene(match: Match, place: int) -> Scene:
    """The round that the match has just played."""
    game, horizon = match.game, match.problem.horizon
    if game.t == 1:
        return Scene(f"round 0 of {horizon}", np.zeros(match.problem.dim))
    chosen = np.array([place])
    leader, regret = take(game.ledger, chosen).best_point()
    return Scene(
        f"round {game.t - 1} of {horizon}    hindsight regret {regret[0]:,.1f}",
        match.center[place].copy(),
        [points[place].copy() for points in match.probe.points],
        take(match.loss, chosen).minimiser(1)[0],
        leader[0],
    )


def frames(match: Match, places: Iterable[int]) -> list[Any]:
    scenes = (scene(match, place) for place in places)
    return [np.array(draw(match.problem.domain, shown)) for shown in scenes]


def plane(dim: int, vectors: Iterable[Array | None]) -> Array:
    """Two orthonormal rows. For d > 2 they span the first two independent `vectors`."""
    if dim <= 2:
        return np.eye(2, dim)
    rows: list[Array] = []
    for vector in (*vectors, *np.eye(2, dim)):
        if vector is not None and len(rows) < 2:
            rest = vector - sum((vector @ row) * row for row in rows)
            if np.linalg.norm(rest) > 1e-6 * np.linalg.norm(vector):
                rows.append(rest / np.linalg.norm(rest))
    return np.array(rows)


def outline(domain: Domain, axes: Array) -> Array:
    """K's shadow on the plane, as the points of K that are furthest in each direction."""
    angles = np.linspace(0, 2 * np.pi, 181)
    directions = np.column_stack([np.cos(angles), np.sin(angles)]) @ axes
    return domain.project(1e4 * domain.outer_radius * directions) @ axes.T


def draw(domain: Domain, shown: Scene, trail: Sequence[Array] = ()) -> Any:
    """A PIL image. For d > 2 it shows the plane through the origin, the leader and the centre."""
    from PIL import Image, ImageDraw, ImageFont

    axes = plane(domain.dim, (shown.leader, shown.center, shown.minimiser))
    side = SIZE * _OVERSAMPLING
    image = Image.new("RGB", (side, side), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(13 * _OVERSAMPLING)

    def pixels(flat: Array) -> tuple[float, float]:
        x, y = 0.41 * side * flat / domain.outer_radius
        return side / 2 + x, side / 2 - y

    def mark(name: str, at: tuple[float, float]) -> None:
        radius = {"centre": 4, "queries": 3, "minimiser": 6, "leader": 9}[name] * _OVERSAMPLING
        fill = None if name == "leader" else _COLOURS[name]
        pen.circle(at, radius, fill=fill, outline=_COLOURS[name], width=3 * _OVERSAMPLING)

    wall = [pixels(point) for point in outline(domain, axes)]
    pen.polygon(wall, fill="#f1f3f6")
    pen.line(wall, fill="#66707c", width=3)
    if trail:
        pen.line([pixels(axes @ x) for x in (*trail, shown.center)], fill="#a9c9df", width=3)
    for query in shown.queries:
        pen.line([pixels(axes @ shown.center), pixels(axes @ query)], _COLOURS["queries"], 3)
    marks = [("leader", shown.leader), ("minimiser", shown.minimiser)]
    for name, point in (*marks, *(("queries", q) for q in shown.queries), ("centre", shown.center)):
        if point is not None:
            mark(name, pixels(axes @ point))
    pen.text((side / 2, 0.04 * side), shown.caption, fill="#1c2530", font=font, anchor="mm")
    for left, name in zip((0.05, 0.25, 0.47, 0.81), _COLOURS, strict=True):
        mark(name, (left * side, 0.96 * side))
        label = "loss's minimiser" if name == "minimiser" else name
        pen.text(((left + 0.035) * side, 0.96 * side), label, "#1c2530", font, anchor="lm")
    return image.reduce(_OVERSAMPLING)
