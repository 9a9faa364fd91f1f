"""A trained model, and its file: a NumPy archive with a JSON header."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from plume_common.errors import InputError
from seg_nodes.mesh.descriptors.sets import DESCRIPTOR_SETS, family_of_columns
from seg_nodes.mesh.elm import HiddenLayer, standardise
from seg_nodes.mesh.familiarity import Memory
from seg_nodes.mesh.storage import DAMAGE, load_arrays, save_arrays

MODEL_SUFFIX = ".npz"
_FORMAT = "plume_locator mesh model"
_VERSION = 2
#: What the names of the second ELM's arrays start with.
_SCANS = "scans_"
#: A mesh that is this much more one-sided than the training meshes is taken for a scan.
_SCAN_MARGIN = 0.15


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
    #: None in a file of version 1.
    memory: Memory | None
    #: The median of the training meshes.
    one_sidedness: float
    for_scans: "Model | None" = None

    def suited_to(self, one_sidedness: float) -> "Model":
        is_scan = one_sidedness > self.one_sidedness + _SCAN_MARGIN
        return self.for_scans if self.for_scans and is_scan else self

    def familiarity(self, descriptors: np.ndarray) -> float | None:
        if self.memory is None:
            return None
        inputs = standardise(descriptors, self.mean, self.deviation)
        return self.memory.familiarity(inputs, family_of_columns(self.descriptor_set))

    def scores(self, descriptors: np.ndarray) -> np.ndarray:
        return self.layer(standardise(descriptors, self.mean, self.deviation)) @ self.output


def save_model(model: Model, path: Path) -> None:
    header, arrays = _contents(model)
    if model.for_scans:
        header["for_scans"], more = _contents(model.for_scans)
        arrays |= {_SCANS + name: array for name, array in more.items()}
    version = _VERSION if model.memory else 1
    save_arrays(path, header=json.dumps({"format": _FORMAT, "version": version} | header), **arrays)


def _contents(model: Model) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    names = "descriptor_set", "sharpness", "smoothing", "training", "one_sidedness"
    header = {"parts": model.parts.tolist()} | {name: getattr(model, name) for name in names}
    arrays = {name: getattr(model, name) for name in ("mean", "deviation", "output")} | vars(model.layer)
    if model.memory:
        header["strangeness_limit"], arrays["memory"] = model.memory.limit, model.memory.patches
    return header, arrays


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


def _checked_model(header: dict[str, Any], stored: dict[str, np.ndarray]) -> Model:
    arrays = {name: array for name, array in stored.items() if not name.startswith(_SCANS)}
    parts = np.array(header["parts"])
    columns, units = len(family_of_columns(header["descriptor_set"])), len(arrays["biases"])
    shapes = {"mean": (columns,), "deviation": (columns,), "weights": (columns, units), "biases": (units,)}
    factors = float(header["sharpness"]), float(header["smoothing"])
    memory = None
    if "strangeness_limit" in header:
        memory = Memory(arrays["memory"], float(header["strangeness_limit"]))
        shapes["memory"] = (max(len(memory.patches), 1), columns)
    if not (
        {name: array.shape for name, array in arrays.items()} == shapes | {"output": (units, *parts.shape)}
        and all(np.isfinite(values).all() for values in (*arrays.values(), np.array(factors)))
        and arrays["deviation"].min() > 0
        and (memory is None or memory.limit > 0)
        and len(parts) > 1
    ):
        raise ValueError
    for_scans = None
    if "for_scans" in header:
        more = {name.removeprefix(_SCANS): stored[name] for name in stored.keys() - arrays.keys()}
        shared = {name: header[name] for name in ("parts", "descriptor_set")}
        for_scans = _checked_model(header["for_scans"] | shared, more)
    layer = HiddenLayer(arrays["weights"], arrays["biases"])
    return Model(
        *(parts, header["descriptor_set"], arrays["mean"], arrays["deviation"], layer, arrays["output"]),
        *(*factors, header["training"], memory, float(header.get("one_sidedness", 0)), for_scans),
    )
