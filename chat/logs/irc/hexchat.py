"""HexChat marks its own lines and people's actions alike, so only the wording tells them apart."""

import re
from typing import NamedTuple

from ...message import Change
from .rules import RANK, Kind, Program, any_of


class Language(NamedTuple):
    """What follows the nick. In a kick, `{}` is whoever was kicked."""

    join: str
    part: str
    quit: str
    rename: str
    kick: str
    ban: str
    unban: str
    modes_and_topics: str
    openings: str  # how the lines start that have no nick


LANGUAGES = [
    Language(
        "has joined", "has left", "has quit", "is now known as",
        "has kicked {} from", "sets ban on", "removes ban on",
        r"has changed the topic|sets (mode|channel|modes) "
        r"|(sets|removes) (quiet|exempt|invite exempt|invite) on \S+$"
        r"|removes (user limit|channel key)"
        r"|(gives|removes) (voice|channel (half-)?operator status) (to|from) \S+$",
        r"Now talking on |Topic for |You (are now known|have left|have been kicked) "
        r"|Disconnected |Loaded log |Channel \S+ (modes|created|url)|Cannot join |Notify: "
        r"|Received a CTCP |Users on [#&]|\[\S+\] ",
    ),
    Language(
        "vient de rentrer|a rejoint", "est parti|a quitté", "a quitté",
        "est maintenant connu sous le nom de|s'appelle maintenant",
        "a expulsé {} de", "a banni", "supprime l'état de bannissement de",
        "a modifié le sujet|a (donné|enlevé) (l'état d|la parole à)|a (mis|activé) le mode",
        "Vous |Le sujet |Sujet |Déconnecté",
    ),
    Language(
        "ist beigetreten", "ist gegangen", "hat die Verbindung getrennt", "heißt jetzt",
        "hat {} aus", "setzt einen Bann auf", "entfernt den Bann auf",
        r"hat das Thema geändert|(gibt|entfernt|erteilt \S+) \S+-Status|setzt Mod(us|i) ",
        "Du |Sie |Thema |Das Thema |Verbindung ",
    ),
    Language(
        "se ha unido", "ha salido", "se ha marchado", "ahora es conocido como",
        "ha expulsado a {} de", "banea a", "quita el baneo a",
        "ha cambiado el tema|(da|quita) (semiop|op|voz) a |pone modos? ",
        "Ahora |El tema |Tema |Desconectado",
    ),
    Language(
        "è entrato", "abbandona|ha abbandonato", "ha chiuso la connessione",
        "è ora conosciuto come", "ha espl?ulso {} da", "ha impostato un ban su",
        "ha rimosso il ban da",
        "ha scelto come argomento|ha (dato|tolto) (lo stato di|la parola a)"
        "|ha impostato l. modalit",
        "Stai |L'argomento |Argomento |Disconnesso",
    ),
    Language(
        "entrou", "saiu", "desconectou-se|saiu", "mudou de apelido para|agora é",
        "(?:chutou|expulsou) {} d[eo]", "baniu|banido em",
        "tirou banimento de|removeu o banimento em",
        "alterou o tópico|(concedeu|retirou [ao]|deu) (estado de|voz)"
        "|(ajustou|definiu) os? modos? ",
        "Você |O tópico |Tópico |Desconectado",
    ),
    Language(
        "dołączył/a", "wyszedł/a", "rozłączył/a się", "jest znany teraz jako",
        "wyrzucił/ła {} z", "ustawia bana na", "usuwa bana na",
        "zmienił temat|(daje|usuwa|ustawia) (status|głos|tryb) ",
        "Temat |Rozłączono",
    ),
    Language(
        "har gått in", "har lämnat", "har avslutat", "är nu känd som",
        "har sparkat ut {} från", "sätter bannlysning på", "tar bort bannlysning på",
        r"har bytt ämnet|(ger|tar bort) (röst|\S+status) |sätter lägen? ",
        "Du |Ämne",
    ),
    Language(
        "был добавлен", "вышел", "вышел", "теперь известен как",
        "был выкинут {} с", "забанил некоего", "удалил бан на",  # noqa: RUF001
        "поменял топик|(дал|убрал|забрал) (права|голос) |(установил|изменён) режим",
        "Вы |Тема |Топик ",
    ),
]  # fmt: skip


def _in_any_language(field: str) -> str:
    return any_of(*(getattr(language, field) for language in LANGUAGES))


NAME = r"(?P<name>\S+)"
OTHER = r"(?P<other>\S+)"
REASON = r" \((?P<reason>.*)\)"
MEMBERSHIP_EVENTS: list[tuple[Change, str]] = [
    ("join", rf"{NAME} \(\S+\) {_in_any_language('join')}"),
    ("leave", rf"{NAME} \(\S+\) {_in_any_language('part')}(?: [#&]\S+)?(?:{REASON})?"),
    ("leave", rf"{NAME} {_in_any_language('quit')}{REASON}"),
    ("rename", rf"{NAME} {_in_any_language('rename')} {OTHER}$"),
    ("ban", rf"{OTHER} {_in_any_language('ban')} {NAME}$"),
    ("unban", rf"{OTHER} {_in_any_language('unban')} {NAME}$"),
]
MEMBERSHIP_EVENTS += [
    ("kick", rf"{OTHER} {language.kick.format(NAME)} [#&]\S+(?: \w+)?(?:{REASON})?")
    for language in LANGUAGES
]
OWN_LINE = any_of(
    *(pattern for _, pattern in MEMBERSHIP_EVENTS),
    rf"\S+ {_in_any_language('modes_and_topics')}",
    # In any language at all: a host, or a reason that the server gave.
    r"\S+ \([^\s@]+@\S+\) ",
    r".* \((?:Quit: |Ping timeout|Read error|Remote host closed|Client Quit|\*\.net \*\.split)",
)
TRANSLATED = re.compile(
    r"^\*{4} (?!BEGIN LOGGING|ENDING LOGGING)"
    r"|^(?!Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)\S{2,9}\s\d\d\s[\d:]{8}\s",
    re.MULTILINE,
)

HEXCHAT = Program(
    "HexChat",
    [
        (Kind.STATUS, rf" \*\t(?={OWN_LINE}|{LANGUAGES[0].openings})(?P<text>.*)"),
        # A server's notice, whose first word is no nick; and what the user sent in private.
        (Kind.IGNORED, r" \*\t[*-]+\s| -?>\S+[<-]\t"),
    ],
    unstamped=[(Kind.HEADER, r"\t?\*{4} (?P<text>.*)")],
)
TRANSLATED_HEXCHAT = Program(
    "HexChat",
    [
        (Kind.IGNORED, rf" \*\t{_in_any_language('openings')}"),
        # A sentence of its own starts with a capital, or is in another script.
        (Kind.SAID_IF_KNOWN, rf" \*\t{RANK}(?P<nick>(?:[A-Z]|[^ -~])\S*) ?(?P<text>.*)"),
    ],
    fits=TRANSLATED.search,
)
