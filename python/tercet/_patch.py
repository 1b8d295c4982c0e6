"""Changes to a front end that can be taken back."""

from contextlib import ExitStack


def patch(changes: ExitStack, owner: object, name: str, value: object) -> None:
    """Sets an attribute until `changes` is closed."""
    if name in vars(owner):
        changes.callback(setattr, owner, name, vars(owner)[name])
    else:
        changes.callback(delattr, owner, name)
    setattr(owner, name, value)
