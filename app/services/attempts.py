"""The limit on guessing passwords."""

from threading import Lock

from cachetools import TTLCache

from app.errors import RatecraftError

_MINUTES = 15


class TooManyAttempts(RatecraftError):
    """Passwords are not being checked for now."""


class Attempts:
    def __init__(self) -> None:
        self._counts: TTLCache[tuple[str, str], int] = TTLCache(100_000, _MINUTES * 60)
        self._lock = Lock()

    def begin(self, account: str, address: str) -> None:
        """Counted as a failure until it succeeds, so that guesses sent at once are limited too."""
        # The tightest limit is on the pair, so that one stranger cannot lock the owner out.
        limits = {(account, address): 5, (account, ""): 50, ("", address): 50}
        with self._lock:
            if any(self._counts.get(key, 0) >= most for key, most in limits.items()):
                raise TooManyAttempts("There have been too many wrong passwords.", f"Try again in {_MINUTES} minutes.")
            for key in limits:
                self._counts[key] = self._counts.get(key, 0) + 1

    def succeeded(self, account: str, address: str) -> None:
        with self._lock:
            self._counts.pop((account, address), None)
            for key in ((account, ""), ("", address)):
                self._counts[key] = max(self._counts.get(key, 0) - 1, 0)
