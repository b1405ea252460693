# Where `rarm-bot serve` listens, and its token if it has one.
url: http://127.0.0.1:8700
token: ""
# Seconds that the bot waits for a verdict.
timeout: 0.5
# The commands that may run without their "!" when a line is meant for the bot.
# List only harmless ones, as the address is a guess.
commands: [echo, ping, roll, xkcd, whom]
# Whether other lines that are meant for the bot are made to mention it.
mention: true
