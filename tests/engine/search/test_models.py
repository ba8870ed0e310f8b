"""Embedding models other than the default. They are in one file, so that only one worker loads torch."""

import json
import shutil

import numpy as np
import pytest

from helpers import SHOP, names
from toolpath import Catalog, ModelError
from toolpath_cypher.progress import silent
from toolpath_ingest.text.delta import BASE_MODEL, DELTAS, tuned
from toolpath_ingest.text.embedding import DEFAULT_MODEL, Embedder, load_embedder
from toolpath_ingest.text.encoders import onnx_encoder, torch_encoder
from toolpath_ingest.text.model_files import ModelFiles, prepared

MULTILINGUAL = "ibm-granite/granite-embedding-97m-multilingual-r2"
TEXTS = ["refund an order", "Zürich 天气", "word " * 300]


def assert_both_paths_agree(model):
    fast, reference = (Embedder(make(model)).embed(TEXTS) for make in (onnx_encoder, torch_encoder))
    assert np.min(np.sum(fast * reference, axis=1)) > 0.9999
    return fast


def test_the_fast_path_agrees_with_sentence_transformers():
    vectors = assert_both_paths_agree(DEFAULT_MODEL)
    assert vectors[0] @ load_embedder(BASE_MODEL).embed(TEXTS[:1])[0] < 0.95, "the delta was not added"


@pytest.mark.parametrize(
    ("delta", "start"), [("tools-v1", [-0.069, 0.093, 0.094, 0.033]), ("tools-v2", [-0.068, 0.145, 0.055, 0.026])]
)
def test_a_model_name_keeps_its_vectors_since_catalogs_store_it(delta, start):
    (vector,) = load_embedder(f"{BASE_MODEL}+{delta}").embed(TEXTS[:1])
    assert vector[:4] == pytest.approx(start, abs=1e-3)


def test_the_deltas_stay_small():
    assert sum(file.stat().st_size for file in DELTAS.values()) < 5_000_000


def test_the_delta_is_added_where_the_cache_cannot_be_written(monkeypatch, tmp_path):
    expected = load_embedder(DEFAULT_MODEL).embed(TEXTS)
    (tmp_path / "file").touch()
    monkeypatch.setattr("toolpath_ingest.text.model_files.cache_folder", lambda: tmp_path / "file")
    assert Embedder(onnx_encoder(DEFAULT_MODEL)).embed(TEXTS) == pytest.approx(expected, abs=1e-4)


def test_the_delta_is_refused_for_other_weights():
    with pytest.raises(ValueError, match="not those"):
        list(tuned([("layer", np.ones((384, 384), np.float32))], DELTAS[DEFAULT_MODEL]))


def test_a_saved_folder_with_a_default_prompt_and_weights_in_a_second_file(tmp_path):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(BASE_MODEL, prompts={"query": "query: "}, default_prompt_name="query").save(str(tmp_path))
    export = ModelFiles([BASE_MODEL, "Xenova/all-MiniLM-L6-v2"], silent).path("onnx/model.onnx")
    shutil.copytree(prepared(export).parent, tmp_path / "onnx")
    assert json.loads((tmp_path / "config_sentence_transformers.json").read_text())["default_prompt_name"] == "query"
    prompted = assert_both_paths_agree(str(tmp_path))
    assert prompted[0] @ load_embedder(BASE_MODEL).embed(TEXTS[:1])[0] < 0.99


@pytest.fixture
def static_model(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.models import StaticEmbedding
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(ModelFiles([BASE_MODEL], silent).path("tokenizer.json")))
    weights = np.random.default_rng(0).normal(size=(tokenizer.get_vocab_size(), 64)).astype(np.float32)
    SentenceTransformer(modules=[StaticEmbedding(tokenizer, weights)]).save(str(tmp_path))
    return tmp_path


def test_a_catalog_keeps_its_model_until_it_is_embedded_again(own_shop, static_model):
    own_shop.unlink("listOrders", "refundOrder")
    with Catalog(own_shop.name, model=static_model) as other:
        with pytest.raises(ModelError, match="reembed"):
            other.search("refund an order")
        try:
            other.reembed()
            found = names(other.search("refund an order", 2))
        finally:
            own_shop.reembed(DEFAULT_MODEL)  # the next test takes over its indexes
    assert (found[0], "listOrders" in found) == ("refundOrder", False)
    assert names(own_shop.search("refund an order", 1)) == ["refundOrder"]


def test_a_multilingual_model_matches_foreign_words_as_keywords(new_catalog):
    catalog = new_catalog(SHOP, model=MULTILINGUAL)
    for prompt in ("Bewertungen für das Produkt anzeigen", "Muestra las reseñas del producto", "查看产品的评论"):
        best = catalog.search(prompt)[0]
        assert (best.tool.name, "product" in best.evidence.matched_terms) == ("listReviews", True), prompt
    assert not load_embedder(DEFAULT_MODEL).is_multilingual


def test_many_texts_are_embedded_side_by_side_into_the_same_vectors_and_order():
    embedder, texts = load_embedder(DEFAULT_MODEL), [f"order {'no ' * (number % 5)}{number}" for number in range(200)]
    assert np.allclose(embedder.embed(texts)[::20], embedder.embed(texts[::20]), atol=1e-5)
