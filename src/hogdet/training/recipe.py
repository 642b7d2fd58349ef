"""A recipe holds every choice of method. What it leaves as None is chosen from the data."""

import dataclasses
import difflib
import math
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any, Literal

from hogdet.core.errors import HogdetError
from hogdet.core.settings import (
    Rule,
    check,
    check_names,
    check_settings,
    one_of,
    pair_of,
    with_tuples,
    within,
)
from hogdet.features.descriptor import Descriptor
from hogdet.features.registry import from_table

_UNSET, _FLAG = one_of(None), one_of(True, False)
_SVMS = "svm", "squared-svm", "kernel"
_LEARNERS_OF = {"cost": _SVMS, "positive_weight": _SVMS, "gamma": ("kernel",)} | dict.fromkeys(
    ("rate", "iterations", "settle", "activation"), ("logistic",)
)


@dataclass(frozen=True, kw_only=True, init=False)
class Recipe:
    """`Recipe(...)` is a `NetworkRecipe`, or a `TemplateRecipe` if it asks for templates.

    It does so with `proposer="templates"` or `verify=False`, or by naming their `descriptor`,
    `window` or `learner`. docs/recipes.md describes each setting.
    """

    complete: bool | None = None
    mirror: bool | None = None
    rotation: float | None = None
    starter: bool | str | os.PathLike[str] = True
    size_prior: bool = True
    folds: int = 4
    memory_mb: int = 800
    crop_margin: tuple[float, float] | None = None
    align_crops: bool = True
    zoom_crops: bool = True

    def __new__(cls, **settings: Any) -> "Recipe":
        return super().__new__(_kind(settings) if cls is Recipe else cls)

    def __init__(self, **settings: Any) -> None:
        own, of_templates = _names(type(self)), isinstance(self, TemplateRecipe)
        given = {name: value for name, value in settings.items() if value is not None}
        check_names("a recipe", given, [*_METHOD, *_names(NetworkRecipe), *_names(TemplateRecipe)])
        for name, value in given.items():
            if name in own:
                object.__setattr__(self, name, value)
            elif name not in _METHOD or value != _METHOD[name][of_templates]:
                raise HogdetError(
                    f"{name} = {value!r} is for the networks, and this recipe trains templates; "
                    "leave it out, or use the default recipe"
                    if of_templates
                    else f"{name} = {value!r} is for templates, and this recipe trains networks; "
                    'leave it out, or set proposer = "templates"'
                )
        self._check()

    def _check(self) -> None:
        check_settings(
            self,
            complete=_FLAG | _UNSET,
            mirror=_FLAG | _UNSET,
            rotation=within(0.0, 360.0) | _UNSET,
            starter=_FLAG
            | Rule("a model's file", lambda path: isinstance(path, str | os.PathLike)),
            size_prior=_FLAG,
            folds=within(1, 20),
            memory_mb=within(16, 10**6),
            crop_margin=pair_of(within(0.0, 0.45)) | _UNSET,
            align_crops=_FLAG,
            zoom_crops=_FLAG,
        )


@dataclass(frozen=True, kw_only=True, init=False)
class NetworkRecipe(Recipe):
    """The default detector."""

    effort: float = 1.0
    weight_decay: float = 0.15
    context: float | None = None
    verifier_cell: int | None = None

    def _check(self) -> None:
        super()._check()
        check_settings(
            self,
            effort=within(0.01, 1000.0),
            weight_decay=within(0.0, 10.0),
            context=within(1.1, 4.0) | _UNSET,
            verifier_cell=one_of(4, 6, 8) | _UNSET,
        )


@dataclass(frozen=True, kw_only=True, init=False)
class TemplateRecipe(Recipe):
    """Linear templates, as in the published methods."""

    descriptor: Descriptor | None = None
    window: tuple[int, int] | None = None
    margin: int | None = None
    letterbox: bool = False
    jitter: bool = True
    random_negatives: int | None = None
    mining_rounds: int | None = None

    learner: Literal["svm", "squared-svm", "kernel", "logistic"] = "squared-svm"
    cost: float | None = None
    positive_weight: float = 1.0
    gamma: float | None = None
    rate: float = 0.04
    iterations: int = 200
    settle: float = 0.0
    activation: Literal["sigmoid", "tanh"] = "sigmoid"

    stride: int | None = None
    scales_per_octave: float | None = None
    refine: bool = True
    fusion: Literal["greedy", "mean-shift"] = "greedy"

    def _check(self) -> None:
        super()._check()
        check_settings(
            self,
            descriptor=Rule("a descriptor", lambda value: isinstance(value, Descriptor)) | _UNSET,
            window=pair_of(within(8, 512)) | _UNSET,
            margin=within(0, 128) | _UNSET,
            letterbox=_FLAG,
            jitter=_FLAG,
            random_negatives=within(1, 10**7) | _UNSET,
            mining_rounds=within(0, 100) | _UNSET,
            learner=one_of(*_SVMS, "logistic"),
            cost=within(1e-9, 1e9) | _UNSET,
            positive_weight=within(1e-3, 1e3),
            gamma=within(1e-9, 1e9) | _UNSET,
            rate=within(1e-9, 1e9),
            iterations=within(1, 10**7),
            settle=within(0.0, math.inf),
            activation=one_of("sigmoid", "tanh"),
            stride=within(1, 512) | _UNSET,
            scales_per_octave=within(1.0, 32.0) | _UNSET,
            refine=_FLAG,
            fusion=one_of("greedy", "mean-shift"),
        )
        if self.window and 2 * (self.margin or 0) >= min(self.window):
            raise HogdetError(f"a margin of {self.margin} leaves nothing of window {self.window}")
        if self.letterbox and not self.window:
            raise HogdetError("letterbox needs a window, such as window = [64, 128]")
        for name, learners in _LEARNERS_OF.items():
            if self.learner not in learners and getattr(self, name) != getattr(
                TemplateRecipe, name
            ):
                raise HogdetError(
                    f"{name} needs learner = {one_of(*learners).allowed}, not {self.learner!r}"
                )

    def steps_per_stride(self, descriptor: Descriptor) -> int:
        """How many windows `stride` puts in each of the descriptor's own steps."""
        own = min(descriptor.stride)
        return own // min(self.stride or own, own)


_METHOD = {"proposer": ("network", "templates"), "verify": (True, False)}


def _kind(settings: Mapping[str, Any]) -> type[Recipe]:
    proposer, verify = settings.get("proposer"), settings.get("verify")
    check("proposer", proposer, one_of(*_METHOD["proposer"]) | _UNSET)
    check("verify", verify, _FLAG | _UNSET)
    named = any(settings.get(name) is not None for name in ("descriptor", "window", "learner"))
    asked = proposer == "templates" if proposer else named or verify not in (None, True)
    return TemplateRecipe if asked else NetworkRecipe


def _names(kind: type[Recipe]) -> list[str]:
    return [each.name for each in dataclasses.fields(kind)]


def builtin_recipes() -> dict[str, str]:
    """The TOML text of each recipe that ships with hogdet, by name."""
    files = sorted(resources.files(__package__).joinpath("recipes").iterdir(), key=str)
    return {Path(file.name).stem: file.read_text("utf-8") for file in files}


def read_recipe(recipe: Recipe | str | os.PathLike[str] | None) -> Recipe:
    """A recipe from a built-in's name or a TOML file, which may name a built-in as its `base`."""
    if recipe is None or isinstance(recipe, Recipe):
        return recipe or Recipe()
    if not isinstance(recipe, str | os.PathLike):
        raise HogdetError(f"recipe must be a name, a TOML file or a Recipe, not {recipe!r}")
    builtins = builtin_recipes()
    try:
        text = builtins.get(recipe) if isinstance(recipe, str) else None
        table = _resolved(tomllib.loads(text or Path(recipe).read_text("utf-8-sig")), builtins)
        if "descriptor" in table:
            table["descriptor"] = from_table(table["descriptor"])
        return Recipe(**with_tuples(table))
    except OSError as error:
        close = difflib.get_close_matches(str(recipe), builtins, n=1) or builtins
        raise HogdetError(
            f"{recipe}: no such built-in recipe, and no such file to read; try {', '.join(close)}"
        ) from error
    except (ValueError, HogdetError) as error:
        raise HogdetError(f"{recipe}: {error}") from error


def _resolved(table: dict[str, Any], builtins: Mapping[str, str]) -> dict[str, Any]:
    """The table, with whatever it does not set taken from its base."""
    descriptor = table.get("descriptor", {})
    check("descriptor", descriptor, Rule("a [descriptor] table", lambda v: isinstance(v, dict)))
    if "base" not in table:
        return table
    check("base", table["base"], one_of(*builtins))
    base = _resolved(tomllib.loads(builtins[table.pop("base")]), builtins)
    inherited = base.get("descriptor")
    if inherited and descriptor.get("name", inherited["name"]) == inherited["name"]:
        table["descriptor"] = inherited | descriptor
    learner = table.get("learner", base.get("learner", "svm"))
    unused = [name for name, learners in _LEARNERS_OF.items() if learner not in learners]
    return {name: value for name, value in base.items() if name not in unused} | table
