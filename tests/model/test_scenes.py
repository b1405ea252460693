import pytest

from rarm.chat.logs.scenes import read_scenes
from rarm.model import RarmError
from rarm.model.training.corpus import DRILLS, HELD_OUT, training_scenes

SCENE = "# a\n0 | ann|away | rarm: café? | rarm\n2.5 | rarm | no | Ann|away\n9 | bob | a | b | ?\n"


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "scenes.txt").write_bytes(text.encode(encoding))
    return read_scenes(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize(
    "text", [SCENE, SCENE.replace("\n", " \r\n"), SCENE.replace(" | ", "\t|  ")]
)
def test_a_scene_however_it_was_saved(tmp_path, text, encoding):
    [scene] = read(tmp_path, text.replace("a\t|  b", "a | b"), encoding)
    said = [(m.time.second, m.speaker, m.text) for m in scene.messages]
    assert said == [(0, "ann|away", "rarm: café?"), (2, "rarm", "no"), (11, "bob", "a | b")]
    assert scene.addressees == {2: "rarm", 3: "ann|away"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no scene"),
        ("0 | ann | hello", "line 1 is no row"),
        ("#\nsoon | ann | hello | nobody", "line 2 is no row"),
        ("-1 | ann | hello | nobody", "line 1 is no row"),
        ("0|ann|hello|nobody", "a space on each side"),
        ("0 | ann | hello | ramr", '"ramr" is not in the scene'),
    ],
)
def test_mistakes(tmp_path, text, message):
    with pytest.raises(RarmError, match=message):
        read(tmp_path, text)


def test_the_held_out_scenes_are_not_trained_on():
    held_out, trained = (
        {tuple(m.text for m in scene.messages) for scene in scenes}
        for scenes in (read_scenes(HELD_OUT), training_scenes() + training_scenes(DRILLS))
    )
    assert len(trained) > 2000
    assert not held_out & trained
