"""What the package warns with."""


class CaptureWarning(UserWarning):
    """Figures are incomplete or inexact, as those of a capture that was cut short are."""
