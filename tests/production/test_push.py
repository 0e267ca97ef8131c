import asyncio
import io
import shutil
import tarfile

import faiss
import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arcrec import AsyncClient
from arcrec.bundle import tar
from arcrec.errors import ConflictError, InputError, LimitError
from arcrec.registry import Registry
from tests.damage import DAMAGE, change_array, change_manifest
from tests.production.copies import files_under, folder_of
from tests.servers import ADMIN, ADMIN_KEY, serving, wait_until
from tests.shop import ids, publish_shop


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


@pytest.fixture(scope="module")
def server(site):
    """One that every upload to it must leave empty."""
    with serving(site, max_upload_bytes=2**20) as running:
        yield running


@pytest.fixture
def bundle(small, tmp_path):
    return shutil.copytree(folder_of(small), tmp_path / "bundle")


def member(name, **fields):
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info.tobuf(tarfile.GNU_FORMAT)


def test_a_pushed_model_is_served_and_pushing_again_changes_nothing(
    small, registry, tmp_path, arcrec
):
    with serving(tmp_path, models=registry.location) as server:
        push = ("models", "push", "--models", small.models, "--url", server.url, "--admin-key")
        assert "admin key" in arcrec(*push, "wrong", code=1).err
        assert "not active" in arcrec(*push, ADMIN_KEY, "--no-activate").out
        assert (registry.versions(), registry.pointer().active) == ([small.version], None)
        for _ in range(2):
            assert f"{small.version} is active" in arcrec(*push, ADMIN_KEY).out
            assert ids(server.client.recommend("bob")) == small.best_for("bob")
        assert registry.pointer().history == (small.version,)


def test_the_same_push_twice_at_once_and_another_under_its_name(bundle, registry, tmp_path):
    async def push_twice(url):
        async with AsyncClient(url, ADMIN_KEY) as client:
            return await asyncio.gather(client.push(bundle), client.push(bundle))

    with serving(tmp_path, models=registry.location) as server:
        assert [pushed.active for pushed in asyncio.run(push_twice(server.url))] == [True, True]
        change_array(bundle, "popularity.npy", lambda scores: -scores)
        with pytest.raises(ConflictError, match="another model"):
            server.client.push(bundle)


def test_an_ordinary_tar_of_the_folder_will_do(bundle, tmp_path):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        archive.add(bundle, ".")
    with serving(tmp_path) as server:
        answer = server.http.post("/admin/models", content=file.getvalue(), headers=ADMIN)
        assert answer.json()["active"]


def test_faiss_never_reads_an_uploaded_index(tmp_path, monkeypatch):
    shop = publish_shop(tmp_path / "trainer", index="faiss-ivf")
    change_array(folder_of(shop), "index.faiss.npy", lambda content: content[::-1].copy())
    upload = (folder_of(shop) / "index.faiss.npy").read_bytes()
    handed, pointer_to = [], faiss.swig_ptr
    monkeypatch.setattr(faiss, "swig_ptr", lambda a: (handed.append(a.tobytes()), pointer_to(a))[1])
    with serving(tmp_path) as server:
        for _ in range(2):
            assert server.client.push(folder_of(shop)).active
        assert server.client.models().models[0].index == "faiss-ivf"
        assert len(set(ids(server.client.recommend("bob"))) & set(shop.best_for("bob"))) >= 8
    assert handed
    assert not any(upload.endswith(content) for content in handed if len(content) > 100)


@pytest.mark.parametrize(
    "damage",
    [
        *DAMAGE.values(),
        lambda folder: (folder / "stray.npy").touch(),
        lambda folder: change_manifest(folder, version="../../elsewhere"),
        lambda folder: change_array(folder, "index.rows.npy", lambda rows: rows + 5),
    ],
)
def test_a_damaged_bundle_is_refused_and_leaves_nothing(server, site, bundle, damage):
    damage(bundle)
    with pytest.raises(InputError):
        server.client.push(bundle)
    assert files_under(site) == []


@pytest.mark.parametrize(
    ("upload", "cause"),
    [
        (member("../../../escaped.npy"), "not a plain file"),
        (member("/escaped.npy"), "not a plain file"),
        (member("inner/escaped.npy"), "not a plain file"),
        (member("x" * 300 + ".npy"), "not a plain file"),
        (member("link.npy", type=tarfile.SYMTYPE, linkname="../../.."), "not a plain file"),
        (member("link.npy", type=tarfile.LNKTYPE, linkname="../../../state.db"), "not a plain"),
        (member("pipe.npy", type=tarfile.FIFOTYPE), "not a plain file"),
        (member("holes.npy", type=tarfile.GNUTYPE_SPARSE), "not a plain file"),
        (member("twice.npy") * 2, "twice"),
        (member("less.npy", size=-512), "negative"),
        (member("manifest.json", size=2**30), "at most"),
        (member("folder", type=tarfile.DIRTYPE) * 1001, "too many"),
        (member("half.npy", size=9000), "cut short"),
        (b"\x1f\x8b" * 999, "uncompressed"),
        (b"", "manifest.json is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_only_a_bundles_plain_files_are_unpacked(server, site, upload, cause):
    answer = server.http.post("/admin/models", content=upload + bytes(1024), headers=ADMIN)
    assert (answer.status_code, cause in answer.text) == (422, True)
    assert files_under(site) == []


def test_an_upload_past_the_limit_or_broken_off_leaves_nothing(server, site, bundle):
    def broken_off():
        yield member("half.npy", size=9000)
        wait_until(lambda: files_under(site))
        raise httpx.WriteError("the trainer was killed")

    (bundle / "large.npy").write_bytes(bytes(2**23))
    with pytest.raises(LimitError):
        server.client.push(bundle)
    unstated = server.http.post("/admin/models", content=tar.packed(bundle), headers=ADMIN)
    assert unstated.status_code == 413
    with pytest.raises(httpx.WriteError):
        server.http.post("/admin/models", content=broken_off(), headers=ADMIN)
    wait_until(lambda: not files_under(site))
    assert Registry(site / "models").versions() == []


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(sizes=st.lists(st.sampled_from([0, 1, 511, 512, 513, 1024])), step=st.integers(1, 1500))
def test_files_arrive_whole_however_the_stream_is_cut(tmp_path_factory, sizes, step):
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("target")
    files = {f"a{number}.npy": bytes([number]) * size for number, size in enumerate(sizes)}
    for name, content in files.items():
        (source / name).write_bytes(content)
    stream, unpacker = b"".join(tar.packed(source)), tar.Unpacker(target)
    for start in range(0, len(stream), step):
        unpacker.feed(stream[start : start + step])
    unpacker.finish()
    assert len(stream) == tar.packed_size(source)
    assert {path.name: path.read_bytes() for path in target.iterdir()} == files
