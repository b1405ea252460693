"""What `--pseudonymise` hides, and what it leaves."""

import io

import pytest
from sqlalchemy import select

from rarm.bot.export.formats import WRITERS, write
from rarm.bot.export.pseudonyms import Pseudonyms, pseudonymised
from rarm.bot.export.transcript import Said
from rarm.bot.store.names import remember_names
from rarm.bot.store.tables import ChoiceRow
from support.records import add, happened, heard, judge, transcript_of


def hidden(text, *names):
    said = Said({"speaker": "me", "addressee": None, "text": text}, "me", None)
    return Pseudonyms(dict.fromkeys(names, "them")).disguise(said).row["text"]


def exported(store, text):
    add(store, heard(text, "Walt", person="@walt:example.org"))
    [section] = pseudonymised(transcript_of(store)).sections
    return [item for item in section.items if isinstance(item, Said)][-1].row["text"]


def remember(store, *names, network="net"):
    with store.transaction() as session:
        remember_names(session, network, names)


NAMES_IN_TEXT = [
    ("alice", "请问alice在吗", "请问{}在吗"),
    ("alice", "@alice你好我们10:30见", "@{}你好我们10:30见"),
    ("王小明", "我觉得王小明说得对", "我觉得{}说得对"),
    ("田中 太郎", "田中さんと太郎くんと田中太郎です", "{}さんと{}くんと{}です"),
    ("철수", "철수야 안녕", "{}야 안녕"),
    ("สมชาย", "สวัสดีสมชายครับ", "สวัสดี{}ครับ"),
    ("राम", "राम और रामायण", "{} और रामायण"),
    ("Zelda van Dam", "ZELDA VAN DAM, or Zelda's van", "{}, or {}'s van"),
    ("Zelda Smith", "ask Ms Smith, not a blacksmith", "ask Ms {}, not a blacksmith"),
    ("İpek", "İİ İpek!", "İİ {}!"),
    ("Zoé", "Zoe\u0301 Z\u200bo\u202eé \x02Zoé\x02", "{} {} {}"),
    ("🦊", "thanks 🦊", "thanks {}"),
    ("ann_42", "ann_42 and ann, not anna", "{} and {}, not anna"),
    ("王小明", "https://a.org/%E7%8E%8B%E5%B0%8F%E6%98%8E/x", "https://a.org/{}/x"),
]


@pytest.mark.parametrize(("name", "text", "expected"), NAMES_IN_TEXT)
def test_a_name_is_found(name, text, expected):
    assert hidden(text, name) == expected.replace("{}", "person2")


def test_a_remembered_name_is_found_as_well(store):
    remember(store, *(name for name, _, _ in NAMES_IN_TEXT))
    for _, text, expected in NAMES_IN_TEXT:
        assert exported(store, text) == expected.replace("{}", "someone")


@pytest.mark.parametrize(
    "link", ["#/%40ann%3Aexample.org", "#/@ann%3aexample.org", "#/%2540ann%253Aexample.org"]
)
def test_an_encoded_id_has_its_owners_pseudonym(link):
    text = f"@ann:example.org是 matrix:u/ann:example.org https://matrix.to/{link}"
    assert hidden(text) == "person2是 person2 https://matrix.to/#/person2"


@pytest.mark.parametrize(
    "address",
    [
        "ann.lee+chat@mail.example.org",
        "jörg@bücher.example",
        "ann!~al@user/ann",
        "*!*@*.example.net",
        "~al@2001:db8::7",
        "192.0.2.7",
        "192.0.2.*",
        "2001:DB8::7",
        "c-192-0-2-7.isp.example",
        "ann%40example.org",
    ],
)
def test_addresses_are_hidden(address):
    assert hidden(f"at {address}, 是{address}。", "ann") == "at [address], 是[address]。"


def test_other_text_stays():
    text = "std::map a::b at 10:30:15, 3.11.2 is 50% on https://example.org/a%20b?c=%25 2026-05-01"
    assert hidden(text, "ann") == text


def test_a_choice_alone_hides_the_ids_that_it_was_made_under(store):
    add(store, heard("!optout", "[Kit]", person="{kit}", nick="{kit}", account="kitty"))
    add(store, heard("!forget", "Jo", person="@jo.march:example.org"))
    add(store, heard("!forget", "mary-ann", nick="mary-ann"))
    text = "[Kit]: is Kitty with jo.march, `mary-ann` or 和kitty和 a kitten?"
    expected = "someone: is someone with someone, `someone` or 和someone和 a kitten?"
    assert exported(store, text) == expected


def test_a_user_name_on_several_servers_has_the_same_owner_in_every_export(store):
    add(store, *(heard("hello", f"User{n}", person=f"@ann:{n:02}.example") for n in range(50)))
    assert exported(store, "ask ann") == "ask person1"


def test_a_nick_of_punctuation_is_hidden_after_its_account_opts_out(store):
    add(store, heard("!optout", "^_^", nick="^_^", account="kitty"))
    assert exported(store, "ask ^_^, or ^ above") == "ask someone, or ^ above"


def test_names_are_kept_once_as_hashes_for_one_network(store):
    def keys():
        with store.transaction() as session:
            return set(session.scalars(select(ChoiceRow.key)))

    remember(store, "Zelda Smith", "", "^_^", network="other")
    first = keys()
    remember(store, "zelda smith", "Zelda", network="other")
    assert keys() == first
    assert {len(bytes.fromhex(key)) for key in first} == {32}
    assert exported(store, "Zelda") == "Zelda"


@pytest.mark.parametrize("format", WRITERS)
def test_no_format_leaks(store, tracker, format):
    remember(store, "Zelda Smith")
    add(store, heard("hello", "^_^"), heard("rarm: is Zelda Smith at z@secret.org?"))
    add(store, heard("hello again", called_person="^_^", called_name="^_^"))
    for reason in "Read error: dsl.secret.net", "K-lined: secret/cloak", "Zelda on 192.0.2.7":
        add(store, happened("leave", "bob", reason=reason))
    judge(store, tracker)
    write(pseudonymised(transcript_of(store)), format, file := io.StringIO())
    leaks = "Zelda", "Smith", "secret", "192.0", "^_^"
    assert [leak for leak in leaks if leak in file.getvalue()] == []
