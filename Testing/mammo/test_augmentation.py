import torch
import torch.nn.functional as F

from latent_common.device import seeded
from mammo_risk.csae.network import MultiscaleCSAE
from mammo_risk.density.augmentation import TARGETS, augment
from mammo_risk.density.canvas import CANVAS
from mammo_risk.density.examples import STORED_IMAGE, STORED_TARGET
from mammo_risk.density.recipes import RECIPES
from mammo_risk.density.steadiness import unsteadiness, with_coarse_copies
from mammo_risk.density.training import segmentation_loss
from mammo_risk.tissue import DENSE, FATTY


def phantom(shape):
    """A half disc of fat around a dense disc, as labels."""
    down, forward = torch.linspace(-1, 1, shape[0])[:, None], torch.linspace(0, 1, shape[1])
    return (down.hypot(forward) < 0.8).long() + ((down - 0.1).hypot(forward - 0.35) < 0.25)


def augmented(is_film):
    images = (phantom(STORED_IMAGE) / 2).expand(len(is_film), 1, -1, -1)
    targets = F.one_hot(phantom(STORED_TARGET), 4).permute(2, 0, 1).float()
    with seeded(0):
        return augment(images, targets.expand(len(is_film), -1, -1, -1), is_film)


def test_the_targets_stay_probabilities_and_move_with_the_image():
    images, targets = augmented(torch.arange(24) < 16)
    assert (images.shape[2:], targets.shape[2:]) == (CANVAS, TARGETS)
    assert images.isfinite().all()
    assert targets.min() > -1e-5
    torch.testing.assert_close(targets.sum(dim=1), torch.ones_like(targets[:, 0]))
    means = (F.avg_pool2d(images, 2) * targets).sum(dim=(2, 3)) / targets.sum(dim=(2, 3))
    assert (means[:, DENSE] > 1.2 * means[:, FATTY]).float().mean() > 0.9
    assert targets[:, DENSE].std(dim=0).max() > 0.4


def test_a_step_stays_on_its_device_and_reads_no_value_as_a_cuda_graph_requires():
    images = torch.empty(6, 1, *STORED_IMAGE, device="meta")
    targets = torch.empty(6, 4, *STORED_TARGET, device="meta")
    images, targets = augment(images, targets, torch.ones(6, dtype=bool, device="meta"))
    logits = MultiscaleCSAE(RECIPES["default"].architecture).to("meta")(with_coarse_copies(images))
    assert (segmentation_loss(logits[:6], targets, 1) + unsteadiness(logits, targets)).is_meta
