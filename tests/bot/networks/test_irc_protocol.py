"""The IRC adapter without a socket: literal lines, and then arbitrary ones."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rarm.bot.networks.audience import Audience
from rarm.bot.networks.events import Heard, Reply
from rarm.bot.networks.irc.config import IrcConfig
from rarm.bot.networks.irc.connection import Connection
from rarm.bot.networks.irc.login import Login
from rarm.bot.networks.irc.outbox import Pace, lines_of
from rarm.bot.networks.irc.refusals import Refusals
from rarm.bot.networks.irc.replies import Replies
from rarm.bot.networks.irc.session import Session
from rarm.bot.values import ME, Place
from rarm.model import RarmError

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=300)
CONFIG = IrcConfig(name="net", host="127.0.0.1", channels=["#help"], relays=["relay"])
JOINED = [
    ":s 001 rarm :hi",
    ":s 376 rarm :end",
    ":rarm!u@h JOIN #help",
    ":s 353 rarm = #help :@op al[ice",
]


class Wire:
    """A session behind the real line parser."""

    def __init__(self, *lines, login=None):
        login, self.refusals, self.replies = (
            login or Login(None, "rarm", None),
            Refusals("net"),
            Replies(),
        )
        self.session = Session(CONFIG, login, {}, self.refusals, self.replies, now=0)
        self.heard, self.errors = [], []
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        self.connection = Connection(self._handle, "latin-1")
        self.connection.transport = Mock(is_closing=lambda: False)
        self.connection.real_server_name = self.connection.real_nickname = "s"
        self.connection.handlers = {}
        loop.close()
        self.feed(*lines)

    def feed(self, *lines):
        self.connection.process_data(b"".join(line.encode() + b"\r\n" for line in lines))
        return self.heard[-1] if self.heard else None

    def _handle(self, line):
        try:
            self.heard += [e for e in self.session.handle(line, now=0) if isinstance(e, Heard)]
        except Exception as error:
            self.errors.append(error)


@pytest.mark.parametrize(("mapping", "called"), [("rfc1459", "al[ice"), ("ascii", None)])
def test_calls_follow_the_servers_case_mapping(mapping, called):
    wire = Wire(f":s 005 rarm CASEMAPPING={mapping} :are supported", *JOINED)
    assert wire.feed(":op!u@h PRIVMSG #HELP :AL{ICE: hi").called_name == called


def test_rank_follows_modes_and_renames_but_not_the_nick():
    wire = Wire(*JOINED, ":op!u@h MODE #help +kb-l+o key *!*@x al[ice", ":op!u@h NICK away")
    assert wire.feed(":al[ice!u@h PRIVMSG #help :hi").moderator
    renamed = wire.feed(":away!u@h PRIVMSG #help :hi")
    assert (renamed.person, renamed.moderator) == ("op", True)
    impostor = wire.feed(":op!x@y JOIN #help", ":op!x@y PRIVMSG #help :hi")
    assert (impostor.person, impostor.moderator) == ("op#2", False)


def test_a_relayed_speaker_is_never_a_moderator():
    wire = Wire(*JOINED, ":relay!u@h JOIN #help", ":op!u@h MODE #help +o relay")
    heard = wire.feed("@bot :relay!u@h PRIVMSG #help :<op> rarm: hi")
    assert (heard.speaker, heard.person, heard.called_person) == ("op", "op@relay", ME)
    assert not heard.moderator
    assert not heard.automated


def test_a_quit_without_a_reason_an_echo_and_a_ctcp_request():
    wire = Wire(
        *JOINED,
        ":op!u@h QUIT",
        ":rarm!u@h PRIVMSG #help :echo",
        ":x!u@h PRIVMSG rarm :\x01VERSION\x01",
    )
    assert "op" not in wire.session.roster.members("#help")
    assert not wire.heard


def test_joining_backs_off_after_numeric_437():
    wire, attempts = Wire(*JOINED[:2]), []
    for second in range(100):
        wire.session.tick(second)
        if wire.session.paced:
            assert wire.session.paced.pop() == "JOIN #help"
            attempts.append(second)
            wire.feed(":s 437 rarm #help :Nick/channel is temporarily unavailable")
    assert 4 <= len(attempts) <= 6
    assert attempts[-1] - attempts[-2] > 3 * attempts[1]
    assert wire.session.roster.nick == "rarm"


def test_a_welcome_without_sasl_is_refused():
    wire = Wire(*JOINED[:1], login=Login("plain", "rarm", "secret"))
    assert "without SASL" in str(wire.errors[0])


def test_long_sasl_credentials_are_sent_in_chunks():
    wire = Wire("AUTHENTICATE +", login=Login("plain", "rarm", "x" * 290))
    assert [len(line.split()[1]) for line in wire.session.urgent] == [400, 1]


def test_a_slow_clock_makes_no_line_old_but_a_replay_stays_so():
    def said(seconds_ago, line):
        return f"@time={(datetime.now(UTC) - timedelta(seconds=seconds_ago)).isoformat()} {line}"

    wire = Wire(*(said(90, line) for line in JOINED))
    for by_the_server, really in (90, 0), (690, 600):
        heard = wire.feed(said(by_the_server, ":op!u@h PRIVMSG #help :hi"))
        assert (datetime.now(UTC) - heard.time).total_seconds() == pytest.approx(really, abs=30)


def test_a_private_conversation_follows_its_connection_and_not_its_nick():
    wire = Wire(*JOINED)
    first = wire.feed(":op!u@h PRIVMSG rarm :secret")
    renamed = wire.feed(":op!u@h NICK away", ":away!u@h PRIVMSG rarm :more")
    assert wire.session.parser.private.nick_of(first.event_id, "op") == "away"
    stranger = wire.feed(":away!u@h QUIT", ":op!u@h JOIN #help", ":op!u@h PRIVMSG rarm :!whom")
    assert first.place == renamed.place != stranger.place
    assert wire.session.parser.private.nick_of(first.event_id, "op") is None


@pytest.mark.parametrize(
    ("lines", "final"),
    [
        ([":s 906 * :aborted"], False),
        ([":s 904 * :failed before the password was sent"], False),
        (["AUTHENTICATE +", ":s 906 * :aborted"], False),
        (["AUTHENTICATE +", ":s 902 * :held"], False),
        (["AUTHENTICATE +", ":s CAP * DEL :sasl"], False),
        (["ERROR :Banned for password phishing"], False),
        ([":s 432 * rarm :Reserved"] * 10, False),
        (["AUTHENTICATE +", ":s 904 * :failed"], True),
        ([":s 464 * :Denied"], True),
    ],
)
def test_only_a_wrong_password_is_final(lines, final):
    [error] = Wire(*lines, login=Login("plain", "rarm", "secret")).errors
    assert type(error) is (RarmError if final else ConnectionError)


@pytest.mark.parametrize(
    ("line", "speaker", "text"),
    [
        ("[telegram] <u\u200bna> hi: all", "una", "hi: all"),
        ("<@una> hi", "una", "hi"),
        ("Una May: op: hi", "Una May", "op: hi"),
        ("[una] [nolog] secret", "una", "[nolog] secret"),
        ("[nolog] <una> secret", "relay", "[nolog] <una> secret"),
        ("see https://example.org", "relay", "see https://example.org"),
    ],
)
def test_a_relays_forms(line, speaker, text):
    heard = Wire(*JOINED).feed(f":relay!u@h PRIVMSG #help :{line}")
    assert (heard.speaker, heard.text) == (speaker, text)


@pytest.mark.parametrize(
    ("sender", "tag", "text", "called"),
    [
        ("op", "+reply=own", "why?", ME),
        ("op", "+draft/reply=unas", "why?", "una@relay"),
        ("op", "+reply=own", "al[ice: look", "al{ice"),
        ("op", "+reply=unas", "rarm: help her", ME),
        ("op", "+reply=unknown", "why?", None),
        ("relay", "+reply=unas", "<una> and also", None),
    ],
)
def test_whom_a_reply_is_for(sender, tag, text, called):
    earlier = (
        "@msgid=own :rarm!u@h PRIVMSG #help :hi",
        "@msgid=unas :relay!u@h PRIVMSG #help :<una> hi",
    )
    wire = Wire(*JOINED, *earlier)
    assert wire.feed(f"@{tag} :{sender}!u@h PRIVMSG #help :{text}").called_person == called


@pytest.mark.parametrize(
    ("line", "tags"),
    [
        (":s 005 rarm CLIENTTAGDENY= :ok", r"@+reply=a\:b;+draft/reply=a\:b "),
        (":s 005 rarm CLIENTTAGDENY=typing,reply :ok", r"@+draft/reply=a\:b "),
        (":s 005 rarm CLIENTTAGDENY=*,-reply :ok", r"@+reply=a\:b "),
        (":s 005 rarm CLIENTTAGDENY=* :ok", ""),
        (":s CAP rarm DEL :message-tags", ""),
    ],
)
def test_an_answer_is_tagged_only_with_a_real_id_and_where_allowed(line, tags):
    wire = Wire(":s CAP * ACK :message-tags", *JOINED, line)
    real = wire.feed(r"@msgid=a\:b :op!u@h PRIVMSG #help :hi")
    made_up = wire.feed(":op!u@h PRIVMSG #help :hi")
    assert wire.replies.tags_for(real.event_id, wire.session.roster) == tags
    assert wire.replies.tags_for(made_up.event_id, wire.session.roster) == ""


def test_a_line_stamped_before_the_join_is_history():
    wire = Wire(*JOINED[:2], f"@time=2026-01-01T10:00:05Z {JOINED[2]}")
    assert wire.feed("@time=2026-01-01T10:00:04Z :op!u@h PRIVMSG #help :rarm: hi").history
    assert not wire.feed("@time=2026-01-01T10:00:05Z :op!u@h PRIVMSG #help :rarm: hi").history


def test_no_user_can_announce_a_replay():
    wire = Wire(*JOINED, ":op!u@h NOTICE #help :Replaying up to 5 lines of pre-join history")
    assert not wire.feed(":op!u@h PRIVMSG #help :[10:00:00] pasted").history


def test_refusals_are_bounded_and_last_no_longer_than_they_may_hold():
    wire = Wire(
        ":s 421 * CAP :Unknown", ":s 433 * rarm :Taken", ":s 001 rarm_ :hi", ":s 422 rarm_ :No"
    )
    assert wire.refusals.listed() == ["433 rarm: Taken"]
    wire.feed(":rarm_!u@h NICK rarm")
    assert wire.refusals.listed() == []
    wire.feed(*(f":s 401 rarm user{number} :No such nick" for number in range(500)))
    assert len(wire.refusals.listed()) == 50
    wire.session.tick(4000)
    assert wire.refusals.listed() == []


def reply(items, speaker="alice"):
    return Reply(
        place=Place("#help"), event_id="1", thread=None, person="", speaker=speaker, items=items
    )


WORDS = st.sampled_from(
    ["rarm", "#help", "op", "+o", "LS", "ACK", "+", "*", ":", "PREFIX=", "CHANMODES"]
)
COMMANDS = "PRIVMSG NOTICE JOIN PART KICK QUIT NICK MODE CAP BATCH PING ERROR FAIL"
NUMERICS = "001 005 353 433 437 470 904"
LINES = st.builds(
    lambda tags, source, command, words: f"{tags}{source}{command} {' '.join(words)}".encode(),
    st.sampled_from(["", "@time=never ", "@time=0001-01-01T00:00:00+09:00;batch;account= "]),
    st.sampled_from(["", ":rarm!u@h ", ":op!u@h ", ":relay!u@h ", ":! "]),
    st.sampled_from(COMMANDS.split() + NUMERICS.split()),
    st.lists(WORDS | st.text(max_size=10), max_size=5),
)


@SEEDED
@given(st.lists(LINES | st.binary(), max_size=20))
def test_no_input_breaks_the_adapter(lines):
    wire = Wire(*JOINED)
    wire.connection.process_data(b"\r\n".join(lines) + b"\r\n")
    with suppress(ConnectionError):
        wire.session.tick(1)
    assert all(isinstance(error, ConnectionError | RarmError) for error in wire.errors)
    assert not any(character in heard.text for heard in wire.heard for character in "\r\n\0\x01")
    wire.feed("PING :still there")
    wire.connection.transport.write.assert_called_with(b"PONG :still there\r\n")


@SEEDED
@given(
    st.lists(st.text(st.characters(exclude_categories=()), max_size=900), max_size=4),
    st.text(max_size=60),
)
def test_no_text_becomes_a_command_or_overflows_a_line(items, speaker):
    for text in lines_of(reply(items, speaker), Audience()):
        line = f":{'n' * 30}!{'u' * 10}@{'h' * 63} PRIVMSG #help :{text}"
        assert len(line.encode()) <= 510
        assert not set(line) & set("\r\n\0\x01\x10")


def test_a_late_capability_is_asked_for_once_until_it_is_withdrawn():
    new = ":s CAP rarm NEW :account-tag sasl=PLAIN unknown"
    wire = Wire(*JOINED, new, ":s CAP rarm ACK :account-tag", new)
    assert wire.session.urgent == ["CAP REQ :account-tag"]
    wire.feed(":s CAP rarm DEL :account-tag", new)
    assert wire.session.urgent == ["CAP REQ :account-tag"] * 2


def test_an_account_follows_its_connection_until_it_logs_out():
    wire = Wire(*JOINED, ":ann!u@h JOIN #help Annie :Ann", ":ann!u@h NICK away")
    assert wire.feed(":away!u@h PRIVMSG #help :hi").account == "annie"
    assert wire.feed(":ann!u@h JOIN #help * :Ann", ":ann!u@h PRIVMSG #help :hi").account is None
    assert wire.feed(":away!u@h ACCOUNT *", ":away!u@h PRIVMSG #help :hi").account is None


@pytest.mark.parametrize("channels", [["#help"], ["#help", "#dev"]])
def test_nobody_inherits_from_before_a_bouncer_joined_again(channels):
    wire = Wire(*JOINED[:2])
    wire.session.config = CONFIG.model_copy(update={"channels": channels})
    for channel in channels:
        wire.feed(f":rarm!u@h JOIN {channel}", f":ann!u@h JOIN {channel} Annie :Ann")
    first = wire.feed(":ann!u@h NICK away", ":away!u@h PRIVMSG rarm :secret")
    for channel in channels:
        wire.feed(f":rarm!u@h JOIN {channel}", f":s 353 rarm = {channel} :rarm away")
    stranger = wire.feed(":away!x@y PRIVMSG rarm :hi")
    assert (first.person, first.account) == ("ann", "annie")
    assert (stranger.person, stranger.account) == ("away", None)
    assert stranger.connection not in (None, first.connection)
    assert wire.session.parser.private.nick_of(first.event_id, "away") is None


def test_nobody_is_kept_from_the_names_of_another_channel():
    roster = Wire(*JOINED, ":s 353 rarm = #other :ann").session.roster
    assert roster._users.keys() == roster.members("#help").keys()


def test_lines_wait_for_whox_but_not_for_ever():
    wire = Wire(":s 005 rarm WHOX :are supported", *JOINED)
    assert wire.feed(":op!u@h PRIVMSG #help :hi", ":op!earlier@h PRIVMSG #help :hi") is None
    wire.feed(":s 354 rarm 616 u h op Olga")
    *_, hers, replayed = wire.session.accounts.release(now=60)
    assert (hers.account, replayed.account) == ("olga", None)


def test_soju_may_withdraw_sasl_after_the_login():
    lines = "AUTHENTICATE +", ":s 903 * :Successful", ":s CAP * DEL :sasl", *JOINED
    wire = Wire(*lines, login=Login("plain", "rarm", "secret"))
    assert not wire.errors
    assert wire.session.ready


def test_oftc_takes_a_certificate_alone_and_tells_no_accounts():
    offer = ":s CAP * LS :multi-prefix"
    [error] = Wire(offer, login=Login("external", "rarm", None)).errors
    assert "remove sasl, and log in by certificate_file alone" in str(error)
    wire = Wire(offer, ":s CAP * ACK :multi-prefix", *JOINED)
    assert wire.session.ready
    assert "moderators matches nobody" in wire.session.untold()[0]
    wire.feed(":s 005 rarm WHOX :are supported")
    assert "moderators" not in str(wire.session.untold())


def test_a_bouncers_old_welcome_sets_no_clock(caplog):
    now = datetime.now(UTC).isoformat()
    Wire(f"@time=2020-01-01T00:00:00Z {JOINED[0]}", JOINED[1], f"@time={now} {JOINED[2]}")
    assert "clock" not in caplog.text


def test_a_replay_by_the_second_has_the_live_lines_ids():
    def said(fraction):
        return f"@time=2026-01-01T10:00:04.{fraction}Z :op!u@h PRIVMSG #help :hi"

    wire = Wire(*JOINED, said("100"), said("900"), JOINED[2], said("000"), said("000"))
    ids = [heard.event_id for heard in wire.heard]
    assert ids[0] != ids[1]
    assert ids[:2] == ids[2:]


ISON = ":s 303 rarm :rarm"
ECHO = ":rarm!u@h PRIVMSG #help :hi"


@pytest.mark.parametrize(
    ("echoes", "lines", "refused"),
    [
        (False, [ISON], False),
        (False, [":s 421 rarm ISON :Unknown command"], False),
        (False, [":s 474 rarm #other :Banned", ISON], False),
        (False, [":op!u@h PRIVMSG #help :Message to #help throttled", ISON], False),
        (False, [":s 707 rarm #HELP :Targets changing too fast, message dropped", ISON], True),
        (False, [":s 412 rarm :No text to send", ISON], True),
        (False, [":s FAIL PRIVMSG INVALID_UTF8 :Dropped", ISON], True),
        (False, [":s.x NOTICE rarm :*** Message to #help throttled due to flooding", ISON], True),
        (True, [f"@msgid=1 {ECHO}"], False),
        (True, [ECHO, ISON], False),
        (True, [ECHO, ":s 404 rarm #help :Cannot send", ISON], True),
        (True, [":s 404 rarm #help :Cannot send"], True),
        (True, ["@msgid=1 :rarm!u@h PRIVMSG @#help :hi"], True),
    ],
)
def test_only_the_servers_word_settles_a_message(echoes, lines, refused):
    wire = Wire(f":s CAP * ACK :{'echo-message' if echoes else 'batch'}", *JOINED)
    delivery = wire.session.delivery
    delivery.follow("#help", None)
    for line in lines:
        assert not delivery.settled
        wire.feed(line)
    assert (delivery.settled, delivery.refused) == (True, refused)


@pytest.mark.parametrize(
    ("send_seconds", "expected"), [(2, [0, 0, 0, 3, 6]), (1, [0, 0, 1, 3, 5]), (0, [0] * 5)]
)
def test_an_ison_takes_at_most_a_second_of_the_pace(send_seconds, expected):
    pace = Pace(send_seconds)
    now = 0
    sent = []
    for _ in expected:
        now += pace.wait(now)
        sent.append(now)
        pace.count_line(now)
        pace.count_ison(now)
    assert sent == expected


def test_notices_get_one_target_a_minute_unless_the_bot_has_voice():
    wire = Wire(*JOINED)
    targets = wire.session.targets
    sent = []
    for second in range(200):
        if targets.can_spare("#help", second):
            targets.use(f"guest{second}", second)
            sent.append(second)
    assert sent == [0, 1, 2, 3, 4, 62, 124, 186]
    wire.feed(":op!u@h MODE #help +v rarm")
    assert targets.can_spare("#help", 200)


def test_a_line_calls_everyone_on_the_roster_whom_it_lists():
    heard = Wire(*JOINED).feed(":op!u@h PRIVMSG #help :AL{ICE, absent, rarm: hi")
    assert (heard.called_person, heard.also_called) == (ME, (("al[ice", "al{ice"),))
