"""What the network is asked to minimise."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss, softplus

from facetex.networks.canvas import Outputs
from facetex.training.labels import GLASSES
from facetex.training.samples import Sample

WEIGHTS = {
    "picture": 1.0,
    "sigma": 0.005,
    "landmarks": 0.013,
    "classes": 0.04,
    "eyewear": 0.0,
    "face": 0.005,
    "quality": 0.0025,
}
"""Set so that the picture makes about three quarters of the gradient's variance."""
CLASS_WEIGHTS = (0.3, 2.0, 1.5, 1.0, 3.0, 0.7)
"""In the order of `CLASSES`: a thin kind has few pixels, and each counts for more."""
FLOOR = 0.018
"""An RMS error below this is not worth the network's capacity."""
FRAME_SHARE = 0.07
"""At least this share of the zone around the eyes shows the frame, on a face with glasses."""


def losses(out: Outputs, sample: Sample) -> dict[str, Tensor]:
    """Each term of the objective, summed over a batch of tensors.

    The picture's is the logarithm of each sample's RMS error, that is its PSNR. The sigmas' are
    negative log likelihoods: Gaussian for pixels, and Laplace for landmarks.
    """
    batch: dict[str, Tensor] = sample._asdict()
    weight = batch["picture_weight"] / (batch["picture_weight"].sum((1, 2), keepdim=True) + 1)
    squares = (out.picture - batch["picture"]).square().mean(3)
    surprisal = (squares.detach() + 1e-5) * torch.exp(-2 * out.log_sigma) / 2 + out.log_sigma
    misses = torch.linalg.vector_norm(out.points - batch["points"], dim=2) + 1e-3
    landmarks = misses * torch.exp(-out.log_point_sigma) + out.log_point_sigma
    class_weights = batch["label_weights"] * out.logits.new_tensor(CLASS_WEIGHTS)
    classes = binary_cross_entropy_with_logits(
        out.logits, batch["labels"], class_weights, reduction="sum"
    )
    # Multiple-instance learning: the likeliest pixels of the zone are taken for the frame.
    frames = [
        softplus(-logits[..., GLASSES][zone].topk(int(FRAME_SHARE * zone.sum()) + 1).values).mean()
        for logits, zone in zip(out.logits, batch["eyewear_zone"], strict=True)
        if zone.any()
    ]
    quality = sum(
        smooth_l1_loss(guess, batch[name].log(), reduction="sum", beta=0.1)
        for guess, name in ((out.log_resolution, "resolution"), (out.log_noise, "noise"))
    )
    return {
        "picture": batch["importance"] @ torch.log((weight * squares).sum((1, 2)) + FLOOR**2) / 2,
        "sigma": (weight * surprisal).sum(),
        "landmarks": (batch["point_weights"] * landmarks).mean(1).sum(),
        "classes": classes / weight[0].numel(),
        "eyewear": sum(frames, weight.new_zeros(())),
        "face": binary_cross_entropy_with_logits(
            out.face_logit, batch["is_face"], 5 - 4 * batch["is_face"], reduction="sum"
        ),
        "quality": torch.as_tensor(quality),
    }
