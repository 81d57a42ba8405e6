"""What is kept of models: in the hub's cache, and in memory."""

import gc
import shutil
import weakref

import pytest
from huggingface_hub.errors import EntryNotFoundError

from retone import RetoneError, Retoner
from retone.evaluation.identity import revision_of
from retone.models.cache import ModelCache
from retone.models.runtime import Runtime
from retone.models.style_folder import read_style_folder
from retone.settings.schema import Models

COMMIT = "a" * 40


def test_the_hub_is_asked_only_about_the_commit_that_is_cached(tiny_style, tmp_path, monkeypatch):
    repository, asked = tmp_path / "models--someone--style", []
    shutil.copytree(tiny_style, repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(COMMIT)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))

    def download(name, file, revision):
        asked.append(revision)
        raise EntryNotFoundError(file)

    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert (read_style_folder("someone/style"), revision_of("someone/style")) == (None, COMMIT[:12])
    assert asked == [COMMIT]


def test_a_model_that_cannot_be_fetched_gets_one_line():
    with pytest.raises(RetoneError, match=r"\ACannot load someone/missing .*HF_TOKEN.*\Z"):
        Retoner("someone/missing")


def test_a_prompt_that_is_no_longer_used_is_freed(tiny_llama):
    models = ModelCache(Models(), Runtime())
    first = weakref.ref(models.prompted(tiny_llama, "first"))
    for number in range(10):
        models.prompted(tiny_llama, str(number))
    gc.collect()
    assert first() is None
