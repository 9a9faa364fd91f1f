"""A trained model, and its file: a NumPy archive with a JSON header."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from plume_common.errors import InputError
from seg_nodes.mesh.descriptors.sets import DESCRIPTOR_SETS, family_of_columns
from seg_nodes.mesh.elm import HiddenLayer, standardise
from seg_nodes.mesh.storage import DAMAGE, load_arrays, save_arrays

MODEL_SUFFIX = ".npz"
_FORMAT = "plume_locator mesh model"
_VERSION = 1


@dataclass(frozen=True)
class Model:
    #: The labels as the user gave them, sorted.
    parts: np.ndarray
    descriptor_set: int
    mean: np.ndarray
    deviation: np.ndarray
    layer: HiddenLayer
    output: np.ndarray
    #: Scores times this, through a softmax, are probabilities.
    sharpness: float
    smoothing: float
    #: How it was trained; for the record only.
    training: dict[str, Any]

    def scores(self, descriptors: np.ndarray) -> np.ndarray:
        return self.layer(standardise(descriptors, self.mean, self.deviation)) @ self.output


def save_model(model: Model, path: Path) -> None:
    header = {"format": _FORMAT, "version": _VERSION, "parts": model.parts.tolist()}
    header |= {
        name: getattr(model, name) for name in ("descriptor_set", "sharpness", "smoothing", "training")
    }
    arrays = {name: getattr(model, name) for name in ("mean", "deviation", "output")}
    save_arrays(
        path, header=json.dumps(header), weights=model.layer.weights, biases=model.layer.biases, **arrays
    )


def find_model(folder: Path, name: str) -> Path:
    """The name is looked up in a listing and never joined to a path, so it cannot lead out of the folder."""
    models = {path.stem: path for path in sorted(folder.glob(f"*{MODEL_SUFFIX}"))}
    found = models.get(name) or models.get(name.removesuffix(MODEL_SUFFIX))
    if found:
        return found
    cause = f"there is no model {name[:80]!r} in {folder}" if name else "no model is named"
    cure = f"choose one of: {', '.join(models)}"
    raise InputError(f"{cause}; {cure if models else f'train one into {folder}/NAME{MODEL_SUFFIX}'}")


def load_model(path: Path) -> Model:
    if not path.is_file():
        raise InputError(f"there is no model {path}; make one with plume-segment train")
    try:
        arrays = load_arrays(path)
        header = json.loads(str(arrays.pop("header")))
        if header["format"] != _FORMAT:
            raise ValueError
        if header["version"] <= _VERSION and header["descriptor_set"] <= max(DESCRIPTOR_SETS):
            return _checked_model(header, arrays)
    except PermissionError:
        raise InputError(f"{path} may not be read; correct its permissions") from None
    except DAMAGE:
        raise InputError(f"{path} is damaged or is not a mesh model; copy or train it again") from None
    raise InputError(f"{path} was made by a later release; upgrade plume_locator")


def _checked_model(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Model:
    parts = np.array(header["parts"])
    columns, units = len(family_of_columns(header["descriptor_set"])), len(arrays["biases"])
    shapes = {"mean": (columns,), "deviation": (columns,), "weights": (columns, units), "biases": (units,)}
    factors = float(header["sharpness"]), float(header["smoothing"])
    if not (
        {name: array.shape for name, array in arrays.items()} == shapes | {"output": (units, *parts.shape)}
        and all(np.isfinite(values).all() for values in (*arrays.values(), np.array(factors)))
        and arrays["deviation"].min() > 0
        and len(parts) > 1
    ):
        raise ValueError
    layer = HiddenLayer(arrays["weights"], arrays["biases"])
    scaling = arrays["mean"], arrays["deviation"]
    return Model(
        parts, header["descriptor_set"], *scaling, layer, arrays["output"], *factors, header["training"]
    )
