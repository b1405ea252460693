"""The commands with which moderators teach the bot, in one channel."""

from difflib import get_close_matches

from ..values import Lesson
from .table import Invocation, command

LONGEST_QUESTION = 200
LONGEST_ANSWER = 450
MAX_LESSONS = 500


@command(" Q = A", for_moderators=True, stores=True)
def learn(asked: Invocation) -> list[str]:
    channel = asked.post.channel
    prefix = asked.config.prefix
    sign = " = " if " = " in asked.argument else "="  # a question may hold one too
    question, _, answer = (part.strip() for part in asked.argument.partition(sign))
    if channel.private:
        return [f"Say {prefix}learn in the channel that it is for."]
    if not (answer and any(map(str.isalnum, question))):
        return [f"Say it like {prefix}learn where are the docs? = At example.org/docs."]
    if len(question) > LONGEST_QUESTION or len(answer) > LONGEST_ANSWER:
        return [
            f"A question can have {LONGEST_QUESTION} characters, and an answer {LONGEST_ANSWER}."
        ]
    replaced = asked.lessons.unlearn(channel, question)
    if len(asked.lessons.of(channel)) >= MAX_LESSONS:
        return [f"I have {MAX_LESSONS} lessons here, which is the most. Move some to the FAQ file."]
    asked.lessons.learn(channel, Lesson(question, answer))
    return ["Learnt, in place of my earlier answer." if replaced else "Learnt."]


@command(" Q", for_moderators=True, stores=True)
def unlearn(asked: Invocation) -> list[str]:
    channel = asked.post.channel
    prefix = asked.config.prefix
    if asked.lessons.unlearn(channel, asked.argument.partition(" = ")[0]):
        return ["Unlearnt."]
    questions = [lesson.question for lesson in asked.lessons.of(channel)]
    close = get_close_matches(asked.argument[:LONGEST_QUESTION], questions, 1, 0.4)
    hint = (
        f"Did you mean {prefix}unlearn {close[0]}"
        if close
        else "Give the question as it was taught."
    )
    return [f"I was not taught that here. {hint}"]
