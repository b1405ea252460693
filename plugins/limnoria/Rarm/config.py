from supybot import conf, registry

Rarm = conf.registerPlugin("Rarm")
conf.registerGlobalValue(
    Rarm, "url", registry.String("http://127.0.0.1:8700", "Where `rarm-bot serve` listens.")
)
conf.registerGlobalValue(
    Rarm, "token", registry.String("", "The service's token, if it has one.", private=True)
)
conf.registerGlobalValue(
    Rarm, "timeout", registry.PositiveFloat(0.5, "Seconds that the bot waits for a verdict.")
)
conf.registerChannelValue(
    Rarm, "enabled", registry.Boolean(True, "Whether this channel's lines go to the service.")
)


def configure(advanced: bool) -> None:
    conf.registerPlugin("Rarm", True)
