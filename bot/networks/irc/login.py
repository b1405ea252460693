"""Capability negotiation and SASL (IRCv3), as lines in and lines out."""

from base64 import b64encode

from rarm.chat.errors import RarmError

from .connection import Line

CAPABILITIES = {
    "account-notify",
    "account-tag",
    "batch",
    "chghost",  # without it, a change of host looks like a quit
    "echo-message",
    "extended-join",
    "message-tags",
    "multi-prefix",
    "server-time",
}
SASL_CHUNK = 400
SASL_FAILURES = "saslfail", "sasltoolong", "saslaborted", "nicklocked"


class Login:
    """`respond` raises RarmError for wrong credentials, and ConnectionError for other failures."""

    def __init__(self, mechanism: str | None, account: str, password: str | None) -> None:
        self.mechanism = mechanism and mechanism.upper()
        self._credentials = f"{account}\0{account}\0{password}" if mechanism == "plain" else ""
        self._offered: set[str] = set()
        self._requested: set[str] = set()
        self._answered = False
        self._presented = False  # the credentials have been sent
        self._authenticated = False

    @property
    def _unfinished(self) -> bool:
        return bool(self.mechanism) and not self._authenticated

    def respond(self, line: Line) -> list[str]:
        match line.command, line.params:
            case "cap", [_, "LS", *more, offered]:
                self._offered |= _names(offered)
                return [] if more else [self._request()]
            case "cap", [_, "ACK" | "NAK" as answer, *_] if not self._answered:
                self._answered = True
                if self.mechanism and answer == "ACK":
                    return [f"AUTHENTICATE {self.mechanism}"]
                return ["CAP END"]
            case "authenticate", ["+"] if self.mechanism:
                self._presented = True
                return self._authenticate()
            case "saslsuccess", _:
                self._authenticated = True
                return ["CAP END"]
            case "saslfail", [*_, reason] if self._presented:
                key = "sasl_account and its password" if self._credentials else "certificate_file"
                raise RarmError(f"SASL {self.mechanism} was refused ({reason}): check {key}")
            case failure, [*_, reason] if failure in SASL_FAILURES:
                raise ConnectionError(f"SASL did not finish ({reason}); services may be down")
            # soju withdraws it after a good login, if the network behind it has none.
            case "cap", [_, "DEL", names] if self._unfinished and "sasl" in names.split():
                raise ConnectionError("the server withdrew SASL; its services may be down")
            case _, [*_, reason] if _refuses_password(line.command, reason):
                raise RarmError(
                    f"the server password was refused ({reason}): "
                    "check password_env or password_file"
                )
            case "welcome", _ if self._unfinished:
                raise ConnectionError("the server let the bot in without SASL, so the bot left")
        return []

    def follow_offers(self, line: Line) -> list[str]:
        """A bouncer offers its server's capabilities only after the login, and can drop them."""
        match line.command, line.params:
            case "cap", [_, "NEW", *_, offered]:
                self._offered |= _names(offered)
                wanted = self._take_wanted()
                return [_request_for(wanted)] if wanted else []
            case "cap", [_, "DEL", *_, withdrawn]:
                self._offered -= _names(withdrawn)
                self._requested -= _names(withdrawn)
        return []

    def _take_wanted(self) -> set[str]:
        wanted = CAPABILITIES & (self._offered - self._requested)
        if "message-tags" not in self._offered:
            wanted.discard("echo-message")  # an echo is of use only for its msgid
        self._requested |= wanted
        return wanted

    def _request(self) -> str:
        if self.mechanism and "sasl" not in self._offered:
            raise ConnectionError(
                "the server offers no SASL; its services may be down. "
                "If the network has none, remove sasl, and log in by certificate_file alone"
            )
        wanted = self._take_wanted() | ({"sasl"} if self.mechanism else set())
        self._answered = not wanted
        return _request_for(wanted) if wanted else "CAP END"

    def _authenticate(self) -> list[str]:
        encoded = b64encode(self._credentials.encode()).decode()
        starts = range(0, len(encoded) + 1, SASL_CHUNK)  # a last, short chunk ends the message
        return [f"AUTHENTICATE {encoded[start : start + SASL_CHUNK] or '+'}" for start in starts]


def _refuses_password(command: str, reason: str) -> bool:
    """ngIRCd sends no numeric, only an ERROR."""
    return command == "passwdmismatch" or (command == "error" and "bad password" in reason.lower())


def _names(capabilities: str) -> set[str]:
    return {item.partition("=")[0] for item in capabilities.split()}


def _request_for(names: set[str]) -> str:
    return f"CAP REQ :{' '.join(sorted(names))}"
