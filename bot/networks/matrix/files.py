"""Sends one user a file, in an encrypted room that holds only the two of them."""

from mimetypes import guess_type
from pathlib import Path

from nio import RoomPreset

from .client import Client
from .content import notice
from .errors import checked

ENCRYPTION = {"type": "m.room.encryption", "content": {"algorithm": "m.megolm.v1.aes-sha2"}}
SYNC_SECONDS = 60


async def send_file(client: Client, user: str, file: Path, text: str) -> None:
    room_id = await room_of_two(client, user)
    mimetype = guess_type(file)[0] or "application/octet-stream"
    size = file.stat().st_size
    # The file is encrypted too, as its address alone would let others fetch it.
    # A function, so that the file is read afresh if the token expires and the upload is repeated.
    response, keys = await client.upload(lambda *_: file, encrypt=True, filesize=size)
    content = {
        "msgtype": "m.file",
        "body": file.name,
        "file": {"url": checked(response).content_uri, **keys},
        "info": {"mimetype": mimetype, "size": size},
    }
    for message in notice(text), content:
        await client.send_message(room_id, message)


async def room_of_two(client: Client, user: str) -> str:
    """The room's id. It is created if there is none."""
    if not _find_room(client, user):
        options = {"preset": RoomPreset.private_chat, "initial_state": [ENCRYPTION]}
        checked(await client.room_create(invite=[user], is_direct=True, **options))
        await client.changes.until(lambda: _find_room(client, user), SYNC_SECONDS)
    if room_id := _find_room(client, user):
        return room_id
    raise TimeoutError("the new room never came in a sync")


def _find_room(client: Client, user: str) -> str | None:
    for room in client.rooms.values():
        is_closed = room.encrypted and room.join_rule == "invite"
        if is_closed and not room.is_named and room.users.keys() == {user, client.user_id}:
            return str(room.room_id)
    return None
