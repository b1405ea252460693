"""What each program writes. Most share one kind of stamp, so their rules are tried in turn."""

import re

from ..clock import TIME
from .hexchat import HEXCHAT, TRANSLATED_HEXCHAT
from .rules import EXTENDED_JOIN, RANK, Kind, Program, any_of

TEXT = r"(?P<text>.*)"
ACTION = rf"{RANK}(?P<nick>\S+) ?{TEXT}"
SPEECH = Kind.SAID, rf"\s*<{RANK}(?P<nick>[^\s>][^>]{{0,99}})>\s?{TEXT}"
STARRED_ACTION = Kind.SAID, rf"\s*\*[ \t]{ACTION}"
HOST = r"\S+ \([^\s@]+@\S+\)"
NEW_DAY = r" --- \w+ \w+ +\d+ \d{4}$"  # eggdrop's


def _status(*starts: str, mark: str = r"\s+") -> tuple[Kind, str]:
    """Lines that are known for the program's own by their wording."""
    return Kind.STATUS, rf"{mark}(?={any_of(*starts)}){TEXT}"


UBUNTU = Program(
    "irclogs.ubuntu.com",
    # Most lines of most logs end here, so this leaves out all that another rule could claim.
    [(Kind.SAID, rf" <{RANK}(?P<nick>[^\s>!]{{1,100}}+)> (?!(?P=nick) has ){TEXT}")],
    unstamped=[(Kind.STATUS, rf"===\s*{TEXT}")],
)

RRSAGENT = Program(
    "RRSAgent",
    [
        (
            Kind.STATUS,
            r" <(\S+)> (?P<text>\1 has (?:(?:joined|left) [#&]\S+$|changed the topic to).*)",
        )
    ],
)

MASK = r"(?P<nick>[^\s!<>]+)![^\s@]+@[^\s>]+"
DIRCPROXY = Program(
    "dircproxy",
    [
        (Kind.SAID, rf" <{MASK}> ?{TEXT}"),
        (Kind.SAID, rf" \[{MASK}\] [+-]?ACTION {TEXT}"),
        (Kind.IGNORED, rf" \[{MASK}\] "),
        (Kind.STATUS, rf" -(?:dircproxy|[\w-]+\.[\w.-]+)- {TEXT}"),
    ],
)


def _marks_identified_users(head: str) -> bool:
    """Some servers put + or - before each message, to say if its author has logged in."""
    firsts = re.findall(r"@[^\s>]{1,255}> (.)", head)
    return 2 * sum(first in "+-" for first in firsts) > len(firsts)


MARKED_DIRCPROXY = Program(
    "dircproxy", [(Kind.SAID, rf" <{MASK}> [+-]{TEXT}")], fits=_marks_identified_users
)

CHATZILLA = Program(
    "ChatZilla",
    [
        (Kind.STATUS, rf"\s+(?:-->\||<--\||\|<--|=-=)\s{TEXT}"),
        (Kind.IGNORED, r"\s+\[(?:INFO|ERROR|WARNING|HELP|USAGE)\]\s"),
    ],
)

BOTBOT = Program(
    "BotBot",
    [
        _status(
            r"\S+ (?:joined the channel|has left the channel|has quit)$",
            r"(?:TOPIC|KICK|MODE|NOTICE|ERROR): |-- BotBot disconnected",
            mark=r" \* ",
        )
    ],
    fits=re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+ [<*]", re.MULTILINE).search,
)

IRSSI = Program(
    "irssi",
    [SPEECH, (Kind.STATUS, rf"(?!{NEW_DAY})\s*(?:===|-!-|\*\*\*|-->|<--|---?|=!=)(?:\s+|$){TEXT}")],
    unstamped=[(Kind.HEADER, rf"--- (?:Log|Day) {TEXT}")],
)

MIRC = Program(
    "mIRC",
    [
        _status(
            rf"{HOST} (?:has joined|has left|Quit|has quit)",
            r"(?:Joins|Parts|Quits): |\S+ has (?:joined|left) [#&]\S+(?: \(.*\))?$",
            r"\S+ (?:is now known as \S+$|was kicked by \S+ \(|sets mode: [+-]|changes topic to ')",
            r"\S+ (?:has quit IRC|Quit) \(|Now talking in [#&]|Topic is '|Set by \S+ on ",
            r"Disconnected$|(?:Attempting to rejoin|Rejoined) channel |Retrieving [#&]",
            r"You(?:r nick is now | were kicked from |'re not )|Connect(?:ing to|\sretry) ",
            r"Unable to (?:connect|join)|[#&]\S+ |\[\d+\] ",
            mark=r" \* ",
        )
    ],
    unstamped=[
        (Kind.HEADER, rf"Session (?:Start|Close|Time): {TEXT}"),
        (Kind.IGNORED, r"Session Ident: |-$"),
    ],
)

# Any prefix but the usual one for an action. Some symbols from U+2100 on count as letters.
GLYPH = r"\t(?! ?\*\t)(?P<glyph>[\W\u2100-\u214f]{1,12}?)(?<!\t)\t"
WEECHAT = Program(
    "WeeChat",
    [
        (Kind.STATUS, rf"\t\t{TEXT}"),
        (Kind.IGNORED, r"\t\*{4} "),
        _status(
            rf"{HOST} |\S+ (?:is now known as \S+$|has kicked \S+(?: \(|$)|has quit \()",
            rf"\S+{EXTENDED_JOIN}",
            r"\S+ (?:has (?:changed|unset) (?:topic|host|real name)|is (?:back on server|away:))",
            r"(?:Mode|Channel|Nicks|Topic for|URL for) [#&]|Topic set |Channel created ",
            r"(?:Pv)?Notice|You are now known as |irc: |\[\S+\] ",
            mark=GLYPH,
        ),
        (Kind.SAID_IF_KNOWN, rf"{GLYPH}{ACTION}"),
        (Kind.SAID, rf"\t{RANK}(?P<nick>[^\s<>=*-]\S{{0,99}})\t{TEXT}"),
    ],
)

EGGDROP = Program(
    "eggdrop",
    [
        (Kind.SAID, rf" Action: {ACTION}"),
        (Kind.HEADER, rf"(?={NEW_DAY}){TEXT}"),
        _status(
            rf"{HOST} (?:joined|left|got|returned) |Nick change: |\S+ kicked from [#&]",
            r"[#&]\S+ mode change |Topic changed on |\S+ joined [#&]|Last message repeated ",
        ),
    ],
)

TEXTUAL = Program(
    "Textual",
    [
        (Kind.SAID, rf" • {RANK}(?P<nick>[^\s:]+):? ?{TEXT}"),
        _status(
            r"\S+ (?:is now known as |kicked \S+ from |sets mode |changed the topic )",
            r"(?:Topic|Mode|Website) is |Set by |You(?:'re| are) now known |Disconnected",
            r"[-\u2014]+ (?:Begin|End) Session|$",
            mark=r"\s*",
        ),
    ],
)

ZNC = Program("ZNC", [STARRED_ACTION, (Kind.IGNORED, r"\s+-(?!--\s)\S+-(?:\s|$)")])
LIMNORIA = Program("Limnoria")  # its lines are those of irssi and ZNC

KONVERSATION = Program(
    "Konversation",
    [SPEECH, STARRED_ACTION, (Kind.STATUS, rf" (?:[^\t]{{0,30}}\t|[A-Z]\w+ +){TEXT}")],
    stamp=rf"\[(?P<date>[^\]]{{6,60}})\] \[{TIME}(?:\s[^\]]{{1,60}})?\]",
    unstamped=[(Kind.HEADER, rf"\*\*\* {TEXT}")],
)

PIDGIN = Program(
    "Pidgin",
    [
        SPEECH,
        (Kind.SAID, rf" \*\*\*{ACTION}"),
        (Kind.IGNORED, r" \S+ \(notice\) | The topic is:"),
        (Kind.STATUS, rf" #\S+: {TEXT}"),
        (Kind.SAID, rf" (?P<nick>[^\s:]+(?: [^\s:(\[#<]+){{0,2}})(?: <AUTO-REPLY>)?:(?: |$){TEXT}"),
        *MIRC.rules,
        STARRED_ACTION,
        (Kind.STATUS, rf" {TEXT}"),
    ],
    stamp=rf"\((?:(?P<date>[^()]{{6,40}}?),? )??{TIME}(?: [A-Z]{{3,5}})?\)",
    unstamped=[(Kind.HEADER, r"Conversation with .+? at (?P<text>.{6,60}?) on ")],
    multiline=True,
)

# A rule that is narrower than another comes before it.
PROGRAMS = [
    UBUNTU, RRSAGENT, MARKED_DIRCPROXY, DIRCPROXY, CHATZILLA, BOTBOT, IRSSI, HEXCHAT,
    TRANSLATED_HEXCHAT, MIRC, WEECHAT, ZNC, LIMNORIA, EGGDROP, TEXTUAL, KONVERSATION, PIDGIN,
]  # fmt: skip
