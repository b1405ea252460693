"""Code as it is quoted: whole commands, without their prompts or what they print."""

import re
from textwrap import dedent

PROMPT = re.compile(
    r"(?:\([\w.-]+\) ?)?(?:\$ |\[?[\w.-]+@[\w.-]+[^$#\n]{0,60}[$#] |PS(?: [^>\n]{0,60})?> "
    r"|[A-Z]:\\[^>\n]{0,60}> ?)"
)
ROOT_PROMPT = re.compile(r"[#%] (?=[a-z./])")
SESSIONS = {"console", "shell-session", "sh-session", "shellsession", "terminal"}
OUTPUT = {"output", "stdout", "console-output"}
CONTINUED = re.compile(r"(?<![ \t])[ \t]++\\[ \t]*+\n(?:> )?[ \t]*+")
UNFINISHED = re.compile(r"(?:[\\|^]|&&| `)$")
OPTION = re.compile(r"\s+--?\w")
QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#.*""")
HERE_DOCUMENT = re.compile(r"<<-? ?['\"]?(\w+)")
OPENS = re.compile(r"[({]|(?:^|[;|&] *)(?:if|for|while|until|case) ", re.MULTILINE)
CLOSES = re.compile(r"[)}]|(?:^|;) *(?:fi|done|esac)\b", re.MULTILINE)
MAX_COMMAND_LINES = 50  # a longer one is not quoted anyway


def joined(text: str) -> str:
    """Removes the common indentation, and joins the lines that a backslash continues."""
    lines = CONTINUED.sub(" ", dedent(text)).split("\n")
    return "\n".join(line.rstrip() for line in lines).strip("\n")


def without_output(text: str, language: str) -> str:
    """Keeps only what was typed in a shell session. Other code stays whole."""
    if language in OUTPUT:
        return ""
    lines = text.split("\n")
    is_session = language in SESSIONS
    has_prompt = any(map(PROMPT.match, lines))
    prompt = ROOT_PROMPT if is_session and not has_prompt else PROMPT
    # Comments and empty lines may stand before the first command.
    first = next((line for line in lines if prompt.match(line) or line[:1] not in "#"), "")
    if prompt.match(first) or (is_session and has_prompt):
        lines = _typed(lines, prompt)
    return "\n".join(lines).strip("\n")


def code_span(text: str) -> str:
    text = " ".join(CONTINUED.sub(" ", text).split())
    if "`" in text:
        return f"`` {text} ``"
    return f"`{text}`" if text else ""


def fenced(code: str) -> str:
    longest = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}\n{code}\n{fence}"


def _typed(lines: list[str], prompt: re.Pattern[str]) -> list[str]:
    typed: list[str] = []
    command: list[str] = []
    for line in lines:
        if found := prompt.match(line):
            command = [line[found.end() :].lstrip()]
            typed += command
        elif command and _continues(command, line):
            command.append(line.removeprefix("> "))
            typed.append(command[-1])
        else:
            command = []
            if line.startswith("# ") and prompt is PROMPT:  # a comment, or a command of root's
                typed.append(line)
    return typed


def _continues(command: list[str], line: str) -> bool:
    """Whether the line is more of the command, and not its output."""
    if len(command) > MAX_COMMAND_LINES or UNFINISHED.search(command[-1]) or OPTION.match(line):
        return True
    if here := HERE_DOCUMENT.search(command[0]):
        return command[-1].strip() != here[1]
    bare = QUOTED.sub("", "\n".join(command))
    return "'" in bare or '"' in bare or len(OPENS.findall(bare)) > len(CLOSES.findall(bare))
