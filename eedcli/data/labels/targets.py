"""A dataset's three kinds of target. Each is found when it is first asked for, so that a doubt
about one kind stops only the commands that need it."""

from functools import cached_property

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.labels.boxes import Boxes
from eedcli.data.labels.categories import Categories
from eedcli.data.labels.labels import declared_by
from eedcli.data.labels.masks import Masks


class Targets:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    @cached_property
    def masks(self) -> Masks:
        with declared_by(self.dataset):
            return Masks(self.dataset)

    @cached_property
    def boxes(self) -> Boxes:
        with declared_by(self.dataset):
            return Boxes(self.dataset)

    @cached_property
    def categories(self) -> Categories:
        with declared_by(self.dataset):
            return Categories(self.dataset)
