"""From a bot on a real server, through its store, to the report in a real browser."""

import pytest
from playwright.async_api import async_playwright, expect

from support.report import QUIET
from support.running import irc_table, rarm_bot, running, table, write_config
from support.servers import program

pytestmark = pytest.mark.server
FOLLOW_UP = "thanks, and how do I change my username?"
MOON = "where is the moon base?"


async def test_a_moderator_reads_the_trial(tmp_path, ngircd, enter, alice, channel):
    config = write_config(tmp_path, table("[bot]", mode="named"), irc_table(ngircd.port, channel))
    bob = await enter(ngircd.port, "bob")
    async with running(config) as bot:
        await bob.expect(":rarm!", "JOIN")
        await bot.hears(bob, "rarm: how do I reset my password?")
        await bob.answer()
        await bot.hears(bob, FOLLOW_UP)
        for text in "rarm: how do I delete my account?", "rarm: that's wrong", f"rarm: {MOON}":
            await bot.hears(alice, text)
            await alice.answer()
    report = tmp_path / "report.html"
    rarm_bot("export", "--config", config, "--output", report, check=True)

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)
        page = await browser.new_page()
        await page.goto(report.as_uri())
        await page.get_by_role("link", name="Trial").click()
        for heading, text in {
            "would have said (1)": "Open Settings, then Profile.",
            "no answer for": MOON,
            "called wrong (1)": "Write to support",
            "that it gave": "Use the reset link",
        }.items():
            await expect(page.locator(".trial section", has_text=heading)).to_contain_text(text)
        await page.get_by_role("link", name=FOLLOW_UP).click()
        await expect(page.locator(".line[aria-current]")).to_contain_text("I would have said")
