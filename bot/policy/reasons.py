"""Every reason that the bot can have for speaking, or for staying silent."""

from enum import Enum


class Reason(Enum):
    """The store keeps its name, and `!why` shows its value."""

    private = "I answered: it was a private message"
    named = "I answered: it was addressed to me"
    inferred = "I answered: I took it to be for me"
    command = "I answered: it was a command"
    guessed = "I offered a guess: it was addressed to me, but I had no sure answer"
    picked = "I answered: it picked from my offer"
    continued = "I answered: it asked for more"
    factoid = "I answered: it asked for an entry by its name"
    gave_up = "I left it to people: nothing that I had would do"
    remark = "I stayed silent: it seemed to be for me, but asked nothing"
    offer_ignored = "I stayed silent: I had only a guess, and my last one was not taken up"
    thanked = "I stayed silent: thanks need no answer"
    unknown = "it was addressed to me, but I knew no answer"
    no_answer = "I stayed silent: it seemed to be for me, but I had no good answer"
    unfinished = "I had not yet found an answer"
    unsent = "I had an answer, but have not sent it"
    observed = "I stayed silent: I only observe here"
    own = "I stayed silent: it was my own line"
    automated = "I stayed silent: it was a notice, or came from a bot"
    stale = "I stayed silent: it was old by the time I read it"
    unjudged = "I stayed silent: I was overloaded, or my model failed"
    failed = "I stayed silent: something failed while I looked for an answer"
    noise = "I stayed silent: it seemed unrelated to the conversation"
    for_room = "I stayed silent: it seemed to be for nobody in particular"
    for_other = "I stayed silent: it seemed to be for someone else"
    other_command = "I stayed silent: it looked like a command for another bot"
    quoting = "I stayed silent: my name seemed to be part of a quotation"
    unsure = "I stayed silent: it may have been for me, but I was not sure enough"
    named_only = "I stayed silent: here I answer only when I am named"
    dismissed = "I stayed silent: you had told me that I was not meant"
    helped = "I stayed silent: someone else had begun to help you"
    quiet = "I stayed silent: a moderator asked me to be quiet"
    ignored = "I stayed silent: a moderator asked me to ignore you"
    rate_limit = "I stayed silent: you had had many answers within a minute"
    loop = "I stayed silent: our exchange looked like two bots in a loop"


SPOKEN = {
    *(Reason.private, Reason.named, Reason.inferred, Reason.command),
    *(Reason.guessed, Reason.picked, Reason.continued, Reason.factoid),
    *(Reason.unknown, Reason.gave_up),
}
NOTHING_FOUND = {Reason.unknown, Reason.no_answer, Reason.failed}
# These lines are known by their form, with no need of a model.
RECOGNISED = {Reason.picked, Reason.continued, Reason.factoid, Reason.gave_up}
