"""Sends one user a file, in an encrypted room that holds only the two of them."""

from mimetypes import guess_type
from pathlib import Path

from nio import MatrixRoom, RoomPreset

from .client import Client
from .content import notice
from .errors import checked

ENCRYPTION = {"type": "m.room.encryption", "content": {"algorithm": "m.megolm.v1.aes-sha2"}}
SYNC_SECONDS = 60


async def send_file(client: Client, user: str, file: Path, text: str) -> None:
    room = await room_of_two(client, user)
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
        await client.send_message(room.room_id, message)


async def room_of_two(client: Client, user: str) -> MatrixRoom:
    return _private_room(client, user) or await _create_room(client, user)


def _private_room(client: Client, user: str) -> MatrixRoom | None:
    closed = (r for r in client.rooms.values() if r.encrypted and r.join_rule == "invite")
    two = {user, client.user_id}
    return next((room for room in closed if not room.is_named and set(room.users) == two), None)


async def _create_room(client: Client, user: str) -> MatrixRoom:
    private = {"is_direct": True, "preset": RoomPreset.private_chat, "initial_state": [ENCRYPTION]}
    checked(await client.room_create(invite=[user], **private))
    if not await client.changes.until(lambda: _private_room(client, user), SYNC_SECONDS):
        raise TimeoutError("the new room never came in a sync")
    return _private_room(client, user)
