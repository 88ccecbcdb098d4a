"""Small masks, and their files, for the tests of `fuse`."""

import numpy as np
from PIL import Image


def square(shift):
    mask = np.zeros((20, 24), bool)
    mask[4:12, 4 + shift : 12 + shift] = True
    return mask


def write(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values.astype(np.uint8) * np.uint8(255 if values.dtype == bool else 1)).save(path)


def read(path):
    with Image.open(path) as image:
        return np.array(image)
