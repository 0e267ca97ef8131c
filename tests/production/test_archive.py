"""The archive of events takes no lock, so every overlap must come out right."""

import gzip
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from arcrec.facts import NewEvent
from arcrec.state.opening import open_store
from arcrec.state.sqlite import store as sqlite_store
from arcrec_trainer.live.archive import Archive
from arcrec_trainer.live.events import all_events, prune_events
from tests.production.copies import publish_stub


class Site:
    """Takes events, and publishes versions that have learnt them."""

    def __init__(self, shop, registry, store):
        self.shop, self.registry, self.store, self.sent = shop, registry, store, []

    def day(self):
        """Afterwards a prune may archive every event so far."""
        users = [f"user-{len(self.sent) + number}" for number in range(20)]
        self.store.append([NewEvent(user, "i1", None, None, 1e9, None) for user in users])
        self.sent += users
        publish_stub(self.shop, self.registry, mark=self.store.mark())
        self.registry.prune(keep=1)

    def prune(self):
        return prune_events(self.registry, self.store)

    def events(self):
        return all_events(self.registry, self.store, self.store.mark())

    def check(self, events=None):
        assert sorted(user for user, _ in events or self.events()) == sorted(self.sent)


@pytest.fixture
def site(small, registry, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite_store, "BATCH_ROWS", 3)
    with closing(open_store(str(tmp_path / "state.db"))) as store:
        yield Site(small, registry, store)


def test_a_prune_during_a_training_hides_no_event_from_it(site):
    site.day()
    site.prune()
    site.day()
    events = site.events()
    read = [next(events) for _ in range(25)]
    assert site.prune().dropped == 20
    site.check([*read, *events])


@pytest.mark.parametrize("moment", ["scanning", "writing"])
def test_a_later_prune_may_overtake_an_earlier_one(site, monkeypatch, moment):
    site.day()
    scan, put = site.store.scan_events, site.registry.storage.put

    def overtake():
        monkeypatch.setattr(site.store, "scan_events", scan)
        monkeypatch.setattr(site.registry.storage, "put", put)
        site.day()
        assert site.prune().dropped == 40

    def scan_with_a_pause(up_to):
        batches = scan(up_to)
        yield next(batches)
        overtake()
        yield from batches

    if moment == "scanning":
        monkeypatch.setattr(site.store, "scan_events", scan_with_a_pause)
    else:
        monkeypatch.setattr(site.registry.storage, "put", lambda *file: (overtake(), put(*file)))
    assert site.prune().dropped == 0
    site.check()


def test_prunes_and_trainings_all_at_once(site):
    for _ in range(2):
        site.day()
        with ThreadPoolExecutor(4) as pool:
            for run in [pool.submit(job) for job in (site.prune, site.check) * 2]:
                run.result()
    site.check()
    assert not any(site.store.scan_events(site.store.mark().number))


def test_nothing_is_dropped_unless_the_archive_took_it(site, monkeypatch):
    def refuse(draft, name):
        raise OSError("disk full")

    site.day()
    monkeypatch.setattr(site.registry.storage, "put", refuse)
    with pytest.raises(OSError, match="disk full"):
        site.prune()
    site.check()


def test_an_erased_user_leaves_the_archive(site):
    site.day()
    site.prune()
    site.store.erase(site.sent.pop(7))
    site.prune()
    (part,) = Archive(site.registry).parts()
    with site.registry.storage.fetched(f"events/{part.store_id}-{part.number}.jsonl.gz") as path:
        text = gzip.decompress(path.read_bytes())
    assert (b'"user-7"' in text, b'"user-8"' in text) == (False, True)
