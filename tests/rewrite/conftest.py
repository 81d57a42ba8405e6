import pytest

from retone import Retoner


@pytest.fixture(scope="module")
def build(tiny_style, tiny_models):
    """A `Retoner` that has only the user's drafts, unless told otherwise. The tiny fluency model knows nothing."""

    def build(*drafters, style=tiny_style, experts=(), **config):
        checks = {"fluency": {"weight": 0}, "similarity": {"weight": 0}, **config.pop("checks", {})}
        config = {"models": tiny_models, "checks": checks, **config}
        return Retoner(style, config=config, drafters=drafters or "column:mine", experts=experts, precision="fp32")

    return build


@pytest.fixture(scope="module")
def checker(build):
    return build()
