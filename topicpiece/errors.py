"""What the user is told when something is wrong."""


class InputError(ValueError):
    """A mistake that the user can cure. The message names the cause and the cure."""


class TopicWarning(UserWarning):
    """The work went through, but its result deserves a second look."""
