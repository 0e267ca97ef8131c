"""`arcrec models`."""

import json


def test_versions_are_managed_from_the_command_line(shop, arcrec):
    newer = json.loads(arcrec("models", "reindex", "--index", "ivf", "--json").out)
    assert (newer["index"]["kind"], shop.open().model_version) == ("ivf", newer["version"])
    assert shop.version in arcrec("models", "rollback").out
    assert f"* {shop.version}" in arcrec("models", "list").out
    assert "not active" in arcrec("models", "show", newer["version"]).out
    arcrec("models", "activate", newer["version"])
    assert "no version" in arcrec("models", "activate", "unknown", code=2).err
    assert "nothing" in arcrec("models", "prune", "--keep", "0").out
