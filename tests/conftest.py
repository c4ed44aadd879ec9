import gc

import pytest
from hypothesis import settings

from tests.support import corpora

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--docker", action="store_true", help="Test on the stock TF Serving image too."
    )


def pytest_collection_finish():
    gc.freeze()  # the imported libraries' many objects would slow every collection


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def unverified_exports(monkeypatch):
    """Save the seconds of an export's own check, for a test that loads the export itself."""
    monkeypatch.setattr("tfw2v.export.savedmodel._verify", lambda *_: None)


@pytest.fixture(scope="session")
def cluster_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "clusters.txt"
    path.write_text(
        "".join(" ".join(words) + "\n" for words in corpora.planted_clusters(sentences=6000))
    )
    return path


@pytest.fixture(scope="session")
def corpus(cluster_file):
    import tfw2v

    return tfw2v.Corpus.from_files(cluster_file)


@pytest.fixture(scope="session")
def model_folder(corpus, tmp_path_factory):
    import tfw2v

    folder = tmp_path_factory.mktemp("model") / "clusters.w2v"
    tfw2v.train(corpus, folder, dim=16, sample=0, epochs=5)
    return folder
