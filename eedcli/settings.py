"""What each method may be asked for. Unstable or senseless values cannot be constructed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator

MAX_STEPS = 1_000_000


def _number(value: Any) -> Any:
    """YAML leaves `1e-4` and `1/15` as strings, and reads `yes` as something Python counts as 1."""
    if isinstance(value, bool):
        raise ValueError("should be a number")
    if not isinstance(value, str):
        return value
    numerator, slash, denominator = value.partition("/")
    try:
        return float(numerator) / (float(denominator) if slash else 1)
    except (ValueError, ZeroDivisionError):
        raise ValueError("should be a number such as 0.1, 1e-4 or 1/15") from None


def _rule(holds: Callable[[Any], object], message: str) -> AfterValidator:
    def check(value: Any) -> Any:
        if not holds(value):
            raise ValueError(message)
        return value

    return AfterValidator(check)


_ODD = _rule(lambda size: size % 2, "should be odd")
_STABLE_TAU = _rule(lambda tau: tau <= 0.25, "should be at most 0.25, or the steps are unstable")
_STABLE_ALPHA = _rule(
    lambda alpha: 0.25 <= alpha <= 0.5, "should be from 0.25 to 0.5, or the steps can be unstable"
)
_ORDERED = _rule(lambda pair: pair[0] <= pair[1], "should be [smallest, largest]")

Number = Annotated[float, BeforeValidator(_number)]
Count = Annotated[int, BeforeValidator(_number)]
_Zoom = Annotated[Number, Field(gt=0, le=16)]


@dataclass(frozen=True)
class Flag:
    """Makes a setting a flag of its command."""

    help: str
    metavar: str | None = None
    has_opposite: bool = True
    is_path: bool = False


# Weights count by their hash, and not by where they are.
Weights = Annotated[
    Path | None,
    Field(exclude=True),
    Flag("A run of `eed train`, or its file.  [default: those shipped]", is_path=True),
]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    command: ClassVar[str]
    default_preset: ClassVar[str]

    @classmethod
    def flags(cls) -> list[tuple[str, Any, Flag]]:
        """Each with its setting's name and type."""
        return [
            (name, field.annotation, mark)
            for name, field in cls.model_fields.items()
            for mark in field.metadata
            if isinstance(mark, Flag)
        ]

    @classmethod
    def merged(cls, values: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
        return values | overrides


class Diffusion(Settings):
    command = "diffuse"
    default_preset = "mild"

    # Below 1e-4 the squared determinant of the structure tensor leaves float32.
    kappa: Annotated[
        Number, Field(ge=1e-4, le=1e6), Flag("Contrast parameter, such as 0.1 or 1/15.", "K")
    ]
    kernel_size: Annotated[
        Count, Field(ge=1, le=255), _ODD, Flag("Taps of the Gaussian; any odd number.", "K")
    ]
    sigma: Annotated[Number, Field(ge=1e-3, le=1e6), Flag("Deviation of the Gaussian.", "S")]
    steps: Annotated[
        tuple[Annotated[Count, Field(ge=1, le=MAX_STEPS)], ...],
        Field(max_length=100),
        Flag("Several counts make DST/<steps>/ each.", "N[,N...]"),
    ]
    tau: Annotated[Number, Field(gt=0), _STABLE_TAU]
    alpha: Annotated[Number, _STABLE_ALPHA]
    orientation_smoothing: Annotated[bool, Flag("Without it, this is classic EED.")]
    solver: Annotated[
        Literal["fast", "exact"], Flag("exact takes every step.  [default: fast]")
    ] = "fast"
    stretch: Annotated[
        bool, Flag("Stretch each result to the full range, as the authors' tool does.")
    ] = False

    @field_validator("steps", mode="before")
    @classmethod
    def _as_list(cls, steps: Any) -> Any:
        if isinstance(steps, str):
            if any(part.startswith("0") and part.strip("0") for part in steps.split(",")):
                raise ValueError("should be step counts without leading zeros or digit groups")
            return steps.split(",")
        return steps if isinstance(steps, list | tuple) else [steps]

    @field_validator("steps")
    @classmethod
    def _ascending(cls, steps: tuple[int, ...]) -> tuple[int, ...]:
        if not steps:
            raise ValueError("should hold at least one step count")
        return tuple(sorted(set(steps)))


class Training(Settings):
    command = "train"
    default_preset = "classify"

    epochs: Annotated[Number, Field(gt=0, le=1e6)]
    iterations: Annotated[Count, Field(ge=1, le=10**9)] | None = None
    """If given, the length of training, in place of `epochs`."""
    batch_size: Annotated[Count, Field(ge=1, le=65_536)]
    """Over all processes together."""
    optimizer: Literal["sgd", "adamw", "muon"]
    learning_rate: Annotated[Number, Field(gt=0)]
    weight_decay: Annotated[Number, Field(ge=0)] = 0
    warmup: Annotated[Number, Field(ge=0, lt=1)] = 0.05
    decay: Literal["cosine", "poly"] = "cosine"
    clip_gradients: Annotated[Number, Field(gt=0)] | None = None
    size: Annotated[Count, Field(ge=9, le=16_384)]
    """The side of a training crop; for detection, the shorter side of an image."""
    scale: Annotated[tuple[_Zoom, _Zoom], _ORDERED] = (1, 1)
    """The range of the random zoom; for classification, of the share of the area that is kept."""
    flip: bool = True
    colour_jitter: Annotated[Number, Field(ge=0, le=1)] = 0
    precision: Literal["auto", "float32"] = "auto"

    @classmethod
    def merged(cls, values: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
        return values | ({"iterations": None} if "epochs" in overrides else {}) | overrides
