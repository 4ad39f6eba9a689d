"""The one exception for mistakes that a user can mend."""


class InputError(ValueError):
    """Bad data or a bad setting. The message is one line, naming the cause and the way out."""
