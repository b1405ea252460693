"""People who each come once: they ask in private, open a thread, and send the bot away."""

from rarm.bot.values import ME, Place

from .records import heard

AT_ONCE = 20


async def converse(bot, numbers):
    """Returns how many answers the offline bot gave, and keeps nothing of them."""
    answers = 0
    for start in range(0, len(numbers), AT_ONCE):
        events = [line for number in numbers[start : start + AT_ONCE] for line in _visit(number)]
        await bot.bot.receive("net", events, None)
        await bot.bot.settle()
        answers += len(bot.sent)
        bot.sent.clear()
        bot.decided.clear()
    return answers


def _visit(number):
    who = f"guest{number}"
    private = Place(f"!{who}", private=True)
    called = {"called_person": ME, "called_name": "rarm"}
    yield heard(f"how do I reset my password, number {number}?", who, place=private, **called)
    yield heard(f"my printer {number} is broken", who, thread=f"thread{number}")
    yield heard("!notyou", who, thread=f"thread{number}")
