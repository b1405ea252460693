"""Scores `annotate --format faq` against reply links that people labelled.

    python mined_answers.py FOLDER

A proposed answer is right if all its lines are someone else's, in its question's true
conversation. Only entries whose question and answer lie among the labelled lines count.
"""

import re
import sys
from pathlib import Path

from rarm.chat.logs.labels import LINKS, read_labelled
from support.running import rarm_bot

PLACE = re.compile(r"^# Asked .*, line (\d+); answered in (.*)", re.MULTILINE)


def conversations(parents):
    """Each labelled line's conversation, named by its first line."""
    roots = {}
    for line in sorted(parents):
        parent = min(parents[line])
        roots[line] = roots.get(parent, parent)
    return roots


def marks(log, proposals):
    """Whether each answer is right."""
    roots = conversations(log.parents)
    speakers = {message.line: message.speaker for message in log.messages}
    for asked, answered in PLACE.findall(proposals):
        question = int(asked)
        answer = [int(line) for line in re.findall(r"\d+", answered)]
        if roots.keys() >= {question, *answer}:
            yield all(
                roots[line] == roots[question] and speakers[line] != speakers[question]
                for line in answer
            )


def main(folder):
    scored = []
    for links in sorted(folder.glob(f"*{LINKS}")):
        raw = links.with_name(links.name.replace(LINKS, ".raw.txt"))
        proposals = rarm_bot("annotate", raw, "--format", "faq", check=True).stdout
        scored += marks(read_labelled(links), proposals)
    print(f"{sum(scored)} of {len(scored)} answers are right: {sum(scored) / len(scored):.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
