"""Checks where a command will write, before it does the work."""

from collections.abc import Sequence
from pathlib import Path

from plume_common.errors import InputError


def check_destinations(inputs: Sequence[Path], outputs: Sequence[Path], preview: Path | None = None) -> None:
    if preview and preview.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{preview} is not the name of a picture; end it in .png or .jpg")
    for path in filter(None, (*outputs, preview)):
        if not path.parent.is_dir():
            raise InputError(f"there is no folder {path.parent}; create it, or choose another place")
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file")
        if path.exists() and any(map(path.samefile, inputs)):
            raise InputError(f"{path} is the input, and would be overwritten; choose another name")
