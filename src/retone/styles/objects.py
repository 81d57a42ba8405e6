"""Recognising what kind of object a user has passed as a style, and turning it into a guide."""

from __future__ import annotations

from typing import Any

from torch import nn

from retone.errors import UsageError
from retone.models.classifier import Classifier
from retone.models.loading import own_copy
from retone.models.runtime import Runtime
from retone.settings import Style
from retone.styles.called import CalledGuide


def is_model_pair(given: Any) -> bool:
    """Whether it is (model, tokenizer), and not two styles."""
    two = isinstance(given, tuple | list) and len(given) == 2
    return two and _is_model(given[0]) and hasattr(given[1], "convert_ids_to_tokens")


def name_of(given: Any) -> str:
    given = given[0] if is_model_pair(given) else given
    return str(getattr(given, "__name__", type(given).__name__))


def guide_of(style: Style, runtime: Runtime) -> Classifier | CalledGuide:
    given, name = style.guide, style.model or ""
    if loaded := _loaded(given, name):
        return Classifier(name, runtime, loaded=own_copy(*loaded))
    if hasattr(given, "predict_proba"):
        if not hasattr(given, "classes_"):
            raise UsageError(f"{name} has no classes_. Fit it first.")
        labels, call = tuple(map(str, given.classes_)), given.predict_proba
    elif hasattr(given, "predict"):
        raise UsageError(f"{name} has no predict_proba. scikit-learn's CalibratedClassifierCV adds one.")
    elif not callable(given) or isinstance(given, type):
        raise UsageError(f"{name} is no style. Give a model's name or folder, a function, a pipeline or a model.")
    elif not style.labels:
        raise UsageError(f"Name the labels of {name}, in the order of its probabilities, with --labels or labels=.")
    else:
        labels, call = tuple(style.labels.split(",") if isinstance(style.labels, str) else style.labels), given
    return CalledGuide(name, labels, call, multi_label=style.activation == "sigmoid" or len(labels) == 1)


def _loaded(given: Any, name: str) -> tuple[Any, Any] | None:
    """The transformers model in `given` and its tokenizer (None if not supplied), or None if it has no model."""
    if is_model_pair(given):
        model, tokenizer = given
    elif _is_model(given):
        model, tokenizer = given, None
    elif _is_model(getattr(given, "model", None)) and hasattr(given, "task"):
        model, tokenizer = given.model, given.tokenizer
    else:
        return None
    classifies = any(type(part).__name__.endswith("ForSequenceClassification") for part in model.modules())
    if not classifies or getattr(given, "task", "") == "zero-shot-classification":
        raise UsageError(f"{name} is not a text classifier. Wrap it in a function from texts to probabilities.")
    return model, tokenizer


def _is_model(given: Any) -> bool:
    return isinstance(given, nn.Module) and hasattr(given, "config") and hasattr(given, "get_input_embeddings")
