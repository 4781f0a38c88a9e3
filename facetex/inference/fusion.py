"""Multi-frame super-resolution: sharpen a picture of the first view with what the others saw.

The picture is a Gaussian prior, with its own sigma at each pixel and a natural image's spectrum.
A view observes ``y = A·x + J·θ + noise``: A is image formation through its warp, and θ a change of
its motion and light. Each Gauss-Newton round eliminates every θ (the Schur complement) and solves
for x by conjugate gradients, so the views are registered to each other and not to the prior.

Beside the data, each round solves a draw from the model itself, whose truth is known (perturb and
MAP). Matching the moments of the two gives the noise and the size of the flow, and the draw's error
gives the sigma that remains. Arrays with a last axis of 2 hold the data's and then the draw's.
"""

from collections.abc import Sequence
from functools import reduce
from statistics import median_low

import cv2
import numpy as np
from scipy import fft
from scipy.linalg import cholesky, solve_triangular, toeplitz
from scipy.sparse.linalg import LinearOperator, cg

from facetex.head.view import View
from facetex.imaging.resample import blurred, shrink
from facetex.inference.registration import FLOW, Warp

COLOURS = (np.array([[2, 2, 2], [1, 0, -1], [1, -2, 1]]) / [[6], [2], [4]]).astype(np.float32)
"""Brightness, which alone registers the views, and two opponent colours."""
ITERATIONS = 7
OVERSAMPLING, WIDEST = 6, 100
"""The solve's grid is this many times finer than the first view, up to this face width."""
KNEE, CHROMA, UNSEEN = 0.4, 0.25, 0.3
"""The prior's power falls as f⁻³ from this many cycles a pixel of the first view. Colour has this
share of its sigma, and this share of its variance is too fine for any frame."""
NOISE = 0.03, 0.001
"""Where the estimate of the noise starts, and its least: that of rounding to 8 bits."""
MOST_FLOW = 0.2
ON_MESH, OFF_MESH, SHADING = 0.35, 6.0, 0.05
"""How a view strays for each radian of turn: in the prior's sigmas, and smoothly in colour."""
RESIZED = 0.3
"""A view e times as large is another shot, and strays as if it had turned by these radians."""
OUTLIER, STRANGE = 2.5, 3.0
"""The sigmas beyond which a pixel counts for less, and a whole view for nothing."""
NOVEL = 0.8
"""Another frame differs from the prior by about 0.3 of its sigma, and a stranger by 1 to 2."""


class Fusion:
    """Views of one head, which `sharpen` registers to each other ever better."""

    def __init__(self, views: Sequence[View]) -> None:
        first = views[0]
        self.zoom = min(max(round(WIDEST / first.fit.width), 1), OVERSAMPLING)
        self.frames = [_Frame(index, view, first, self.zoom) for index, view in enumerate(views)]
        self.flow, self.grain = MOST_FLOW, first.restoration.noise if first.restoration else 0.0

    @property
    def kept(self) -> list[int]:
        """The indices of the views that belong with the first."""
        return [frame.index for frame in self.frames]

    @property
    def alike(self) -> list[int]:
        """Those of them that are frames like the first: of about its size, and little turned."""
        return [f.index for f in self.frames if f.pitch > 0.7 and f.warp.turn < 0.45]

    def sharpen(
        self, picture: np.ndarray, sigma: np.ndarray, rounds: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The posterior mean ``(H, W, 3)`` and sigma ``(H, W)``, from those of the prior.

        Views are judged before the last round, unless the rounds are too few to register them.
        """
        size = np.multiply(self.frames[0].warp.shape[::-1], self.zoom).tolist()
        mean, spread = (cv2.resize(a, size, interpolation=cv2.INTER_AREA) for a in (picture, sigma))
        mean, prior = mean @ COLOURS.T, _Prior(spread, self.zoom)
        self._expect(mean)
        change, done = np.zeros_like(prior.waves), 0
        while (done := done + 1) <= rounds:
            guess = mean[..., 0] + change[..., 0]
            slopes = np.gradient(guess, 1 / self.zoom)[::-1]
            layers = np.dstack([spread, prior.draw, guess, *slopes])
            for frame in self.frames:
                frame.linearise(layers, self.flow)
            change = prior.solve(self.frames)
            self._reweigh(change)
            if done == rounds - 1 > 1 and self._drop_outliers():
                rounds += 3  # The others were registered to a picture that these had spoiled.
                self._expect(mean)

        alone = _Prior(spread, self.zoom).solve(self.frames[:1], 4 * ITERATIONS)
        errors = (prior.draw - solved[..., 1] for solved in (change, alone))
        after, before = (blurred(error**2, 2 * self.zoom) for error in errors)
        share = np.sqrt(UNSEEN + (1 - UNSEEN) * np.minimum(after / before, 1))
        for frame in self.frames:
            frame.turn_to_colour()
        colour = _Prior(CHROMA * spread, self.zoom).solve(self.frames)
        change = np.dstack([change[..., 0], colour]) @ np.linalg.inv(COLOURS).T
        size = sigma.shape[::-1]
        return picture + cv2.resize(change, size), sigma * cv2.resize(share, size)

    def _expect(self, mean: np.ndarray) -> None:
        """Show each frame the prior as its camera would, with the blur that the first view has."""
        first, soft = self.frames[0], mean.copy()
        blurs = np.stack([blurred(mean, r * self.zoom) - mean for r in (0.35, 0.8)], axis=-1)
        face = first.warp.face > 0
        for channel in range(3):
            seen = shrink(np.dstack([mean[..., channel], blurs[:, :, channel]]), self.zoom)
            seen, pixels = seen.reshape(-1, 3)[face], first.pixels[face, channel]
            soft[..., channel] += (
                blurs[:, :, channel] @ np.linalg.lstsq(seen[:, 1:], pixels - seen[:, 0])[0]
            )
        alike = self.alike
        for frame in self.frames:
            frame.mean = (soft if frame.index in alike else mean).reshape(-1, 3)
        # The prior has heard the first view, whose noise comes back only as other frames dilute it.
        cleaned = shrink(soft, self.zoom).reshape(-1, 3)
        first.colours = first.pixels + (cleaned - first.pixels) / len(alike)

    def _reweigh(self, change: np.ndarray) -> None:
        """Move the frames, and match the noise and the flow to their residuals."""
        shown = {frame.index: frame.update(change) for frame in self.frames}
        usual = median_low(shown[index][0] for index in self.alike[1:] or [0])
        for frame in self.frames:
            frame.noise = max(shown[frame.index][0], usual) if frame.index else usual
        factors = [factor for index, (_, factor) in shown.items() if index]
        self.flow = min(self.flow * float(np.median(factors or 1)), MOST_FLOW)

    def _drop_outliers(self) -> bool:
        """Drop the views that are unlike the first; failing those, any that are unlike the rest."""
        first, *others = self.frames
        kept = [frame for frame in others if frame.novelty(self.grain) < NOVEL]
        misfits = [frame.misfit(first.noise) for frame in kept]
        most = STRANGE * max(median_low(misfits or [1]), 1)
        self.frames[1:] = [f for f, misfit in zip(kept, misfits, strict=True) if misfit < most]
        return len(self.frames) <= len(others)


class _Prior:
    """A Gaussian on the picture's change: white ``waves``, shaped by the spectrum and by sigma."""

    def __init__(self, sigma: np.ndarray, zoom: int) -> None:
        down, across = (np.arange(n, dtype="f4") * zoom / (2 * n) for n in sigma.shape)
        self.frequencies = down[:, None, None], across[:, None]
        power = (KNEE**2 + down[:, None, None] ** 2 + across[:, None] ** 2) ** -1.5
        self.sigma, self.root = sigma[..., None], np.sqrt(power / power.mean())
        self.waves = np.zeros((*sigma.shape, 2), "f4")
        self.draw = self.matvec(np.random.default_rng(0).standard_normal(power.shape, "f4"))[..., 0]

    def matvec(self, waves: np.ndarray) -> np.ndarray:
        return self.sigma * fft.idctn(self.root * waves, axes=(0, 1), norm="ortho")

    def rmatvec(self, image: np.ndarray) -> np.ndarray:
        image = self.sigma * image.reshape(self.waves.shape)
        return (self.root * fft.dctn(image, axes=(0, 1), norm="ortho")).ravel()

    def solve(self, frames: Sequence[_Frame], iterations: int = ITERATIONS) -> np.ndarray:
        """The most probable change ``(H, W, 2)``, continued from the last solve."""

        def normal(waves: np.ndarray) -> np.ndarray:
            change = self.matvec(waves.reshape(self.waves.shape)).reshape(-1, 2)
            return waves + self.rmatvec(
                reduce(np.add, (f.back_project(f.formation @ change) for f in frames))
            )

        # The preconditioner is the same system with every weight and sigma at its mean.
        diagonal, shape = np.ones_like(self.waves), (self.waves.size,) * 2
        for frame in frames:
            strength = np.square(frame.formation @ self.sigma.ravel() * frame.root[:, 0]).sum()
            down, across = (np.sinc(f * frame.pitch) for f in self.frequencies)
            diagonal += strength / self.sigma.size * (self.root * down * across) ** 2
        waves, _ = cg(
            LinearOperator(shape, normal, dtype="f4"),
            self.rmatvec(reduce(np.add, (frame.back_project(frame.target) for frame in frames))),
            self.waves.ravel(),
            maxiter=iterations,
            M=LinearOperator(shape, lambda waves: waves / diagonal.ravel(), dtype="f4"),
        )
        self.waves = waves.reshape(self.waves.shape)
        return self.matvec(self.waves)


class _Frame:
    """One view's term of the objective, with its motion and its light eliminated.

    ``pitch`` is its pixel's size in the first view's, and ``root`` the root of each pixel's weight.
    The first view does not move, and its pixels are never outliers.
    """

    mean: np.ndarray

    def __init__(self, index: int, view: View, first: View, zoom: int) -> None:
        view = view.shrunk(view.fit.width / (zoom * first.fit.width))
        self.index, self.view, self.zoom = index, view, zoom
        self.pitch, self.warp = float(first.fit.width / view.fit.width), Warp.between(view, first)
        self.colours = self.pixels = view.image.reshape(-1, 3) @ COLOURS.T
        self.noise, self.squares = NOISE[0], np.zeros(view.usable.size, "f4")
        steps = (np.arange(n, dtype="f4") * (self.pitch / 0.6) for n in view.usable.shape)
        self.gaussians = [toeplitz(np.exp(-(step**2) / 2) * (step < 4)) for step in steps]

    def linearise(self, layers: np.ndarray, flow: float) -> None:
        """At the present warp; ``layers`` are the sigma, the draw, the guess and its slopes."""
        warp, shape, places = self.warp, layers.shape[:2], self.warp.places
        self.formation = warp.formation(shape, self.zoom, max(round(self.zoom * self.pitch), 2))
        self.transposed = self.formation.T
        sigma, draw, guess, *slopes = (self.formation @ layers.reshape(-1, 5)).T
        inside = ((places > -0.1) & (places < np.divide(shape[::-1], self.zoom) - 0.9)).all(axis=1)
        # A turn moves highlights and uncovers errors of shape, the faster the further it goes.
        turn = warp.turn * (1 + 4 * warp.turn**2)
        turn = float(np.hypot(turn, RESIZED * np.log(self.pitch))) / min(self.pitch, 1)
        self.sigma, self.stray = sigma, turn * sigma * (ON_MESH + OFF_MESH * warp.doubtful)
        excess = blurred(self.squares.reshape(warp.shape), 0.6).ravel() * bool(self.index)
        deviation = np.hypot(self.noise, self.stray)
        # Off the mesh an outlier is likely a backdrop that stays behind, so it is rejected harder.
        deviation *= (np.sqrt(excess) / (OUTLIER * deviation)).clip(1, 30) ** (1 + warp.doubtful)
        self.root = (inside * self.view.usable.ravel() / deviation)[:, None]
        ignored = 1 - self.noise / float(np.hypot(self.noise, SHADING * turn))
        self.shading = ignored * self.root / (self._smooth(self.root**2) + 1e-3)

        self.scales = np.where(np.arange(len(warp.motion)) < FLOW, 1, flow).astype("f4")
        moves = [slope[:, None] * warp.basis * self.scales for slope in slopes]
        columns = np.column_stack([*moves, guess[:, None] * warp.light, np.ones_like(guess)])
        self._eliminate(columns := columns * bool(self.index))
        rng = np.random.default_rng(self.index + 1)
        draw += deviation * rng.standard_normal(len(draw), "f4")
        draw += columns @ rng.standard_normal(columns.shape[1], "f4")
        moved = (np.transpose(slopes) * (places - warp.start)).sum(axis=1)
        data = self.colours[:, 0] - self.formation @ self.mean[:, 0] + moved
        self.target = np.column_stack([data, draw])

    def turn_to_colour(self) -> None:
        """Keep the warp and the weights; observe the opponent colours up to any cast."""
        seen = self.formation @ self.mean
        self.root, self.shading = (
            each * (not self.view.grey) for each in (self.root, self.shading)
        )
        self.target = (self.colours - seen)[:, 1:]
        self._eliminate(np.column_stack([seen / 10, np.ones_like(seen[:, 0])]) * bool(self.index))

    def back_project(self, residual: np.ndarray) -> np.ndarray:
        """Aᵀ·W·residual, with W blind to all that motion and light can explain."""
        residual = self._whitened(residual)
        residual -= self.free @ (self.free.T @ residual)
        residual -= self.root * self._smooth(self.shading * residual)
        return self.transposed @ (self.root * residual)

    def update(self, change: np.ndarray) -> tuple[float, float]:
        """Move the warp. Returns the noise that the data show, and their factor on the flow."""
        residual = self._whitened(self.target - self.formation @ change.reshape(-1, 2))
        explained = self.free.T @ residual
        residual -= self.free @ explained
        motion = (self.inverse @ explained)[: self.warp.motion.size].reshape(2, -1, 2)
        self.warp.motion[:] = (motion[..., 0] * self.scales).T
        self.face = self.warp.face * (self.root[:, 0] > 0) + 1e-9
        real, drawn = np.average(np.abs(residual), 0, self.face) + 1e-9
        # The solve absorbs part of each residual: as much as it does of the draw's.
        self.squares = (
            2 / np.pi * (residual[:, 0] / (self.root[:, 0] + 1e-3) / drawn) ** 2
        ).astype(np.float32)
        flow = np.linalg.norm(motion[:, FLOW:], axis=(0, 1)) + 1e-9
        return max(self.noise * max(float(real / drawn), 0.3), NOISE[1]), flow[0] / flow[1]

    def novelty(self, noise: float) -> float:
        """The RMS difference from the prior on the face, in the prior's sigmas."""
        residual = self._whitened(self.target[:, :1])
        residual = (residual - self.free @ (self.free.T @ residual)) / (self.root + 1e-3)
        expected = self.sigma**2 + noise**2 + 4 * self.stray**2
        return (self.face @ residual[:, 0] ** 2 / (self.face @ expected)) ** 0.5

    def misfit(self, noise: float) -> float:
        """The RMS residual on the face, in the sigmas of a view with this noise."""
        return float(np.average(self.squares / (noise**2 + self.stray**2), 0, self.face) ** 0.5)

    def _eliminate(self, columns: np.ndarray) -> None:
        """Find what N(0, 1) coefficients of these columns can explain: ``free @ free.T``."""
        columns = self._whitened(columns)
        precise = columns.astype(float)
        factor = cholesky(precise.T @ precise + np.eye(columns.shape[1]))
        self.inverse = solve_triangular(factor, np.eye(len(factor))).astype("f4")
        self.free = columns @ self.inverse

    def _whitened(self, values: np.ndarray) -> np.ndarray:
        """Weighted, and less the local mean as far as a change of shading may account for it."""
        return self.root * values - self.shading * self._smooth(self.root**2 * values)

    def _smooth(self, values: np.ndarray) -> np.ndarray:
        down, across = self.gaussians
        rows = (down @ values.reshape(len(down), -1)).reshape(len(down), len(across), -1)
        return (across @ rows).reshape(values.shape)
