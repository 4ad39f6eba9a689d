"""A base for equations that are run on all tokens, with no search for β."""

from plsakit.inference.loop import Betas, Check, Equations

_NEVER_CHECKED = "these equations hold out no tokens; run them on a fixed schedule"


class PlainEquations(Equations):
    """Equations with `iterate` alone."""

    def hold_out(self, share: float) -> None:
        raise TypeError(_NEVER_CHECKED)

    def check(self) -> Check:
        raise TypeError(_NEVER_CHECKED)

    def keep(self) -> None:
        raise TypeError(_NEVER_CHECKED)

    def restore(self, betas: Betas) -> None:
        raise TypeError(_NEVER_CHECKED)
