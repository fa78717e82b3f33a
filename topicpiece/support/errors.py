"""What the user is told when something is wrong."""

from topicpiece.support.characters import harmless


class InputError(ValueError):
    """A mistake that the user can cure. The message names the cause and the cure."""

    def __str__(self) -> str:
        return harmless(super().__str__())


class TopicWarning(UserWarning):
    """The work went through, but its result deserves a second look."""

    def __str__(self) -> str:
        return harmless(super().__str__())


def check_version(found: int, known: int, path: object) -> None:
    if found > known:
        raise InputError(
            f"{path} comes from a newer topicpiece: it has format version {found}, and this one "
            f"reads up to {known}. Upgrade topicpiece."
        )
