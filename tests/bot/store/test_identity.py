"""On IRC, a choice reaches only what its author can show to be theirs."""

from dataclasses import replace

from sqlalchemy import select

from rarm.bot.store import Record
from rarm.bot.store.tables import Base, MembershipRow, MessageRow
from support.records import add, answer_to, happened, heard, stored_rows

ANN = {"host": "ann@home.test", "connection": "first"}
ANN_AGAIN = {"host": "ann@home.test", "connection": "second"}
ANN_AT_WORK = {"host": "ann@work.test", "connection": "third"}
STRANGER = {"host": "mal@elsewhere.test", "connection": "fourth"}


def said(text, source, nick="ann", **fields):
    return heard(text, nick, nick=nick, **source, **fields)


def moved(kind, source, **fields):
    return replace(happened(kind, "ann", **fields), **source)


def texts(store):
    return [row["text"] for row in stored_rows(store)]


def column(store, column):
    with store.engine.connect() as connection:
        return connection.scalars(select(column).where(column.is_not(None))).all()


def is_partial(store, line):
    [post] = add(store, line).off_record
    return post.partial


def test_a_nicks_next_holder_erases_only_their_own(store):
    call = heard("hello", "bob", called_person="ann", called_name="ann")
    add(store, moved("join", ANN), hers := said("hers", ANN), call)
    add(store, moved("join", STRANGER), said("his", STRANGER))
    assert is_partial(store, said("!forget", STRANGER))
    add(store, replace(hers, event_id="missed", text="replayed", history=True))
    assert texts(store) == ["hers", "hello", "replayed"]
    assert column(store, MessageRow.called_person) == ["ann"]
    assert column(store, MembershipRow.connection) == ["first"]

    assert not is_partial(store, said("!forget", ANN_AGAIN))
    assert texts(store) == ["hello"]
    assert column(store, MessageRow.called_person) == column(store, MembershipRow.id) == []


def test_a_connection_keeps_its_lines_when_its_host_changes(store):
    add(store, said("before the cloak", ANN))
    assert not is_partial(store, said("!forget", ANN | {"host": "ann@user/ann"}, account="ann"))
    assert texts(store) == []


def test_an_account_does_not_sweep_up_a_nick_that_it_once_used(store):
    add(store, said("hers", ANN), said("his", STRANGER, account="mal"))
    assert is_partial(store, said("!forget", STRANGER, "mal", account="mal"))
    assert texts(store) == ["hers"]


def test_lines_with_no_host_are_left_to_the_operator(store):
    add(store, heard("from an older database", "ann"), said("new", ANN))
    assert is_partial(store, said("!forget", ANN))
    assert texts(store) == ["from an older database"]
    assert store.erase("ann", ["net"]) == 1
    assert texts(store) == []


def test_after_a_restart_a_stored_rename_shows_who_is_present(store):
    add(store, said("hers", ANN), moved("rename", ANN, other="Ann_away", nick="ann_away"))
    add(store, said("his", ANN_AGAIN))
    assert is_partial(store, said("!forget", ANN_AGAIN, others={"ann_away": "Ann_away"}))
    assert texts(store) == ["hers"]


def test_only_its_owner_lifts_an_opt_out(store):
    add(store, said("!optout", ANN))
    assert is_partial(store, said("!optin", STRANGER))
    assert is_partial(store, said("!optin", STRANGER | {"host": "other@host"}, account="mal"))
    add(store, said("his", STRANGER), said("secret", ANN_AGAIN), said("secret", ANN_AT_WORK))
    assert not is_partial(store, said("!optin", ANN_AGAIN))
    add(store, said("back", ANN_AT_WORK))
    assert texts(store) == ["his", "back"]


def test_an_opt_out_that_two_have_made_is_lifted_by_neither(store):
    add(store, said("!optout", STRANGER), said("!optout", ANN), said("!optin", STRANGER))
    add(store, said("secret", ANN), said("!optin", ANN), said("back", ANN))
    add(store, said("!optout", ANN_AT_WORK), said("secret", ANN))
    assert texts(store) == ["back"]


def test_no_choice_reaches_someone_present_under_another_name(store):
    twin = ANN_AGAIN | {"person": "ann#2", "others": {"ann": "ann_away"}}
    away = ANN | {"nick": "ann_away", "person": "ann"}
    add(store, said("!optout", twin), said("secret", twin), heard("kept", "ann_away", **away))
    add(store, heard("!optout", "ann_away", **away), said("!optin", twin))
    add(store, heard("secret", "ann_away", **away), said("his", twin), said("secret", ANN_AT_WORK))
    assert texts(store) == ["kept", "his"]


def test_an_accounts_opt_out_holds_where_the_account_cannot_be_seen(store):
    add(store, said("!optout", ANN, account="annie"), said("secret", ANN_AGAIN))
    add(store, moved("leave", ANN_AGAIN, nick="ann", vacated="ann"), said("his", STRANGER))
    add(store, said("!optin", ANN_AT_WORK, "elsewhere", account="annie"), said("back", ANN))
    assert texts(store) == ["his", "back"]


def test_no_table_holds_a_host(store):
    add(store, moved("join", ANN), said("hers", ANN), said("!optout", ANN, account="annie"))
    add(store, said("hers", ANN), network="other")
    with store.engine.connect() as connection:
        rows = [connection.execute(select(table)).all() for table in Base.metadata.sorted_tables]
    assert "home.test" not in repr(rows)
    assert len(set(column(store, MessageRow.host_hash))) == 2


def test_an_opt_out_with_no_host_stays_for_all_but_whoever_opts_in(store):
    add(store, heard("!optout", "ann"))
    assert is_partial(store, said("!optin", ANN))
    add(store, question := said("hers", ANN), said("secret", ANN_AT_WORK))
    add(store, answer_to(question, "advice"))
    assert texts(store) == ["hers", "advice"]
    records = [Record(post) for post in store.undecided(["net"], 2)]
    assert len(store.history.without_opted_out(records)) == 2


def renamed(person, old, new, source):
    vacated = old if old != person else None
    return replace(happened("rename", old, new, vacated, person=person, other=new), **source)


def test_an_opt_out_covers_its_host_but_for_those_who_were_present(store):
    add(store, said("!optout", ANN, others={"bob": "Bob"}))
    add(store, said("secret", ANN_AGAIN, "ann_"), said("secret", ANN_AGAIN, "renamed_unseen"))
    add(store, said("bob's", ANN_AGAIN, "bob"), said("logged in", ANN_AGAIN, "cy", account="cy"))
    add(store, heard("relayed", "una", person="una@relay", **ANN_AGAIN))
    assert is_partial(store, said("!optin", ANN_AGAIN, "dee"))
    add(store, said("dee's", ANN_AGAIN, "dee"), said("secret", ANN_AGAIN, "ann_"))
    assert not is_partial(store, said("!optin", ANN))
    add(store, said("back", ANN_AGAIN, "ann_"))
    assert texts(store) == ["bob's", "logged in", "relayed", "dee's", "back"]


def test_an_opt_out_follows_each_rename_from_any_host(store):
    add(store, said("!optout", ANN))
    for old, new in ("ann_", "ann"), ("ann", "ann_afk"), ("ann_afk", "ann_lunch"):
        add(store, renamed("ann_", old, new, ANN_AT_WORK))
        add(store, said("secret", ANN_AT_WORK, new, person="ann_"))
    add(store, renamed("ann_lunch", "ann_lunch", "zzz", ANN_AT_WORK))  # after a restart
    add(store, said("secret", ANN_AT_WORK, "zzz", person="ann_lunch"))
    assert texts(store) == column(store, MembershipRow.id) == []


def test_an_opt_out_leaves_a_known_gateway_alone(store):
    add(store, said("bob's", ANN_AGAIN, "bob"), said("!optout", ANN, others={"bob": "bob"}))
    add(store, said("a newcomer's", ANN_AGAIN, "cy"))
    assert texts(store) == ["bob's", "a newcomer's"]


def test_forget_reaches_a_fallback_nick_unless_it_is_present(store):
    add(store, said("hers", ANN), said("bob's", ANN, "bob"))
    present = {"bob": "bob"}
    assert is_partial(store, said("!forget", ANN_AGAIN, "ann_", others=present | {"ann": "ann"}))
    assert texts(store) == ["hers", "bob's"]
    assert not is_partial(store, said("!forget", ANN_AGAIN, "ann_", others=present))
    assert texts(store) == ["bob's"]


def test_forget_points_to_the_operator_for_other_nicks_at_the_host(store):
    unseen = {"host": "fay@home.test"}
    add(store, said("as fay", unseen, "fay"), said("as fay2", unseen, "fay2"))
    assert is_partial(store, said("!forget", unseen, "fay2"))
    assert texts(store) == ["as fay"]
