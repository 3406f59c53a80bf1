"""Passwords and secrets, of which only hashes are kept."""

import hashlib
from threading import BoundedSemaphore

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

_hasher = PasswordHasher()
# Each hash takes 64 MB, and anyone may ask for one.
_hashing = BoundedSemaphore(2)


def hash_of(password: str) -> str:
    with _hashing:
        return _hasher.hash(password)


def matches(stored_hash: str, password: str) -> bool:
    try:
        with _hashing:
            return _hasher.verify(stored_hash, password)
    except VerifyMismatchError:
        return False


def digest_of(secret: str) -> str:
    """A fast hash is enough for 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()
