"""What the demo's crowd says. The bot's part is not scripted."""

SCRIPT = [
    ("dev", "anyone know why my laptop drops wifi after suspend?"),
    ("mira", "dev: which wifi card is it?"),
    ("ada", "rarm: what can you do?"),
    ("dev", "an intel ax200, on the stock kernel"),
    ("ada", "nice. do I need to mention you on each line?"),
    ("mira", "try reloading iwlwifi after it wakes up"),
    ("ada", "and how long do you keep my messages?"),
    ("dev", "that did it, thanks!"),
    ("ada", "my grandmother grows the most wonderful tomatoes in her garden"),
    ("tom", "mira: got a minute? I just made an account here"),
    ("mira", "tom: sure, ask away"),
    ("tom", "how do I change my nick?"),
    ("mira", "type /nick and then the new one"),
    ("tom", "!whom 3"),
    ("tom", "!why"),
    ("dev", "rarm: I can't log in, my password is gone"),
    ("mira", "tom: did that work?"),
    ("dev", "the first"),
]
