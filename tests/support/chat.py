"""Made-up chat with known reply links, for tests that need a lot of it."""

from datetime import UTC, datetime, timedelta
from random import Random

from rarm.model import Message

START = datetime(2020, 5, 1, 8, tzinfo=UTC)
THINGS = ["printer", "wifi card", "sound", "second monitor", "keyboard", "firewall", "webcam"]
TURNS = [
    "does anyone know why my {thing} stopped working?",
    "{other}: what did you change before the {thing} broke?",
    "nothing, I only ran the updates",
    "try reinstalling the {thing} driver",
    "{other}: that fixed the {thing}, thanks",
    "no problem",
]


def chat(count, seed=0, people=50):
    """Interleaved conversations: the messages, and the line that each one answers."""
    draw, messages, parents, open_threads = Random(seed), [], {}, []
    for line in range(1, count + 1):
        if not open_threads or (len(open_threads) < 3 and draw.random() < 0.3):
            pair = [f"user{number}x" for number in draw.sample(range(people), 2)]
            open_threads.append((pair, draw.choice(THINGS), []))
        pair, thing, lines = thread = draw.choice(open_threads)
        turn = len(lines)
        text = TURNS[turn].format(thing=thing, other=pair[1 - turn % 2])
        time = START + timedelta(seconds=20 * line)
        messages.append(Message(line=line, time=time, speaker=pair[turn % 2], text=text))
        parents[line] = lines[-1] if lines else line
        lines.append(line)
        if len(lines) == len(TURNS):
            open_threads.remove(thread)
    return messages, parents


def write_log(path, messages):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"[{m.time:%H:%M}] <{m.speaker}> {m.text}\n" for m in messages))
    return path


def write_labelled(folder, count, seed=0):
    messages, parents = chat(count, seed)
    write_log(folder / f"{seed}.raw.txt", messages)
    links = "".join(f"{parent - 1} {line - 1} -\n" for line, parent in parents.items())
    (folder / f"{seed}.annotation.txt").write_text(links)
    return folder
