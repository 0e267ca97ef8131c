"""The generated shop."""

from arcrec_trainer.data.catalogue import read_catalogue
from arcrec_trainer.data.demo import write_demo
from arcrec_trainer.data.reading import read_log
from tests.data.files import pairs


def test_the_demos_ids_give_away_tastes(tmp_path):
    log_path, items_path = write_demo(tmp_path)
    log, catalogue = read_log([log_path])[0], read_catalogue(items_path)[0]
    assert (len(log.user_ids), len(set(catalogue.titles.values()))) == (3000, 1000)
    tags = [catalogue.tags[item][0] for user, item in pairs(log) if user.startswith("hiker")]
    assert tags.count("hiking") > 0.7 * len(tags)
    assert write_demo(tmp_path / "again")[0].read_bytes() == log_path.read_bytes()
