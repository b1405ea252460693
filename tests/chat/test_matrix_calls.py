import pytest

from rarm.chat.logs.matrix_calls import with_plain_name
from rarm.chat.logs.matrix_events import read_content


@pytest.mark.parametrize(
    ("text", "plain"), [("@Help Desk怎么登录", "@rarm怎么登录"), ("@Help Desks", "@Help Desks")]
)
def test_a_display_name_ends_where_chinese_starts(text, plain):
    content = read_content({"msgtype": "m.text", "body": text})
    assert with_plain_name(content, "@rarm:example.org", "Help Desk", "rarm") == plain
