import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.utils import timezone
from huggingface_hub import try_to_load_from_cache

from memory.models import MemoryConflict, Passage
from memory.tasks import fill_vectors
from naturali.embeddings import EmbedderUnavailable, embedder_problem, get_embedder
from tests.support.http import Raw


@pytest.fixture
def model_files(settings):
    get_embedder()  # downloads them if need be
    return [
        Path(try_to_load_from_cache(settings.NATURALI_EMBEDDER, name))
        for name in ("onnx/model_quantized.onnx", "tokenizer.json")
    ]


@pytest.fixture
def use_endpoint(settings, endpoint):
    """Switch to a server whose model is the default one, with its numbers reversed and cut to `size`."""
    local = get_embedder()

    def use_endpoint(size=384):
        endpoint.answer = lambda request: {
            "data": [{"embedding": (3 * local.embed(request.json["input"]))[::-1][:size].tolist()}]
        }
        settings.NATURALI_EMBEDDER, settings.NATURALI_EMBEDDER_URL = f"remote-{size}", f"{endpoint.url}/v1"
        settings.NATURALI_EMBEDDER_API_KEY = "sk-embedding"

    return use_endpoint


def later():
    return time_machine.travel(timezone.now() + timedelta(minutes=1))


def test_the_default_model_knows_what_it_cannot_read():
    assert get_embedder().reads("I want a refund")
    assert not get_embedder().reads("我想申请退款")


def test_a_folder_is_loaded_once_however_many_threads_ask(settings, model_files, tmp_path):
    default = get_embedder()
    for file in model_files:
        shutil.copy(file, tmp_path)
    settings.NATURALI_EMBEDDER = str(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        (embedder,) = set(pool.map(lambda _: get_embedder(), range(4)))
    assert embedder.id == default.id
    assert embedder.embed("refund") @ default.embed("refund") == pytest.approx(1, abs=1e-5)


def test_without_a_model_writes_and_words_work_and_vectors_catch_up(
    settings, model_files, tmp_path, write, find, run_jobs
):
    settings.NATURALI_EMBEDDER = str(tmp_path)
    actions = [
        write(text)["action"] for text in ("Plan is Basic", "Plan is Basic", "Plan is Pro", "Owns a bicycle")
    ]
    run_jobs()
    assert actions == ["created", "skipped", "created", "created"]
    assert "tokenizer.json" in embedder_problem()
    assert (find("bicycles"), find("bike")) == (["Owns a bicycle"], [])
    with pytest.raises(CommandError, match="unavailable"):
        call_command("reembed")

    for file in model_files:
        shutil.copy(file, tmp_path)
    with later():
        fill_vectors.function()
        run_jobs()
    assert embedder_problem() is None
    assert find("bike")[0] == "Owns a bicycle"
    assert MemoryConflict.objects.count() == 1


def test_an_endpoint_gets_the_model_and_key_and_gives_unit_vectors(use_endpoint, endpoint):
    use_endpoint()
    vector = get_embedder().embed("refund")
    request = endpoint.received[-1]
    assert (request.path, request.json["model"]) == ("/v1/embeddings", "remote-384")
    assert request.headers["Authorization"] == "Bearer sk-embedding"
    assert vector @ vector == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("key", ["sk-embedding", ""])
def test_an_endpoint_gets_none_of_the_machines_openai_variables(
    use_endpoint, endpoint, settings, monkeypatch, key
):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "operators-own")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: operators-own\nAuthorization: Bearer operators-own")
    use_endpoint()
    settings.NATURALI_EMBEDDER_API_KEY = key
    get_embedder().embed("refund")
    assert "operators-own" not in str(endpoint.received[-1].headers)


@pytest.mark.parametrize(
    "fault", [Raw("bad key sk-embedding", 401), {"data": []}, {"data": [{"embedding": [1, 2]}]}]
)
def test_a_failing_endpoint_is_reported_rested_and_tried_again(use_endpoint, endpoint, fault):
    use_endpoint()
    embedder, working, endpoint.answer = get_embedder(), endpoint.answer, fault
    with pytest.raises(EmbedderUnavailable):
        embedder.embed("refund")
    assert "sk-embedding" not in embedder_problem()
    endpoint.answer = working
    with pytest.raises(EmbedderUnavailable):
        get_embedder()
    with later():
        assert get_embedder().id == embedder.id


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("size", [384, 200])
def test_vectors_of_another_model_are_never_compared_until_reembedded(
    api, write, find, use_endpoint, size, capsys
):
    write("Owns a bicycle")
    write("Drinks tea")
    use_endpoint(size)
    assert find("bike") == []
    assert api.post("knowledge/search", {"query": "bicycle"})["results"][0]["similarity_score"] is None
    assert write("Owns a bicycle")["action"] == "skipped"

    call_command("reembed")
    assert "2/2" in capsys.readouterr().err
    assert find("bike")[0] == "Owns a bicycle"
    assert {len(passage.vector) for passage in Passage.objects.all()} == {size}
