"""Cut the pairs of classes into tiles, each of which is solved as one batch."""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import Integers

# Small classes are joined in a band up to these sizes, so that Python's share of a tile is small.
_BAND_ATOMS, _BAND_CLASSES = 384, 16


class Tile(NamedTuple):
    """The pairs between two bands, or within one."""

    bands: tuple[int, int]
    atoms: Integers  # band after band, and class after class
    classes: Integers  # 2 × pairs, with the lower class first
    starts: Integers  # for each of those, where its atoms begin
    sizes: Integers  # and how many they are

    def opponents(self, pairs: Integers, labels: Integers) -> Integers:
        """The other class of each of these pairs, given one of its two."""
        return self.classes[:, pairs].sum(axis=0) - labels


class Bands:
    """The classes that have atoms, in groups of about equal size."""

    def __init__(self, labels: Integers) -> None:
        self.class_sizes = sizes = np.bincount(labels)
        self.members = np.split(np.argsort(labels, kind="stable"), sizes.cumsum()[:-1])
        self.classes: list[list[int]] = []
        room = 0
        for k in np.argsort(sizes, kind="stable").tolist():
            if sizes[k] == 0:
                continue
            if sizes[k] > room or len(self.classes[-1]) == _BAND_CLASSES:
                self.classes.append([])
                room = _BAND_ATOMS
            self.classes[-1].append(k)
            room -= sizes[k]
        self.atoms = [np.concatenate([self.members[k] for k in band]) for band in self.classes]
        self.sizes = np.array([len(atoms) for atoms in self.atoms])
        self.counts = np.array([len(band) for band in self.classes])

    def tiles(self) -> Integers:
        """2 × tiles: every two bands, and each band of several classes with itself."""
        tiles = np.array(np.triu_indices(len(self.classes)))
        return tiles[:, (tiles[0] != tiles[1]) | (self.counts[tiles[0]] > 1)]

    def tile(self, first: int, second: int) -> Tile:
        """The tile of these two bands."""
        if first == second:
            classes, atoms = np.array(self.classes[first]), self.atoms[first]
            places = np.array(np.triu_indices(len(classes), 1))
        else:
            classes = np.array(self.classes[first] + self.classes[second])
            atoms = np.concatenate([self.atoms[first], self.atoms[second]])
            places = np.indices((self.counts[first], self.counts[second])).reshape(2, -1)
            places[1] += self.counts[first]
        places = np.where(classes[places[0]] < classes[places[1]], places, places[::-1])
        sizes = self.class_sizes[classes]
        starts = sizes.cumsum() - sizes
        return Tile((first, second), atoms, classes[places], starts[places], sizes[places])
