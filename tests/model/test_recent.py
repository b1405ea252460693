"""The bounded dictionary."""

from rarm.model.recent import Recent


def test_every_way_of_setting_keeps_a_recent_dictionary_bounded():
    recent = Recent(2)
    recent.update({"a": 1, "b": 2, "c": 3})
    assert list(recent) == ["b", "c"]
    recent["b"] = 4
    recent.setdefault("d", 5)
    assert list(recent.items()) == [("b", 4), ("d", 5)]
