"""Reads images, and writes label maps and previews."""

import io
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from plume_common.errors import InputError
from seg_nodes.image.pixels import check_size, has_channels
from seg_nodes.image.preview import draw_preview

_PLAIN_MODES = ("1", "L", "I", "F", "RGB")
_INVALID_GREY = 255
_CAMERA_FORMATS = ("JPEG", "PNG", "TIFF")
_READ_ERRORS = (OSError, ValueError, EOFError, SyntaxError, Image.DecompressionBombError)


def read_image(path: Path) -> np.ndarray:
    """A picture, turned as a viewer would show it, a stack of TIFF pages as a volume, or a NumPy array."""
    try:
        if path.suffix.lower() == ".npy":
            return np.load(path, mmap_mode="r")
        return _read_picture(path)
    except (InputError, FileNotFoundError):
        raise
    except _READ_ERRORS as error:
        cure = "pass a whole PNG, JPEG, TIFF, BMP, PGM or .npy file"
        raise InputError(f"cannot read {path} ({error}); {cure}") from None


def decode_image(data: bytes) -> np.ndarray:
    """As `read_image`, for the contents of a camera's file."""
    try:
        return _read_picture(io.BytesIO(data), _CAMERA_FORMATS)
    except InputError:
        raise
    except _READ_ERRORS as error:
        cause = "unknown format" if isinstance(error, Image.UnidentifiedImageError) else error
        raise InputError(f"cannot decode the image ({cause}); send a whole JPEG, PNG or TIFF") from None


def check_output_name(path: Path, image_shape: tuple[int, ...]) -> None:
    is_volume = len(image_shape) - has_channels(image_shape) > 2
    suffixes = (".tif", ".tiff", ".npy") if is_volume else (".png", ".tif", ".tiff", ".bmp", ".pgm", ".npy")
    if path.suffix.lower() not in suffixes:
        raise InputError(
            f"{path} cannot hold these labels exactly; end its name in one of {', '.join(suffixes)}"
        )


def write_labels(path: Path, labels: np.ndarray) -> None:
    """In a picture, each pixel's grey value is its label, and 255 is invalid."""
    if path.suffix.lower() == ".npy":
        with path.open("wb") as file:
            np.save(file, labels)
        return
    grey = np.where(labels < 0, _INVALID_GREY, labels).astype(np.uint8)
    if labels.ndim == 2:
        Image.fromarray(grey).save(path)
    else:
        first, *others = map(Image.fromarray, grey)
        first.save(path, save_all=True, append_images=others)


def write_preview(path: Path, image: np.ndarray, labels: np.ndarray) -> None:
    Image.fromarray(draw_preview(image, labels)).save(path)


def _read_picture(source: Path | BinaryIO, formats: tuple[str, ...] | None = None) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our own limit is lower
        with Image.open(source, formats=formats) as picture:
            return _as_array(picture)


def _as_array(picture: Image.Image) -> np.ndarray:
    pages = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
    check_size((pages,) * (pages > 1) + (picture.height, picture.width))
    arrays = []
    for page in range(pages):
        picture.seek(page)
        upright = ImageOps.exif_transpose(picture)
        is_plain = upright.mode.partition(";")[0] in _PLAIN_MODES
        arrays.append(np.asarray(upright if is_plain else upright.convert("RGBA")))
    return np.stack(arrays) if pages > 1 else arrays[0]
