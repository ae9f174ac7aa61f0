import pytest
import torch
from torch import tensor

from latent_common.device import seeded
from mammo_risk.csae import autoencoder as ae
from mammo_risk.csae.detail import with_detail
from mammo_risk.csae.network import Architecture, MultiscaleCSAE
from mammo_risk.csae.pretraining import pretrain, random_patches
from mammo_risk.csae.relief import convexity
from mammo_risk.density.recipes import RECIPES as DENSITY_RECIPES
from mammo_risk.texture.recipes import RECIPES as TEXTURE_RECIPES

# Two examples by three units. Unit means: 0.5, 0, 0.7. Example means: 0.2, 0.6.
ACTIVATIONS = tensor([[0.2, 0.0, 0.4], [0.8, 0.0, 1.0]])
WEIGHTS = tensor([[1.0, 2.0], [0.0, -1.0], [2.0, 0.0]])


def test_equations_1_to_3():
    hidden = ae.encoder(tensor([[1.0, 1.0]]), WEIGHTS, tensor([0.0, 0.0, -1.0]))
    assert hidden.tolist() == [[3, 0, 1]]
    assert ae.decoder(hidden, WEIGHTS, tensor([0.5, 0.0])).tolist() == [[5.5, 6]]
    assert ae.canonical_regulariser(WEIGHTS).item() == pytest.approx(10**0.5)


def test_equations_5_to_10():
    population, lifetime = (0.2**2 + 0 + 0.4**2) / 3, (0 + 0.3**2) / 2
    assert ae.population_sparsity(ACTIVATIONS, 0.3).item() == pytest.approx(population)
    assert ae.lifetime_sparsity(ACTIVATIONS, 0.3).item() == pytest.approx(lifetime)
    assert ae.sparsity(ACTIVATIONS, 0.3).item() == pytest.approx(population + lifetime)


def test_equation_4():
    autoencoder = ae.Autoencoder(2, 3)
    autoencoder.weights.data = WEIGHTS
    # (1, 0) gives the code (1, 0, 2) and comes back as (5, 2).
    error, penalty = (4**2 + 2**2) / 2, (0.5**2 + 1.5**2) / 3 + 0.5**2
    objective = autoencoder.objective(tensor([[1.0, 0.0]]), ae.Pretraining(strength=2, rho=0.5))
    assert objective.item() == pytest.approx(error + 2 * penalty)


def test_the_sparsity_term_makes_codes_sparse():
    with seeded(0):
        patches = torch.randn(2000, 4) @ torch.randn(4, 9) / 2
        shares = []
        for settings in (ae.Pretraining(), ae.Pretraining("canonical", 1e-3)):
            fitted = ae.fit_autoencoder(patches, 24, settings)
            shares.append(
                (ae.encoder(patches, fitted.weights, fitted.hidden_bias) > 0).float().mean()
            )
    assert shares[0] < 0.7 * shares[1]


def test_a_kernel_on_a_patch_equals_the_convolution_there():
    maps, conv = torch.randn(1, 3, 8, 8), torch.nn.Conv2d(3, 4, 3, padding=1)
    region = torch.zeros(1, 1, 8, 8)
    region[..., 2, 5] = 1
    patch = random_patches(maps, region, width=3, count=1)[0]
    assert torch.allclose(
        conv.weight.flatten(1) @ patch + conv.bias, conv(maps)[0, :, 2, 5], atol=1e-5
    )


def test_pretraining_sets_every_branch_layer_and_nothing_else():
    network = MultiscaleCSAE(Architecture(2, (1, 2, 4), ((3, 10), (3, 6))))
    before = {name: value.clone() for name, value in network.state_dict().items()}
    images = torch.randn(2, 1, 32, 32)
    pretrain(network, [images], [torch.ones_like(images)], ae.Pretraining(patches=200, steps=5))
    for name, value in network.state_dict().items():
        assert torch.equal(value, before[name]) != name.startswith("scales."), name


@pytest.mark.parametrize("recipe", [DENSITY_RECIPES["paper"], TEXTURE_RECIPES["paper"]])
def test_the_paper_recipe_has_six_overcomplete_layers_and_trains_the_last(recipe):
    network = MultiscaleCSAE(recipe.architecture)
    network.freeze_all_but_last_layers()
    kernels = [layer.conv.weight for branch in network.branches for layer in branch]
    assert [kernel.requires_grad for kernel in kernels] == [False, True] * 3
    assert all(len(kernel) > kernel[0].numel() for kernel in kernels)
    assert len(network.head) == 0


def test_bright_strands_skew_the_detail_whatever_their_contrast_and_noise_does_not():
    strands = torch.zeros(1, 1, 64, 64)
    strands[..., ::7] = 1
    with seeded(0):
        noise = torch.randn(1, 1, 64, 64)
    images = torch.cat([strands, 0.3 * strands + 2, -strands, noise])
    _, _, strength, skew = with_detail(images).mean(dim=(2, 3)).T
    assert skew[0] > 1
    assert skew[1:3].tolist() == pytest.approx([skew[0].item(), -skew[0].item()], rel=0.15)
    assert abs(skew[3]) < 0.15
    assert (strength[1] - strength[0]).exp().item() == pytest.approx(0.3, rel=0.1)


@pytest.mark.parametrize("height", [0.05, 1])
@pytest.mark.parametrize(
    ("surface", "expected"),
    [
        (lambda y, x: x * x + y * y, -1),
        (lambda y, x: (x + y) ** 2, -(0.5**0.5)),
        (lambda y, x: x * y, 0),
        (lambda y, x: -x * x, 0.5**0.5),
        (lambda y, x: -x * x - y * y, 1),
    ],
    ids=["pit", "slanting valley", "saddle", "ridge", "peak"],
)
def test_convexity_names_a_shape_whatever_its_height_and_slope(surface, expected, height):
    y, x = torch.meshgrid(torch.arange(-4.0, 5), torch.arange(-4.0, 5), indexing="ij")
    image = height * surface(y, x) + 0.3 * x + 2
    assert convexity(image[None, None])[0, 0, 4, 4].item() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("recipe", DENSITY_RECIPES.values())
def test_favouring_a_class_raises_its_logit_alone(recipe):
    network, image = MultiscaleCSAE(recipe.architecture).eval(), torch.rand(1, 1, 64, 64)
    before = network(image)
    network.favour(2, 0.5)
    expected = tensor([0, 0, 0.5, 0]).view(1, 4, 1, 1).expand_as(before)
    torch.testing.assert_close(network(image) - before, expected)


def test_a_network_with_a_stride_answers_on_the_same_grid():
    for stride in (1, 2):
        network = MultiscaleCSAE(Architecture(4, (1, 2), ((4 + stride, 3),), stride=stride))
        assert network(torch.zeros(1, 1, 32, 16)).shape == (1, 4, 16, 8)
