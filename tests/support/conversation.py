"""The conversation that the bot must hold alike on every network."""

from rarm.chat.text import ZERO_WIDTH_SPACE


async def hold_conversation(bot, alice, bob, carol):
    await bot.hears(alice, "rarm: how do I reset my password?")
    assert "reset link" in await alice.answer()

    follow_up = await bot.hears(alice, "thanks, and how do I change my username?")
    assert (follow_up.basis, follow_up.reason) == ("inferred", "inferred")
    assert "Settings" in await alice.answer()

    await bot.hears(bob, "carol: are you around? I have a question about my profile")
    await bot.hears(carol, "bob: sure, go ahead")
    aside = await bot.hears(bob, "how do I delete my account?")
    assert aside.addressee != "rarm"
    assert aside.answer is None

    await bot.hears(bob, "!whom 2")
    shown = await bob.answer()  # the bot's first words to him
    assert "carol" not in shown
    assert shown.replace(ZERO_WIDTH_SPACE, "").startswith("carol → bob (explicit, 100%)")
