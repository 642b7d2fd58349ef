"""hogdet's own model file: safetensors, with the settings as JSON in its metadata."""

import dataclasses
import hashlib
import json
import os
import types
import typing
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from hogdet.core.arrays import Floats
from hogdet.core.errors import HogdetError
from hogdet.core.output_kinds import MODEL
from hogdet.core.outputs import write_output
from hogdet.detection.model import Model
from hogdet.detection.networks.model import NetworkModel
from hogdet.detection.templates.model import TemplateModel
from hogdet.features.descriptor import Descriptor
from hogdet.features.registry import from_table, to_table
from hogdet.storage.migration import from_version_1, from_version_2
from hogdet.storage.validation import check_model

FORMAT_VERSION = 3
BUNDLED = Path(__file__).parents[1] / "models"
_DLIB_DETECTOR = b"\1\1\1\1", b"\1\2\1\1"  # Its version and its scanner's, each after its length.


def write_model(model: Model, path: str | os.PathLike[str]) -> None:
    settings, tensors = _contents(model)
    header = {"version": FORMAT_VERSION, "sha256": _digest(settings, tensors), "model": settings}
    write_output(path, MODEL, safetensors.numpy.save(tensors, {"hogdet": json.dumps(header)}))


def fingerprint(model: Model) -> str:
    """The checksum that the model's file has, or would have."""
    return _digest(*_contents(model))


def read_model(path: str | os.PathLike[str]) -> Model:
    try:
        with safetensors.safe_open(path, "np") as file:
            header = json.loads(file.metadata()["hogdet"])
            if header["version"] > FORMAT_VERSION:
                raise HogdetError(
                    f"it has format version {header['version']}, and this hogdet reads up to "
                    f"{FORMAT_VERSION}; upgrade hogdet"
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["sha256"] != _digest(header["model"], tensors):
            raise HogdetError("the file is damaged (its checksum is wrong); copy or train it again")
        if header["version"] == 1:
            from_version_1(header["model"], tensors)
        if header["version"] <= 2:
            from_version_2(header["model"])
        model: Model = _decode(header["model"], NetworkModel | TemplateModel, tensors)
        check_model(model)
        return model
    except HogdetError as error:
        raise HogdetError(f"{path}: {error}") from error
    except OSError as error:
        raise HogdetError(f"{path}: cannot be read ({error}); check the path") from error
    except (
        safetensors.SafetensorError,
        ArithmeticError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        with Path(path).open("rb") as unknown:
            if unknown.read(4) in _DLIB_DETECTOR:
                raise HogdetError(
                    f"{path}: this is a dlib detector, which hogdet cannot run; give its labels, "
                    f"such as imglab's XML, to `hogdet train`"
                ) from error
        raise HogdetError(
            f"{path}: not a hogdet model, or one that was cut short; make one with `hogdet train`"
        ) from error


def _contents(model: Model) -> tuple[Any, dict[str, Floats]]:
    """Of the model as it will be when read back, where a float that was given as 4 is 4.0."""
    tensors: dict[str, Floats] = {}
    read_back = _decode(_encode(model, "model", tensors), type(model), tensors)
    return _encode(read_back, "model", tensors), tensors


def _digest(settings: Any, tensors: dict[str, Floats]) -> str:
    digest = hashlib.sha256(json.dumps(settings).encode())
    for name in sorted(tensors):
        digest.update(f"{name} {tensors[name].dtype} {tensors[name].shape}".encode())
        digest.update(tensors[name].tobytes())
    return digest.hexdigest()


def _encode(value: Any, name: str, tensors: dict[str, Floats]) -> Any:
    """JSON for a model's part. Arrays go into `tensors`, and leave their names behind."""
    if isinstance(value, np.ndarray):
        # Half precision is used only where it loses nothing.
        small = np.abs(value).max(initial=0) < 6e4 and np.array_equal(
            value.astype(np.float16), value
        )
        tensors[name] = np.ascontiguousarray(value, np.float16 if small else np.float32)
        return {"tensor": name}
    if isinstance(value, Descriptor):
        learned = {
            key: _encode(each, f"{name}.{key}", tensors) for key, each in value.learned().items()
        }
        settings = {key: _encode(each, name, tensors) for key, each in to_table(value).items()}
        return {"settings": settings, "learned": learned}
    if dataclasses.is_dataclass(value):
        return {"type": type(value).__name__} | {
            field.name: _encode(getattr(value, field.name), f"{name}.{field.name}", tensors)
            for field in dataclasses.fields(value)
        }
    if isinstance(value, tuple | list):
        return [_encode(each, f"{name}.{index}", tensors) for index, each in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, kind: Any, tensors: dict[str, Floats]) -> Any:
    """The inverse of `_encode`. The type annotations, never the file, say what is built."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        named = value.get("type") if isinstance(value, dict) else None
        kind = next((each for each in arguments if each.__name__ == named), arguments[0])
        return None if value is None else _decode(value, kind, tensors)
    if kind == Floats:
        array = tensors[value["tensor"]].astype(np.float32)
        if not np.isfinite(array).all():
            raise ValueError(value)
        return array
    if kind is Descriptor:
        descriptor = from_table(value["settings"])
        for key, each in value["learned"].items():
            if getattr(descriptor, key) is not None:
                raise KeyError(key)
            setattr(descriptor, key, _decode(each, Floats, tensors))
        return descriptor
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        fields = {key: each for key, each in value.items() if key != "type"}
        return kind(**{key: _decode(each, hints[key], tensors) for key, each in fields.items()})
    if origin is tuple:
        kinds = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        return tuple(_decode(*pair, tensors) for pair in zip(value, kinds, strict=True))
    if origin is typing.Literal:
        return arguments[arguments.index(value)]
    if not isinstance(value, int | float if kind is float else kind):
        raise TypeError(value)
    return float(value) if kind is float else value
