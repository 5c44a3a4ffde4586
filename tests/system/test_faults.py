"""Cables that drop, corrupt and duplicate packets."""

import pytest

COUNT = 20000


@pytest.mark.parametrize("action", ["drop", "corrupt"])
def test_a_fault_takes_its_share_and_no_credit(pair, action):
    pair("fault", "add", "sw1:2", action, "--share", 0.1, "--seed", 7)
    report = pair.json("traffic", "h1", "h2", "--count", COUNT, status=1)
    (fault,) = pair.json("fault", "clear")["faults"]

    assert (fault["port"], fault["action"], fault["seed"]) == ("sw1:2", action, 7)
    assert 0.09 < fault["hits"] / fault["packets"] < 0.11
    assert report["corrupt"] == 0
    assert report["received"] == pytest.approx(COUNT - fault["hits"], abs=10)
    if action == "corrupt":
        assert pair.total("rcv_errors") == fault["hits"]
    assert pair.json("fault", "list") == {"faults": []}
    assert pair.json("traffic", "h1", "h2", "--count", COUNT)["received"] == COUNT


def test_a_wrong_fault_is_refused_with_its_reason(pair):
    for words, message in [
        ("add sw1:1 dorp", "did you mean 'drop'"),
        ("add sw1:1", "needs a port, and drop, corrupt or duplicate"),
        ("add sw1 drop", "such as sw1:1"),
        ("add sw1:1 drop --share 0", "more than 0"),
        ("list --share 0.5", "go with fault add"),
    ]:
        assert message in pair("fault", *words.split(), status=2).stderr
    assert pair.json("fault", "list") == {"faults": []}
