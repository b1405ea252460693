"""The commands with which moderators teach the bot, in one channel or in all."""

from difflib import get_close_matches

from ..values import Channel, Lesson
from .table import TABLE, Invocation, Refusal, command

LONGEST_QUESTION = 200
LONGEST_ANSWER = 450
MAX_LESSONS = 500
EVERYWHERE = "* "


@command(" [*] Q = A", for_moderators=True, stores=True, teaches=True)
def learn(asked: Invocation) -> list[str]:
    prefix = asked.config.prefix
    channels = _channels(asked)
    argument = asked.argument.removeprefix(EVERYWHERE)
    sign = " = " if " = " in argument else "="  # a question may hold one too
    question, _, answer = (part.strip() for part in argument.partition(sign))
    if not channels:
        return [f"Say {prefix}learn in the channel that it is for."]
    if not (answer and any(map(str.isalnum, question))):
        return [f"Say it like {prefix}learn where are the docs? = At example.org/docs."]
    if len(question) > LONGEST_QUESTION or len(answer) > LONGEST_ANSWER:
        return [
            f"A question can have {LONGEST_QUESTION} characters, and an answer {LONGEST_ANSWER}."
        ]
    new_in = [channel for channel in channels if not asked.lessons.knows(channel, question)]
    if any(len(asked.lessons.of(channel)) >= MAX_LESSONS for channel in new_in):
        return [f"A channel can have {MAX_LESSONS} lessons. Move some to the FAQ file."]
    for channel in channels:
        asked.lessons.learn(channel, Lesson(question, answer))
    replaced = "" if new_in == channels else ", in place of my earlier answer"
    name = question.strip("!?. ").casefold()
    taken = f" But {prefix}{name} is still my own command." if name in TABLE else ""
    return [f"Learnt{_where(channels)}{replaced}.{taken}"]


@command(" [*] Q", for_moderators=True, stores=True, teaches=True)
def unlearn(asked: Invocation) -> list[str]:
    channels = _channels(asked)
    question = asked.argument.removeprefix(EVERYWHERE).partition(" = ")[0]
    if taught := [channel for channel in channels if asked.lessons.unlearn(channel, question)]:
        return [f"Unlearnt{_where(taught)}."]
    questions = [lesson.question for lesson in asked.lessons.of(asked.post.channel)]
    hint = "Give the question as it was taught."
    if close := get_close_matches(question[:LONGEST_QUESTION], questions, n=1, cutoff=0.4):
        hint = f"Did you mean {asked.config.prefix}unlearn {close[0]}"
    return [f"I was not taught that here. {hint}"]


def _channels(asked: Invocation) -> list[Channel]:
    """Those that the command is for."""
    if not asked.argument.startswith(EVERYWHERE):
        return [] if asked.post.channel.private else [asked.post.channel]
    if not all(asked.moderated.values()):
        raise Refusal("Only a moderator of each of my channels on this network can do that.")
    return list(asked.moderated)


def _where(channels: list[Channel]) -> str:
    return f" in {len(channels)} channels" if len(channels) > 1 else ""
