"""Between `sensor_msgs` images and arrays."""

import re
import sys

import numpy as np
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from plume_common.errors import InputError
from seg_nodes.image.files import decode_image
from seg_nodes.image.pixels import check_size
from seg_nodes.nodes.arrays import to_field

#: Depth in millimetres, where 0 is no reading (REP 118).
DEPTH_ENCODING = "16UC1"

_NAMED = re.compile(r"(mono|rgba?|bgra?|bayer_(?:rggb|bggr|gbrg|grbg))(8|16)")
_OPENCV = re.compile(r"(8[US]|16[US]|32[SF]|64F)(?:C([1-4])?)?")
_KINDS = {"U": "u", "S": "i", "F": "f"}
_YUV_ORDERS = {"yuv422": "uyvy", "uyvy": "uyvy", "yuv422_yuy2": "yuyv", "yuyv": "yuyv"}
_YUV_TO_RGB = np.array([[1.164, 1.164, 1.164], [0, -0.392, 2.017], [1.596, -0.813, 0]], np.float32)  # BT.601


def to_array(image: Image) -> np.ndarray:
    """(height, width, channel), with colour as red, green, blue."""
    check_size((image.height, image.width))
    if order := _YUV_ORDERS.get(image.encoding):
        return _from_yuv(_raw_values(image, "u1", 2), order)
    if match := _OPENCV.fullmatch(image.encoding):
        dtype = f"{_KINDS[match[1][-1]]}{int(match[1][:-1]) // 8}"
        return _raw_values(image, dtype, int(match[2] or 1))
    if not (match := _NAMED.fullmatch(image.encoding)):
        raise InputError(
            f"the encoding {image.encoding!r} is not supported; "
            "send mono, rgb, bgr, rgba, bgra, Bayer, YUV 4:2:2, or a type such as 16UC1 or 32FC1"
        )
    name, dtype = match[1], f"u{int(match[2]) // 8}"
    if name.startswith("bayer"):
        return _from_bayer(_raw_values(image, dtype, 1)[..., 0], name[-4:])
    values = _raw_values(image, dtype, 1 if name == "mono" else len(name))
    if name == "bgra":
        return values[..., [2, 1, 0, 3]]
    return values[..., ::-1] if name == "bgr" else values


def decompress(image: CompressedImage) -> np.ndarray:
    """(height, width) or (height, width, channel), with colour as red, green, blue."""
    if "compressedDepth" in image.format:
        raise InputError(f"the format {image.format!r} is not supported; send the raw depth image")
    values = decode_image(image.data.tobytes())
    bayer = _NAMED.fullmatch(source_encoding(image))
    return (
        _from_bayer(values, bayer[1][-4:]) if bayer and "bayer" in bayer[1] and values.ndim == 2 else values
    )


def source_encoding(image: Image | CompressedImage) -> str:
    """image_transport writes a format such as "rgb8; jpeg compressed bgr8"."""
    return image.encoding if isinstance(image, Image) else image.format.partition(";")[0]


def to_message(values: np.ndarray, encoding: str, header: Header) -> Image:
    """`values` must already have the encoding's type and channel order."""
    message = Image(header=header, height=values.shape[0], width=values.shape[1], encoding=encoding)
    message.is_bigendian = int(sys.byteorder == "big")
    message.step = values[0].nbytes
    message.data = to_field(np.ascontiguousarray(values).view(np.uint8), "B")
    return message


def _raw_values(image: Image, dtype: str, channels: int) -> np.ndarray:
    item = np.dtype((">" if image.is_bigendian else "<") + dtype)
    row_bytes = image.width * channels * item.itemsize
    step = image.step or row_bytes
    if step < row_bytes:
        raise InputError(
            f"step is {step} bytes, but {image.width} pixels of {image.encoding} take {row_bytes}; "
            "correct step, width or encoding"
        )
    # The last row may come without its padding. More data than that means that the fields are wrong.
    if not step * (image.height - 1) + row_bytes <= len(image.data) < step * (image.height + 1):
        raise InputError(
            f"the image has {len(image.data)} bytes of data, but {image.height} rows of {step} take "
            f"{step * image.height}; send the whole image, with the right height and step"
        )
    shape, strides = (image.height, image.width, channels), (step, channels * item.itemsize, item.itemsize)
    return np.ndarray(shape, item, image.data, strides=strides)


def _from_yuv(pairs: np.ndarray, order: str) -> np.ndarray:
    if pairs.shape[1] % 2:
        raise InputError(f"the width is {pairs.shape[1]}, but YUV 4:2:2 holds pairs of pixels; make it even")
    luma, chroma = pairs[..., order.index("y")], pairs[..., order.index("u")]
    yuv = np.dstack([luma, chroma[:, 0::2].repeat(2, axis=1), chroma[:, 1::2].repeat(2, axis=1)])
    rgb = (yuv - np.array([16, 128, 128], np.float32)) @ _YUV_TO_RGB
    return np.clip(rgb + 0.5, 0, 255).astype(np.uint8)


def _from_bayer(mosaic: np.ndarray, pattern: str) -> np.ndarray:
    """Each 2 x 2 cell gives its four pixels one colour."""
    height, width = mosaic.shape
    whole = np.pad(mosaic, ((0, height % 2), (0, width % 2)), "reflect")
    cells = np.dstack([whole[place // 2 :: 2, place % 2 :: 2] for place in map(pattern.index, "rgb")])
    return cells.repeat(2, axis=0).repeat(2, axis=1)[:height, :width]
