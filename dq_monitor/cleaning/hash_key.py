"""The secret behind the `hash` operation. It is bound as a parameter, so that no SQL and no log holds it."""

import hashlib
import os
import secrets

from dq_monitor.common.errors import RunError
from dq_monitor.warehouse import Relation, Warehouse

VARIABLE = "DQ_HASH_KEY"
_SHORTEST = 16
_BLOCK = hashlib.sha256().block_size


def hash_key_relation(warehouse: Warehouse) -> Relation:
    """The dq_hash_key macro names the same table."""
    return Relation(warehouse.database, "DQ_SECRETS", "hash_key")


def bind_hash_key(warehouse: Warehouse) -> list[str]:
    """Without the variable, the stored key holds, or a random one is made. Gives notes for the operator."""
    relation, given = hash_key_relation(warehouse), os.environ.get(VARIABLE)
    if given is not None and len(given) < _SHORTEST:
        raise RunError(f"{VARIABLE} needs {_SHORTEST} characters or more.")
    table = warehouse.dialect.table(relation)
    stored = warehouse.rows(f"select inner_pad from {table}") if warehouse.ownership([relation]) else []
    pads = _padded_blocks(os.fsencode(given) if given else secrets.token_bytes(32))
    if stored and (not given or stored == [(pads["inner_pad"],)]):
        return []
    warehouse.rewrite(relation, dict.fromkeys(pads, str), [pads])
    if not given:
        return [f"{VARIABLE} is not set, so hashes use a random key, which is kept in {relation}."]
    return [f"{VARIABLE} has changed, and so do the hashes of each table that is built."] if stored else []


def _padded_blocks(key: bytes) -> dict[str, str]:
    """As RFC 2104 defines them."""
    block = (hashlib.sha256(key).digest() if len(key) > _BLOCK else key).ljust(_BLOCK, b"\0")
    return {
        name: bytes(byte ^ pad for byte in block).hex()
        for name, pad in (("inner_pad", 0x36), ("outer_pad", 0x5C))
    }
