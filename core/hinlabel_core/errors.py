"""The errors that the core raises on purpose."""


class CoreError(Exception):
    """The base of every error below; its message is written for the user."""


class InputError(CoreError, ValueError):
    """An argument that no method can work with."""


class ConvergenceError(CoreError):
    """A solver could not reach the accuracy that was asked of it."""


class TooCostlyError(CoreError):
    """A job that was refused because its estimated time or memory is past a limit."""
