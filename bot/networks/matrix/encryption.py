"""matrix-nio's Olm machine, with fallback keys, and mended where it falls short of the spec."""

from typing import Any

from nio import MatrixRoom, MegolmEvent
from nio.crypto import Olm

Json = dict[str, Any]
Devices = set[tuple[str, str]]  # user ids and device ids
KEY_TYPE = "signed_curve25519"


class Encryption(Olm):  # type: ignore[misc]
    _lacks_fallback_key = False

    def note_key_counts(self, sync: Json) -> None:
        """A missing count means zero. A missing list means a server without fallback keys."""
        self.uploaded_key_count = sync.get("device_one_time_keys_count", {}).get(KEY_TYPE, 0)
        unused = sync.get("device_unused_fallback_key_types")
        self._lacks_fallback_key = unused is not None and KEY_TYPE not in unused

    @property
    def should_upload_keys(self) -> bool:
        return self._lacks_fallback_key or super().should_upload_keys

    def share_keys(self) -> Json:
        fallback = {"fallback_keys": self._fallback_keys()} if self._lacks_fallback_key else {}
        return fallback | (super().share_keys() if super().should_upload_keys else {})

    def room_key_batches(self, room: MatrixRoom) -> list[tuple[Devices, Json]]:
        """The room's key for each reachable device that lacks it. With none left, it is shared."""
        room_id = room.room_id
        if session := self.outbound_group_sessions.get(room_id):
            holders = {user for user, _ in session.users_shared_with}
            if session.expired or holders - room.users.keys():  # they left while it was half shared
                del self.outbound_group_sessions[room_id]
        batches = list(self.share_group_session_parallel(room_id, list(room.users), True))
        if not batches:
            self.outbound_group_sessions[room_id].shared = True
        return batches

    def decrypt_megolm_event(self, event: MegolmEvent, room_id: str | None = None) -> Any:
        """nio finds a session by the event's `sender_key`, but its id is enough."""
        by_sender = self.inbound_group_store[room_id or event.room_id]
        holders = [key for key, sessions in by_sender.items() if event.session_id in sessions]
        if holders and event.sender_key not in holders:
            event.sender_key = holders[0]
        if device := self.device_store.device_from_sender_key(event.sender, event.sender_key):
            event.device_id = device.id
        return super().decrypt_megolm_event(event, room_id)

    def _fallback_keys(self) -> Json:
        """The account keeps the previous key too, for messages that are still on their way."""
        account = self.account._account
        if not account.fallback_key:  # it lists only one that is not yet published
            account.generate_fallback_key()
            self.save_account()
        [(key_id, public)] = account.fallback_key.items()
        key = {"key": public.to_base64(), "fallback": True}
        signatures = {self.user_id: {f"ed25519:{self.device_id}": self.sign_json(key)}}
        return {f"{KEY_TYPE}:{key_id}": key | {"signatures": signatures}}


def with_deprecated_fields(content: Json) -> Json:
    """nio discards a Megolm event without these two fields, which the spec no longer requires."""
    if content.get("algorithm") == "m.megolm.v1.aes-sha2" and "ciphertext" in content:
        return {"sender_key": "unknown", "device_id": "unknown"} | content
    return content
