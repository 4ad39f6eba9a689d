"""The map: a circle for each topic, with related topics side by side and none hidden."""

import numpy as np

_FILLED = 0.3  # of the square, by all the circles together
_GAP, _ROUNDS = 0.008, 150
_LINKS = 2


def place(similarity: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The x, y and radius of each topic's circle in the unit square, shape (topics, 3). Area shows share."""
    radii = np.sqrt(_FILLED * shares / np.pi).clip(0.1 / np.sqrt(len(shares)), None)
    points = _scale(_distances(similarity))
    points /= np.abs(points).max() or 1
    points = _separate(points * (0.5 - radii.mean()), radii)
    low, high = (points - radii[:, None]).min(axis=0), (points + radii[:, None]).max(axis=0)
    size = max(1.0, (high - low).max() / 0.98)
    return np.column_stack([(points - (low + high) / 2) / size + 0.5, radii / size])


def neighbours(similarity: np.ndarray, n: int) -> np.ndarray:
    """Each topic's `n` most similar others, or all of them if there are fewer."""
    return np.argsort(3 * np.eye(len(similarity)) - similarity, axis=1, kind="stable")[:, : min(n, len(similarity) - 1)]


def links(similarity: np.ndarray) -> list[tuple[int, int]]:
    """The pairs that the map joins: each topic and its nearest, where they are alike at all."""
    pairs = {(min(a, b), max(a, b)) for a, row in enumerate(neighbours(similarity, _LINKS).tolist()) for b in row}
    return sorted(pair for pair in pairs if similarity[pair] > 0)


def _distances(similarity: np.ndarray) -> np.ndarray:
    """Distances by rank. Most pairs of topics are about equally unlike, so similarities alone would give a ring."""
    ranks = np.argsort(np.argsort(-similarity - np.eye(len(similarity)), axis=1, kind="stable"), axis=1)
    return (ranks * ranks.T.astype(np.float64)) ** 0.25


def _scale(distances: np.ndarray) -> np.ndarray:
    """Points with about these distances, the short ones above all: classical scaling, then stress majorisation."""
    n = len(distances)
    centring = np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(-0.5 * centring @ distances**2 @ centring)
    points = np.random.default_rng(0).normal(0, 1e-3, (n, 2))  # no two may coincide
    leading = (vectors * np.sqrt(values.clip(0)))[:, :-3:-1]
    points[:, : leading.shape[1]] += leading * np.where(leading[0] > 0, -1, 1)
    weights = np.divide(1, distances**3, out=np.zeros((n, n)), where=distances > 0)
    solve = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, hermitian=True)
    for _ in range(_ROUNDS):
        points = solve @ _pushed(points, weights * distances / _apart(points))
    return points - (points.min(axis=0) + points.max(axis=0)) / 2


def _separate(points: np.ndarray, radii: np.ndarray) -> np.ndarray:
    needed = radii[:, None] + radii + _GAP
    np.fill_diagonal(needed, 0)
    for _ in range(_ROUNDS):
        apart = _apart(points)
        overlap = (needed - apart).clip(0)
        if overlap.max() < _GAP / 2:
            break
        points = points + _pushed(points, 0.5 * overlap / apart)
    return points


def _apart(points: np.ndarray) -> np.ndarray:
    across, down = (axis[:, None] - axis for axis in points.T)
    return np.sqrt(across * across + down * down).clip(1e-9)


def _pushed(points: np.ndarray, force: np.ndarray) -> np.ndarray:
    """Σ_j force[i, j] (point i − point j) for each i."""
    return force.sum(axis=1)[:, None] * points - force @ points
