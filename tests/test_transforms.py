import pickle

import numpy as np
import pytest
import torch
import trees
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import tv_tensors
from torchvision.transforms import v2

from eedcli.transforms import Apply, Diffuse, Stylize, Texturize


def tensor(array):
    return torch.from_numpy(array).permute(2, 0, 1)


@pytest.fixture(params=["diffuse", "texturize", "stylize"])
def transform(request, tmp_path):
    if request.param == "stylize":
        _, encoder, _, weights = request.getfixturevalue("adain")
        return Stylize(trees.flat(tmp_path / "styles"), weights=weights, encoder=str(encoder))
    return Diffuse(steps=50) if request.param == "diffuse" else Texturize()


class TestTransforms:
    def test_only_the_image_changes(self, transform):
        image, mask = tv_tensors.Image(tensor(trees.photo())), tv_tensors.Mask(trees.scene(1, 2, 3))
        boxes = tv_tensors.BoundingBoxes(trees.CARS, format="XYXY", canvas_size=image.shape[1:])
        target = {"mask": mask, "boxes": boxes, "labels": torch.tensor([1, 1])}
        result, same = v2.Compose([transform])(image, target)
        assert type(result) is tv_tensors.Image
        assert (result.shape, result.dtype) == (image.shape, image.dtype)
        assert not torch.equal(result, image)
        assert all(same[key] is target[key] for key in target)

    def test_a_bare_mask_is_not_guessed_at(self, transform):
        with pytest.raises(TypeError, match=r"tv_tensors\.Mask"):
            transform(Image.fromarray(trees.photo()), Image.fromarray(trees.scene(1, 2, 3)))

    def test_in_data_loader_workers(self, transform):
        transform = pickle.loads(pickle.dumps(transform))
        images = [tensor(trees.photo("", 32, 40))] * 2

        def load():
            generator = torch.Generator().manual_seed(0)
            loader = DataLoader(
                images, None, num_workers=2, collate_fn=transform, generator=generator
            )
            return torch.stack(list(loader))

        first = load()
        assert torch.equal(first, load())
        if isinstance(transform, Texturize):
            assert not torch.equal(first[0], first[1])


@pytest.mark.parametrize("preset", ["mild", "rotate"])
def test_any_preset_gives_what_its_command_gives(eed, preset):
    command, settings = (
        ("diffuse", {"steps": 9}) if preset == "mild" else ("texturize", {"strength": 0})
    )
    [(name, value)] = settings.items()
    eed(
        command,
        trees.put(".", "a.png", trees.photo()),
        "b.png",
        "--preset",
        preset,
        f"--{name}",
        value,
    )
    result = Apply(preset, **settings)(Image.fromarray(trees.photo()))
    assert np.array_equal(result, trees.pixels("b.png"))
    with pytest.raises(ValueError, match="only the photograph"):
        Apply("shuffle")
